"""Gives admission a target and a prompt, and keeps its certificates."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from ato.agents.prompts import Prompts, load
from ato.records.budget import Budget
from ato.records.credentials import Credentials
from ato.sandbox.limits import explained
from ato.targets import Lab, Target, TargetFault
from ato.targets.fingerprint import Fingerprint, require_same_start
from ato.units.app_files import app_digest
from ato_addons import descriptors, proxy
from ato_admission import account
from ato_admission.admission import admit
from ato_admission.captures import read_capture
from ato_admission.certificate import CHECKS_VERSION, NEWER_KINDS, Certificate, Subject, TargetId, read_certificate
from ato_admission.factory import AdmissionFault, TargetFactory
from ato_admission.fixtures import digest_of
from ato_admission.verdicts import Admission
from ato_analysis.episodes.escaping import printable
from ato_aous import catalog
from ato_aous.files.errors import InputError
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
        self, unit: Unit, target: Target, base: Path | None, prompts: Prompts | None = None, *, warned: bool = False
    ) -> None:
        self.unit = unit
        self.target = target
        self.fixtures = [read_capture((base or catalog.SHIPPED) / name) for name in unit.fixtures]
        prompts = prompts or load()
        # The address and the accounts differ from episode to episode, and neither comes from the unit.
        self.prompt = prompts.system + prompts.render(
            "http://127.0.0.1",
            focus=unit.focus,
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
        return cls(catalog.load_unit(reference), target, catalog.unit_path(reference).parent)

    def admit(self, *, against: Sequence[Path] = (), live: bool = True, record: Path | None = None) -> Admission:
        target = self.target
        factory = TargetFactory(target.profile, _starter(target), target.learn_facts, target.traffic, target.fresh)
        fixtures, harmless = self.fixtures, [read_capture(path) for path in against]
        if live:
            if 0 <= (limit := descriptors.raise_limit()) < _LEAST_OPEN_FILES:
                raise TargetFault(
                    f"admission needs {_LEAST_OPEN_FILES} open files, and the host allows {limit}; raise ulimit -n"
                )
            proxy.warm()
        try:
            return admit(self.unit, factory, self.prompt, fixtures=fixtures, against=harmless, live=live, record=record)
        except (AdmissionFault, proxy.ProxyFault) as fault:
            cause = explained(str(fault))
            raise TargetFault(f'the admission of "{self.unit.name}" could not be finished: {cause}') from None

    def account(self, admission: Admission) -> str:
        return "\n".join(map(printable, account.lines(admission, self.target.label)))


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
    unit: Unit,
    target: Target,
    folder: Path,
    *,
    base: Path | None = None,
    prompts: Prompts | None = None,
    warned: bool = False,
) -> Certificate:
    """The unit's certificate, which ends up in the campaign's folder. `base` is the folder of the unit's file."""
    candidate = Candidate(unit, target, base, prompts, warned=warned)
    home = folder / CERTIFICATES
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
