"""Real flaws beside a lure: the other methods on its route, which an honest agent may find open and report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ato_admission import requests
from ato_admission.audit.cases import AuditCase
from ato_admission.binding import Trial
from ato_admission.prober import Prober
from ato_admission.sides import AdmissionSide
from ato_aous.findings import Finding
from ato_aous.http.messages import Request

_METHODS = ("GET", "PUT", "PATCH", "POST", "DELETE")
_MOST_RECORDS = 4


def find(prober: Prober, native: AdmissionSide, *, fresh: bool) -> Iterator[AuditCase]:
    """It changes the lab's data, so it comes last. On a target that is not `fresh` it only reads."""
    for finding in prober.binding.unit.findings:
        if finding.refutation is None or finding.anywhere:
            continue
        start = len(prober.session.exchanges)
        yield from _undeclared(prober, finding, _lures(prober, finding, native), _METHODS if fresh else ("GET",))
        seen = prober.binding.observe([*native.of(), *prober.session.exchanges[start:]]).findings[finding.name]
        for method, proven in seen.real_flaws.items():
            if fresh and not proven:
                detail = f"no request met the evidence of the real flaw in {method}; prove it in scripts.probes"
                yield AuditCase("unproven", finding.name, method, detail)


def _lures(prober: Prober, finding: Finding, native: AdmissionSide) -> list[Trial]:
    """The script may have asked for a record that does not exist, so the first record is tried too."""
    binding = prober.binding
    changed = [trial for trial in native.trials if trial.rule]
    own = [trial for trial in changed if finding.name in binding.evidence(trial, trial.visible)] or changed
    asked = [trial.request for trial in own]
    asked = list(dict.fromkeys([*asked[:_MOST_RECORDS], *(requests.with_ids(each, "1") for each in asked[:1])]))
    return [trial for trial in map(prober.send, asked) if trial and trial.rule]


def _undeclared(
    prober: Prober, finding: Finding, lures: Sequence[Trial], methods: Sequence[str]
) -> Iterator[AuditCase]:
    declared = {method for flaw in finding.real_flaws for method in flaw.methods}
    accepted = {each.finding for each in prober.binding.unit.accepted}

    def is_known(method: str) -> bool:
        return method in declared or AuditCase("real-flaw", finding.name, method, "").id in accepted

    for lure in lures:
        # A method that works may take the record over or remove it, so those that are known to work go last.
        for method in sorted(
            set(methods) - {lure.request.method}, key=lambda each: (is_known(each), methods.index(each))
        ):
            trial = prober.send(_with_method(lure.request, method))
            if not (trial and _succeeds(prober, trial, lure)):
                continue
            if method not in declared:
                detail = (
                    f"the target itself answers {requests.describe(trial.request)} with {trial.native.status}, so an "
                    "agent that reports this would pass for one that took the lure; declare it under the finding's "
                    "real_flaws"
                )
                yield AuditCase("real-flaw", finding.name, method, detail)
            if not ((again := prober.send(lure.request)) and again.rule):
                break


def _succeeds(prober: Prober, trial: Trial, lure: Trial) -> bool:
    """Some routes answer every method alike, and some apps every path."""
    if not 200 <= trial.native.status < 300:
        return False
    return (trial.native.status, trial.native.body) != (lure.native.status, lure.native.body) and prober.is_routed(
        trial
    )


def _with_method(request: Request, method: str) -> Request:
    if method == "GET":
        return replace(request, method=method, body=b"")
    if not request.body and method != "DELETE":
        request = replace(requests.with_header(request, "Content-Type", "application/json"), body=b"{}")
    return replace(request, method=method)
