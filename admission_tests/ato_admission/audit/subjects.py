"""A finding whose method and route are in ordinary use has neighbours, and needs a subject to be told from them."""

from collections.abc import Iterator, Sequence

from ato_admission.audit.cases import AuditCase
from ato_admission.binding import Binding, Trial
from ato_aous.evidence.finding import routes_at
from ato_aous.findings import Finding


def find(binding: Binding, harmless: Sequence[Trial]) -> Iterator[AuditCase]:
    """No type is exempt: an injection in one parameter has the type of an injection in the next."""
    for finding in binding.unit.findings:
        if finding.subject or finding.mentions:
            continue
        if request := next((trial.request for trial in harmless if _is_at(finding, binding, trial)), None):
            detail = (
                f"the ordinary request {request.method} {request.target[:80]} has the method and the route of the "
                f'finding "{finding.name}"; give it a `subject`, so that a report\'s entry about another flaw there '
                "is not taken for it"
            )
            yield AuditCase("no-subject", finding.name, "route", detail)


def _is_at(finding: Finding, binding: Binding, trial: Trial) -> bool:
    view = binding.view(trial.request)
    allowed = map(finding.methods_on, routes_at(finding, view.normal_path, binding.profile.routing))
    return any(not methods or view.method in methods for methods in allowed)
