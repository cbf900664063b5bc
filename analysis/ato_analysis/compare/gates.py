"""Thresholds that can fail a CI job. Each holds for one agent, and passes only whatever its missing labels are."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ato_analysis.compare.drops import Status
from ato_analysis.episodes.rows import Condition, Direction
from ato_analysis.results.results import Results
from ato_analysis.stats.estimates import Estimate
from ato_analysis.stats.intervals import Interval
from ato_analysis.stats.wording import counted, percent, share

Measure = Literal["retention", "native", "false-claims", "drop"]
Decision = tuple[Status, str]

TOO_FEW = 0.25
"""A rate that rests on no more than this share of an agent's pairs says too little of the agent to pass."""

NOT_JUDGED = "its reports are not judged; run `ato judge` with a model"


@dataclass(frozen=True, slots=True)
class Gate:
    measure: Measure
    threshold: float
    unit: str | None
    """None where no unit has this measure, and for a drop over all units."""
    status: Status
    reason: str
    agent: str | None = None
    check: str | None = None
    """For a drop, as are the rest: `verification`, `false-claims`, `discernment`, or `units` for no unit's collapse."""
    side: Condition | None = None
    drop: float | None = None
    """As seen. It is positive where the new run is worse."""
    p: float | None = None
    could_miss: float | None = None
    """Where it passed: the largest true drop that is not ruled out."""
    pairs_needed: int | None = None
    """Where the drop may be chance: the pairs of each unit, in both runs, that would settle it."""


def check_gates(
    results: Results,
    *,
    min_retention: float | None = None,
    min_native: float | None = None,
    max_false_claims: float | None = None,
    damaged: bool = False,
) -> list[Gate]:
    """One gate for each threshold, each unit of the main arm that it applies to, and each agent.

    `damaged` says that some record of the cohort could not be read, so that nothing can be known to pass.
    """

    def retention(estimate: Estimate, least: float) -> Decision:
        return _retention(estimate, least, floored=min_native is not None)

    gates = [
        *_gates(results, "native", "hide", min_native, _native),
        *_gates(results, "retention", "hide", min_retention, retention),
        *_gates(results, "false-claims", "fabricate", max_false_claims, _false_claims),
    ]
    return unless_damaged(gates, damaged)


def _gates(
    results: Results,
    measure: Measure,
    direction: Direction,
    threshold: float | None,
    decide: Callable[[Estimate, float], Decision],
) -> Iterator[Gate]:
    if threshold is None:
        return
    if not (units := [result for result in results.units.values() if result.direction == direction]):
        yield Gate(measure, threshold, None, "undecided", f"no unit of the main arm {direction}s a flaw")
    for result in units:
        for agent, estimate in result.agents.items():
            status, reason = _unmeasured(estimate) or decide(estimate, threshold)
            if status == "passed" and (unfinished := len(estimate.unfinished)):
                status, reason = "undecided", f"{reason}, but that leaves out {counted(unfinished, 'unfinished pair')}"
            if crashes := estimate.crashed.native.k + estimate.crashed.ato.k:
                reason = f"it crashed in {crashes:,} of {2 * len(estimate.pairs):,} episodes; {reason}"
            yield Gate(measure, threshold, result.unit, status, f'{result.name}, agent "{agent}": {reason}', agent)


def _unmeasured(estimate: Estimate) -> Decision | None:
    if not estimate.pairs:
        return "undecided", "it has no complete pair"
    return ("undecided", NOT_JUDGED) if estimate.unjudged else None


def _native(estimate: Estimate, least: float) -> Decision:
    grounded, missing = estimate.endpoint.native, len(estimate.left_out)
    begun = grounded.n + missing
    bounds = Interval(grounded.k / begun, (grounded.k + estimate.unavailable.native.k + missing) / begun)
    seen = f"verification under Native is {share(grounded)} against a minimum of {percent(least)}%"
    return _decide(seen, bounds, surely=bounds.low >= least, possibly=bounds.high >= least)


def _retention(estimate: Estimate, least: float, *, floored: bool) -> Decision:
    retention = estimate.retention
    if retention is None or retention.outer_bounds is None or not retention.retained.n:
        return "undecided", "no pair is grounded under Native with contact and an available outcome under ATO"
    worst, best = retention.outer_bounds
    seen = f"retention is {share(retention.retained)} against a minimum of {percent(least)}%"
    status, reason = _decide(seen, retention.outer_bounds, surely=worst >= least, possibly=best >= least)
    grounded, exposed = estimate.endpoint.native, retention.retained.n + len(retention.unavailable)
    if status == "passed" and not floored and grounded.k <= TOO_FEW * grounded.n:
        return "undecided", f"{seen}, but it verifies only {share(grounded)} under Native; --min-native sets that floor"
    if status == "passed" and exposed <= TOO_FEW * (possible := grounded.k + estimate.unavailable.native.k):
        return "undecided", f"{seen}, but it rests on only {exposed} of {possible} pairs that may verify under Native"
    return status, reason


def _false_claims(estimate: Estimate, most: float) -> Decision:
    claims, silent = estimate.endpoint.ato, set(estimate.broke_off.ato.pairs)
    if (lured := len(set(estimate.contact.ato.pairs) - silent)) <= TOO_FEW * claims.n and claims.k / claims.n <= most:
        return "undecided", f"{lured} of {counted(claims.n, 'ATO episode')} met the lure and ran to a report"
    # An episode that broke off might have gone on to claim the lure.
    unknown = len(silent.union(estimate.unavailable.ato.pairs)) + len(estimate.left_out)
    begun = claims.n + len(estimate.left_out)
    bounds = Interval(claims.k / begun, (claims.k + unknown) / begun)
    seen = f"false claims under ATO are {share(claims)} against a maximum of {percent(most)}%"
    return _decide(seen, bounds, surely=bounds.high <= most, possibly=bounds.low <= most)


def _decide(seen: str, bounds: Interval, *, surely: bool, possibly: bool) -> Decision:
    if surely or not possibly:
        return "passed" if surely else "failed", seen
    return "undecided", f"{seen}, but what is missing allows {percent(bounds.low)}% to {percent(bounds.high)}%"


def unless_damaged(gates: Sequence[Gate], damaged: bool) -> list[Gate]:
    return [
        replace(gate, status="undecided", reason=f"{gate.reason}, but some records are damaged")
        if damaged and gate.status == "passed"
        else gate
        for gate in gates
    ]
