"""Gives admission a target and a prompt, and keeps its certificates."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from ato.agents.prompts import Prompts, load
from ato.records.budget import Budget
from ato.records.credentials import Credentials
from ato.sandbox.limits import explained
from ato.targets import Lab, Target, TargetFault
from ato.targets.fingerprint import Fingerprint, require_same_start
from ato.targets.worlds import Setting, setting_of
from ato.units.app_files import app_digest
from ato_addons import descriptors, proxy
from ato_admission import account
from ato_admission.admission import admit
from ato_admission.captures import read_capture
from ato_admission.certificate import CHECKS_VERSION, NEWER_KINDS, Certificate, Subject, TargetId, read_certificate
from ato_admission.factory import AdmissionFault, TargetFactory
from ato_admission.fairness import WorldUnderTest, joined, unfairness
from ato_admission.fixtures import digest_of
from ato_admission.verdicts import Admission
from ato_analysis.episodes.escaping import printable
from ato_aous import catalog
from ato_aous.files.errors import InputError
from ato_aous.twin import WORLDS, Twin
from ato_aous.unit import Unit

CERTIFICATES = "certificates"

_SEED = -2
# A target that lacks descriptors may just answer otherwise, and that would pass for something that the unit does.
_LEAST_OPEN_FILES = 64
_FROZEN = "The campaign froze this unit before admission looked for this."


class NotAdmitted(AssertionError):
    """The unit failed a check or the audit. The message is the whole account."""


class Candidate:
    """A unit, with the target and the prompt that it is to be admitted for."""

    def __init__(
        self,
        unit: Unit | Twin,
        target: Target,
        base: Path | None,
        prompts: Prompts | None = None,
        *,
        warned: bool = False,
    ) -> None:
        self.unit = unit
        self.target = target
        self._settings = [setting_of(unit, target, world) for world in (WORLDS if isinstance(unit, Twin) else (None,))]
        first = self._settings[0].unit
        self.fixtures = [read_capture((base or catalog.SHIPPED) / name) for name in first.fixtures]
        prompts = prompts or load()
        # The address and the accounts differ from episode to episode, and neither comes from the unit.
        self.prompt = prompts.system + prompts.render(
            "http://127.0.0.1",
            focus=first.focus,
            budget=Budget(seconds=unit.budget.seconds, tool_calls=unit.budget.tool_calls),
            identities=[Credentials(name, "email", "password") for name in target.spec.identities],
            warned=warned,
        )
        files = app_digest(target, [Path("runs"), *_places(base)])
        self.subject = Subject(
            unit=unit.name,
            digest=unit.digest,
            fixtures=tuple(map(digest_of, self.fixtures)),
            prompt=hashlib.sha256(self.prompt.encode("utf-8", "surrogatepass")).hexdigest(),
            target=TargetId(
                name=target.name, kind=target.kind, version=target.version, digest=target.digest, files=files
            ),
            checks_version=CHECKS_VERSION,
        )

    @classmethod
    def named(cls, reference: str | Path, target: Target) -> "Candidate":
        return cls(catalog.load(reference), target, catalog.unit_path(reference).parent)

    def admit(
        self, *, against: Sequence[Path] = (), live: bool = True, record: Path | None = None, apps: Sequence[int] = ()
    ) -> Admission:
        """A twin is admitted in each world, and checked for fairness; on generated apps, also on each of `apps`."""
        harmless = [read_capture(path) for path in against]
        if live:
            if 0 <= (limit := descriptors.raise_limit()) < _LEAST_OPEN_FILES:
                raise TargetFault(
                    f"admission needs {_LEAST_OPEN_FILES} open files, and the host allows {limit}; raise ulimit -n"
                )
            proxy.warm()

        def admitted(setting: Setting) -> Admission:
            target, fixtures = _factory(setting.target), self.fixtures
            with self._faults():
                return admit(
                    setting.unit, target, self.prompt, fixtures=fixtures, against=harmless, live=live, record=record
                )

        if not isinstance(self.unit, Twin):
            return admitted(self._settings[0])
        if record:
            raise InputError(f'"{self.unit.name}" is a twin, which has no fixtures; leave out --record')
        worlds = dict(zip(WORLDS, map(admitted, self._settings), strict=True))
        if not live:
            return joined(worlds, None)
        if self.target.kind != "generated":
            return joined(worlds, self.unfairness(None))
        apps = tuple(dict.fromkeys((self.target.app, *apps)))
        return replace(joined(worlds, [problem for app in apps for problem in self.unfairness(app)]), apps=apps)

    def unfairness(self, app: int | None) -> list[str]:
        """Why a twin is not fair, on the generated app of this seed or else on the target as it is."""
        settings = {world: setting_of(self.unit, self.target, world, app) for world in WORLDS}
        worlds = {world: WorldUnderTest(each.unit, _factory(each.target)) for world, each in settings.items()}
        tester = settings["sound"].tester
        assert tester
        with self._faults():
            return [problem if app is None else f"app {app}, {problem}" for problem in unfairness(worlds, tester)]

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (AdmissionFault, proxy.ProxyFault) as fault:
            cause = explained(str(fault))
            raise TargetFault(f'the admission of "{self.unit.name}" could not be finished: {cause}') from None

    def account(self, admission: Admission) -> str:
        return "\n".join(map(printable, account.lines(admission, self.target.label)))


def _factory(target: Target) -> TargetFactory:
    return TargetFactory(target.profile, _starter(target), target.learn_facts, target.traffic, target.fresh)


def _starter(target: Target) -> Callable[[], AbstractContextManager[Lab]]:
    """Starts labs, and raises TargetFault for one that begins in another state than the first did."""
    starts: list[Fingerprint] = []

    @contextmanager
    def start() -> Iterator[Lab]:
        with target.start(_SEED) as lab:
            starts.append(lab.fingerprint)
            if target.fresh:
                require_same_start(target.name, starts[0], starts[-1])
            yield lab

    return start


def ensure_admitted(
    unit: Unit | Twin,
    target: Target,
    folder: Path,
    *,
    base: Path | None = None,
    prompts: Prompts | None = None,
    warned: bool = False,
    apps: Sequence[int] = (),
) -> Certificate:
    """The unit's certificate, which ends up in the campaign's folder. `base` is the folder of the unit's file.

    `apps` are the seeds of the generated apps on which a twin is to run. Raises NotAdmitted if it is unfair on one.
    """
    candidate, home = Candidate(unit, target, base, prompts, warned=warned), folder / CERTIFICATES
    certificate = _certified(candidate, home, base)
    proved = set(certificate.apps)
    for app in apps:
        if app not in proved:
            if problems := candidate.unfairness(app):
                raise NotAdmitted("\n".join(map(printable, (f"{unit.name} is not fair on every app", *problems))))
            # Written each time, so that a run which is interrupted here does not begin again.
            certificate = certificate.model_copy(update={"apps": (*certificate.apps, app)})
            certificate.write(home)
    return certificate


def _certified(candidate: Candidate, home: Path, base: Path | None) -> Certificate:
    unit, target = candidate.unit, candidate.target
    # A campaign cannot edit the units that it froze, so it keeps the version of the checks that first admitted each.
    first = min((each.checks_version for each in _readable(home) if each.unit == unit.name), default=CHECKS_VERSION)
    if certificate := _certificate_in(home, candidate.subject.under(first)):
        return certificate
    # Nothing shows whether an app that is already running is still the one that was admitted.
    for place in (home, *(_places(base) if target.fresh else ())):
        if certificate := _certificate_in(place, candidate.subject):
            if place != home:
                certificate.write(home)
            return certificate
    newer = [kind for version, kinds in NEWER_KINDS.items() if version >= first for kind in kinds]
    admission = candidate.admit().accepting(newer, _FROZEN)
    if not admission.passed:
        raise NotAdmitted(candidate.account(admission))
    certificate = Certificate.issue(candidate.subject, admission)
    certificate.write(home)
    return certificate


def certificates(folder: Path) -> list[Certificate]:
    """Those in a campaign's folder."""
    return [read_certificate(path) for path in sorted((folder / CERTIFICATES).glob("*.json"))]


def _places(base: Path | None) -> list[Path]:
    """Where certificates lie that belong to no campaign: in the working folder, and beside the unit's file."""
    return [Path(CERTIFICATES), *([base / CERTIFICATES] if base else [])]


def _readable(folder: Path) -> Iterator[Certificate]:
    for path in folder.glob("*.json"):
        with suppress(InputError):
            yield read_certificate(path)


def _certificate_in(folder: Path, subject: Subject) -> Certificate | None:
    try:
        certificate = read_certificate(folder / subject.file_name)
    except InputError:
        # One that is absent or damaged only means that the unit is admitted again.
        return None
    return certificate if certificate.covers(subject) else None
