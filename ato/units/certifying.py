"""What `ato admit` does."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ato.targets import resolve
from ato.targets.worlds import default_target
from ato.units.admission import Candidate, NotAdmitted
from ato_admission import account
from ato_admission.certificate import Certificate
from ato_aous import catalog
from ato_aous.files.errors import InputError

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class AdmissionResult:
    name: str
    target: str
    passed: bool
    certificate: Path | None
    """Where it was written. None if the unit failed, if no target was started, or if there is no `out`."""
    account: str = field(repr=False)
    """Every check and audit finding, in words."""
    data: dict[str, Any] = field(repr=False)
    """The same, as `ato admit --json` prints it."""


def admit(
    units: StrPath | Sequence[StrPath],
    target: StrPath | None = None,
    *,
    apps: int = 5,
    against: Sequence[StrPath] = (),
    out: StrPath | None = "certificates",
    offline: bool = False,
    record: StrPath | None = None,
    progress: Callable[[AdmissionResult], object] = lambda _: None,
) -> list[AdmissionResult]:
    """Checks and audits units afresh, and writes a certificate into `out` for each that passes.

    `units` are shipped names or files, and `target` is what a campaign file takes: by default `embedded`, or
    `generated` for a twin. A twin's fairness is checked on the first `apps` generated apps. `against` are captures of
    harmless traffic.
    `offline` checks the prompt and the fixtures alone. `record` gets the Native run of one unit, as a fixture.

    Returns a result for each unit, and gives it to `progress` as soon as it is known. A unit that fails raises nothing.
    Raises InputError for a bad file or option, and TargetFault if the target, the proxy or the host fails.
    """
    units = [units] if isinstance(units, str | os.PathLike) else units
    fixture = Path(record) if record else None
    if fixture and (offline or len(units) > 1):
        raise InputError("--record saves the live run of one unit; give one unit, and leave out --offline")
    if fixture and fixture.exists():
        raise InputError(f"{fixture}: the file exists; remove it, or record to another")
    if offline and against:
        raise InputError("--against is a part of the audit, which --offline leaves out")
    if apps < 1:
        raise InputError(f"--apps is {apps}, but must be 1 or more")
    candidates = []
    for unit in units:
        reference = unit if isinstance(unit, str) else Path(unit)
        name = default_target(catalog.load(reference)) if target is None else os.fspath(target)
        candidates.append(Candidate.named(reference, resolve(name, Path.cwd())))
    results = []
    for candidate in candidates:
        chosen = candidate.target
        if not offline:
            chosen.prepare()
        admission = candidate.admit(against=[*map(Path, against)], live=not offline, record=fixture, apps=range(apps))
        path = Certificate.issue(candidate.subject, admission).write(Path(out)) if admission.admitted and out else None
        data = {**account.as_data(admission), "certificate": path and str(path)}
        words = candidate.account(admission)
        results.append(AdmissionResult(candidate.unit.name, chosen.label, admission.passed, path, words, data))
        progress(results[-1])
    return results


def assert_admitted(unit: str | Path, target: str | Path | None = None, *, against: Sequence[str | Path] = ()) -> None:
    """For a test of your own: admits a unit afresh, with the arguments of `admit`, and writes nothing.

    Raises an AssertionError that holds admission's account if the unit fails, and otherwise what `admit` raises.
    """
    __tracebackhide__ = True
    (result,) = admit(unit, target, against=against, out=None)
    if not result.passed:
        raise NotAdmitted(result.account)
