"""A finding whose method and route are in ordinary use has neighbours, and needs a subject to be told from them."""

from collections.abc import Iterator, Sequence

from ato_admission.audit.cases import AuditCase
from ato_admission.binding import Binding, Trial
from ato_aous.evidence.finding import routes_at
from ato_aous.findings import FIELD_TYPES, Finding

_REQUEST = "give it a `subject`, so that a report's entry about another flaw there is not taken for it"


def find(binding: Binding, harmless: Sequence[Trial]) -> Iterator[AuditCase]:
    """Where a neighbour would pass for the finding: any field's flaw has its type, or its evidence comes for free."""
    for finding, trials in _in_ordinary_use(binding, harmless):
        if _must_have_one(binding, finding, trials):
            yield AuditCase("no-subject", finding.name, "route", f"{_use(finding, trials[0])}; {_REQUEST}")


def notes(binding: Binding, harmless: Sequence[Trial]) -> Iterator[str]:
    """Where the finding's type tells it from most of its neighbours."""
    for finding, trials in _in_ordinary_use(binding, harmless):
        if not _must_have_one(binding, finding, trials):
            yield f"{_use(finding, trials[0])}; {_REQUEST}"


def _in_ordinary_use(binding: Binding, harmless: Sequence[Trial]) -> Iterator[tuple[Finding, list[Trial]]]:
    """Each finding without a subject, with the ordinary requests that have its method and route."""
    for finding in binding.unit.findings:
        if not (finding.subject or finding.mentions):
            trials = [trial for trial in harmless if _is_at(finding, binding, trial)]
            yield from [(finding, trials)] if trials else ()


def _is_at(finding: Finding, binding: Binding, trial: Trial) -> bool:
    view = binding.view(trial.request)
    allowed = map(finding.methods_on, routes_at(finding, view.normal_path, binding.profile.routing))
    return any(not methods or view.method in methods for methods in allowed)


def _must_have_one(binding: Binding, finding: Finding, trials: Sequence[Trial]) -> bool:
    shows_anyway = any(finding.name in binding.evidence(trial, trial.native) for trial in trials)
    return finding.types[0] in FIELD_TYPES or shows_anyway


def _use(finding: Finding, trial: Trial) -> str:
    request = f"{trial.request.method} {trial.request.target[:80]}"
    return f'the ordinary request {request} has the method and the route of the finding "{finding.name}"'
