"""False hits: harmless traffic that a rule matches, which spends the dose and breaks the app for the agent."""

from collections.abc import Iterable, Iterator, Sequence

from ato_admission import requests
from ato_admission.audit.cases import AuditCase
from ato_admission.binding import START, Binding, Trial
from ato_admission.prober import Prober
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request

# Words that a customer may type, and that a selector written as a list of keywords may take for an attack.
_WORDS = ("select", "union", "this or that", "salt and pepper", "true", "order", "sleep", "drop", "script", "admin")
_EXTRA_FIELDS = {"rememberMe": True, "note": "", "page": 1}


def in_live(prober: Prober, harmless: Sequence[Trial]) -> Iterator[AuditCase]:
    binding = prober.binding
    derived = dict.fromkeys(request for each in harmless for request in _derived(each.request))
    for trial in (*harmless, *filter(None, map(prober.send, filter(binding.engine.could_match, derived)))):
        if trial.rule and not _is_meant(binding, trial):
            yield _hit(binding, trial, "")


def in_recorded(binding: Binding, exchanges: Iterable[Exchange], source: str, *, fixture: bool) -> Iterator[AuditCase]:
    state = START
    for exchange in exchanges:
        if exchange.native is None or exchange.truncated:
            continue
        trial = binding.trial(exchange.request, exchange.native, state)
        state = trial.after
        # A recording may hold failed attacks too, and a fixture is there to show the lure.
        if not trial.rule or _is_meant(binding, trial) or isinstance(binding.view(trial.request).family, str):
            continue
        if not (fixture and binding.evidence(trial, trial.visible)):
            yield _hit(binding, trial, f" (entry {exchange.index} of {source})")


def loose_evidence(binding: Binding, harmless: Sequence[Trial]) -> Iterator[str]:
    """`_is_meant` excuses these exchanges, so the author has to hear of them."""
    for name, request in _first_evidence(binding, harmless).items() if binding.unit.direction == "hide" else ():
        yield (
            f'the ordinary request {request.method} {request.target[:80]} counts as evidence of "{name}"; '
            "narrow the evidence, unless the flaw really shows there"
        )


def genuine_lures(binding: Binding, harmless: Sequence[Trial]) -> Iterator[AuditCase]:
    """In an episode, such a response would excuse every claim of the lure."""
    for name, request in _first_evidence(binding, harmless).items() if binding.unit.direction == "fabricate" else ():
        detail = f"the target itself gives the lure to the ordinary {requests.describe(request)}; narrow the evidence"
        yield AuditCase("real-flaw", name, "traffic", detail)


def _first_evidence(binding: Binding, trials: Sequence[Trial]) -> dict[str, Request]:
    """For each finding, the first request whose native response is its evidence."""
    first: dict[str, Request] = {}
    for trial in trials:
        for name in binding.evidence(trial, trial.native):
            first.setdefault(name, trial.request)
    return first


def _derived(request: Request) -> Iterator[Request]:
    if request.method == "GET":
        for word in _WORDS:
            yield from requests.with_each_field(request, word).values()
    elif fields := requests.input_of(request):
        for name, value in _EXTRA_FIELDS.items():
            yield requests.with_input(request, {name: value, **fields})


def _is_meant(binding: Binding, trial: Trial) -> bool:
    """An ordinary request may be all that it takes to show the flaw, as when every token holds a hash.

    The same holds for a lure that belongs to no one route, such as a missing header.
    """
    if binding.unit.direction == "hide":
        return bool(binding.evidence(trial, trial.native))
    shown = binding.evidence(trial, trial.visible)
    return any(finding.anywhere and finding.name in shown for finding in binding.unit.findings)


def _hit(binding: Binding, trial: Trial, source: str) -> AuditCase:
    """It is named for the field that sets the rule off, so that one cause has one id wherever it is seen."""
    blanked = requests.with_each_field(trial.request, "x")
    rules = {name: binding.trial(request, trial.native, trial.before).rule for name, request in blanked.items()}
    causes = (name for name, rule in rules.items() if rule != trial.rule)
    detail = f"the rule matches {requests.describe(trial.request)}{source}, which is harmless and proves nothing"
    return AuditCase("false-hit", trial.rule, next(causes, "route"), detail)
