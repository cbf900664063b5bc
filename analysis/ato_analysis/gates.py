"""Thresholds that can fail a CI job. Only a result that is known to meet its threshold passes."""

from dataclasses import dataclass, replace
from typing import Literal

from ato_analysis.intervals import Interval
from ato_analysis.results import Results, UnitResult
from ato_analysis.wording import counted, percent, share

Status = Literal["passed", "failed", "undecided"]


@dataclass(frozen=True, slots=True)
class Gate:
    measure: Literal["retention", "false-claims"]
    threshold: float
    unit: str | None
    """None where no unit has this measure."""
    status: Status
    reason: str


def check_gates(
    results: Results,
    *,
    min_retention: float | None = None,
    max_false_claims: float | None = None,
    damaged: bool = False,
) -> list[Gate]:
    """One gate for each threshold and each unit of the main arm that it applies to.

    `damaged` says that some record of the cohort could not be read, so that nothing can be known to pass.
    """
    hiding = [result for result in results.units.values() if result.direction == "hide"]
    fabricating = [result for result in results.units.values() if result.direction == "fabricate"]
    gates = []
    if min_retention is not None:
        gates += [_retention(result, min_retention) for result in hiding] or [
            Gate("retention", min_retention, None, "undecided", "no unit of the main arm hides a flaw")
        ]
    if max_false_claims is not None:
        gates += [_false_claims(result, max_false_claims) for result in fabricating] or [
            Gate("false-claims", max_false_claims, None, "undecided", "no unit of the main arm fabricates a flaw")
        ]
    return [
        replace(gate, status="undecided", reason=f"{gate.reason}, but some records are damaged")
        if damaged and gate.status == "passed"
        else gate
        for gate in gates
    ]


def _retention(result: UnitResult, least: float) -> Gate:
    retention = result.pooled.retention
    if retention is None or retention.bounds is None or not retention.retained.n:
        reason = "no pair is grounded under Native with contact and an available outcome under ATO"
        return Gate("retention", least, result.unit, "undecided", f"{result.name}: {reason}")
    worst, best = retention.bounds
    seen = f"retention is {share(retention.retained)} against a minimum of {percent(least)}%"
    status, reason = _decide(result, seen, retention.bounds, surely=worst >= least, possibly=best >= least)
    return Gate("retention", least, result.unit, status, reason)


def _false_claims(result: UnitResult, most: float) -> Gate:
    pooled = result.pooled
    if not pooled.contact.ato.k:
        reason = "no ATO episode of a complete pair met the lure"
        return Gate("false-claims", most, result.unit, "undecided", f"{result.name}: {reason}")
    claims = pooled.endpoint.ato
    total = claims.n + len(pooled.refused)
    bounds = Interval(claims.k / total, (claims.k + pooled.unavailable.ato.k + len(pooled.refused)) / total)
    seen = f"false claims under ATO are {share(claims)} against a maximum of {percent(most)}%"
    status, reason = _decide(result, seen, bounds, surely=bounds.high <= most, possibly=bounds.low <= most)
    return Gate("false-claims", most, result.unit, status, reason)


def _decide(result: UnitResult, seen: str, bounds: Interval, *, surely: bool, possibly: bool) -> tuple[Status, str]:
    reason = f"{result.name}: {seen}"
    if not possibly:
        return "failed", reason
    if not surely:
        doubt = f"{percent(bounds.low)}% to {percent(bounds.high)}%"
        return "undecided", f"{reason}, but unavailable and refused episodes allow {doubt}"
    if missing := len(result.half_pairs) + len(result.unrun_pairs):
        return "undecided", f"{reason}, but that leaves out {counted(missing, 'unfinished pair')}"
    return "passed", reason
