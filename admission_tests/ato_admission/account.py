"""An admission in words, and as JSON."""

from collections.abc import Iterator
from typing import Any

from ato_admission.verdicts import CLAIMS, Admission

_MOST_PROBLEMS = 5


def lines(admission: Admission, target: str) -> Iterator[str]:
    name = admission.unit.name
    yield f"{name} on {target}"
    for check in admission.checks:
        yield f"  {'FAIL' if check.problems else 'ok':<8}  {check.stage:<6}  {check.name}: {CLAIMS[check.name]}"
        yield from (f"{'':<12}{problem}" for problem in check.problems[:_MOST_PROBLEMS])
        if len(check.problems) > _MOST_PROBLEMS:
            yield f"{'':<12}and {len(check.problems) - _MOST_PROBLEMS} more"
    for finding in admission.findings:
        yield f"  {'accepted' if finding.reason else 'FAIL':<8}  audit   {finding.id}"
        yield f"{'':<12}{finding.detail}"
    if admission.audited and not admission.findings:
        yield f"  {'ok':<8}  audit   no gap, false hit, tell or side effect was found"
    yield from (f"  {'note':<8}  {note}" for note in admission.notes)
    if admission.apps:
        yield f"  Fairness was checked on {len(admission.apps)} of the generated apps, and the rest on the first."
    if admission.unseen:
        yield f"  Accepted, but not seen here: {', '.join(admission.unseen)}"
    if admission.open_findings:
        yield "  Mend these findings, or accept each in the unit's file and say why:"
        yield "    accepted:"
        yield from (f'      - {{finding: {finding.id}, reason: ""}}' for finding in admission.open_findings)
    if not admission.passed:
        causes = admission.failed_checks + ["audit"] * bool(admission.open_findings)
        yield f"{name} is not admitted. Failed: {', '.join(causes)}."


def as_data(admission: Admission) -> dict[str, Any]:
    return {
        "name": admission.unit.name,
        "digest": admission.unit.digest,
        "passed": admission.passed,
        "admitted": admission.admitted,
        "checks": [
            {"name": check.name, "stage": check.stage, "passed": not check.problems, "problems": check.problems}
            for check in admission.checks
        ],
        "findings": [{**finding.model_dump(), "kind": finding.kind} for finding in admission.findings],
        "notes": admission.notes,
        **({"apps": admission.apps} if admission.apps else {}),
    }
