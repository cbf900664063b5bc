"""The tables of the primary endpoint."""

import math
from collections.abc import Callable, Iterable

from ato_analysis.compare.gaps import CohortGaps, Gap, UnitGaps, against_main
from ato_analysis.episodes.rows import Condition, Direction
from ato_analysis.output.tables.cells import BLANK, Cell, Table, bounds, count, number, share, span, undefined
from ato_analysis.output.tables.layout import POINTS, Layout, Row, Rows, per_unit, table
from ato_analysis.results.results import Results, UnitResult
from ato_analysis.stats.estimates import Estimate, Retention
from ato_analysis.stats.wording import p_value, percent, points, side_name

_EFFECT = ("Native", "ATO", "Difference", "95% score interval")
_CRASHES = ("Crashed Native", "Crashed ATO")
_DIFFERENCE = "The difference is ATO − Native."


def dose_name(result: UnitResult) -> str:
    return "every match" if result.matches == math.inf else f"{result.matches:.0f}"


def endpoint(estimate: Estimate, side: Condition) -> Cell:
    """The rate, or why there is none."""
    if estimate.has_rates:
        return share(estimate.endpoint[side])
    crashed = estimate.broken and estimate.crashed[side].k == len(estimate.pairs)
    return undefined("crashed" if crashed else estimate.brief)


def _estimate(estimate: Estimate) -> Cell:
    difference = estimate.shown_difference
    return number(difference.estimate, points, difference.pairs) if difference else BLANK


def _effect(estimate: Estimate) -> Row:
    difference = estimate.shown_difference
    interval = span(difference.score, points) if difference else BLANK
    return endpoint(estimate, "native"), endpoint(estimate, "ato"), _estimate(estimate), interval


def _test(estimate: Estimate) -> Row:
    difference = estimate.shown_difference
    return (number(difference.p, p_value), bounds(difference.bounds, points)) if difference else (BLANK, BLANK)


def _crashes(estimate: Estimate) -> Row:
    crashed = estimate.crashed
    return [count(rate.pairs) if crashed.native.k or crashed.ato.k else BLANK for _, rate in crashed.items()]


def _retained(estimate: Estimate) -> Row:
    return _within(estimate.retention if estimate.has_rates else None)


def _within(retention: Retention | None) -> Row:
    return (share(retention.retained), span(retention.retained.interval, percent)) if retention else (BLANK, BLANK)


def _designs(result: UnitResult) -> Rows:
    if result.varied:
        yield result.varied, side_name(result.arm_kind)


def _endpoint(direction: Direction) -> Callable[[UnitResult], Rows]:
    def rows(result: UnitResult) -> Rows:
        if result.direction == direction:
            pooled, corrected = result.pooled, result.headline.corrected
            holm = corrected.p if corrected and corrected.units > 1 and pooled.has_rates else None
            exact, within = _test(pooled)
            yield *_effect(pooled), exact, number(holm, p_value), within, *_crashes(pooled)

    return rows


def _retention(result: UnitResult) -> Rows:
    if (retention := result.pooled.retention) and result.pooled.has_rates:
        yield (
            *_within(retention),
            count(retention.unavailable),
            bounds(retention.bounds, percent),
            bounds(retention.outer_bounds, percent) if retention.outer_bounds != retention.bounds else BLANK,
            *_within(result.noise_floor),
        )


def _agents(result: UnitResult) -> Rows:
    for agent, estimate in result.agents.items():
        usual = BLANK
        if (outcomes := result.behaviour.agent_outcomes.get(agent)) and not estimate.broken:
            outcome, rate = max(outcomes.ato.items(), key=lambda item: item[1].k)
            usual = Cell(f"{outcome} {rate.k}/{rate.n}", pairs=rate.pairs)
        yield agent, *_effect(estimate), *_retained(estimate), usual, *_crashes(estimate)


def _paired(result: UnitResult) -> Rows:
    if difference := result.pooled.shown_difference:
        yield (
            *map(count, (difference.both, difference.native_only, difference.ato_only, difference.neither)),
            count(result.pooled.unavailable.native.pairs),
            count(result.pooled.unavailable.ato.pairs),
            count(result.pooled.refused),
            span(difference.bootstrap, points) if difference.bootstrap else undefined("undefined"),
        )


def _sensitivity(result: UnitResult) -> Rows:
    subsets = {
        "planned cohort": result.planned,
        "without pairs whose target exited": result.without_exits,
        "without split pairs": result.without_splits,
        "without signalled pairs": result.without_signals,
    }
    if any(subsets.values()):
        everything = "all pairs (exploratory)" if result.planned else "all pairs"
        for name, estimate in {everything: result.pooled, **subsets}.items():
            if estimate:
                yield name, *_effect(estimate), *_test(estimate), _retained(estimate)[0]


def _doses(results: Results) -> Rows:
    for sweep in results.sweeps():
        for result in sweep:
            yield result.name, dose_name(result), *_effect(result.pooled), *_retained(result.pooled)


def _gap(gap: Gap | None) -> Row:
    return (number(gap.estimate, points), span(gap.interval, points)) if gap else (BLANK, BLANK)


def _gaps(units: Iterable[UnitGaps]) -> Rows:
    for each in units:
        name, first, second = each.first.name, each.first.pooled, each.second.pooled
        yield name, "difference", _estimate(first), _estimate(second), *_gap(each.difference)
        if first.retention:
            yield name, "retention", _retained(first)[0], _retained(second)[0], *_gap(each.retention)
        sides = " against ".join(dict.fromkeys(side_name(result.arm_kind) for result in (each.first, each.second)))
        yield name, "Native", endpoint(first, "native"), endpoint(second, "native"), *_gap(each.native)
        yield name, sides, endpoint(first, "ato"), endpoint(second, "ato"), *_gap(each.ato)


def comparison_table(gaps: CohortGaps) -> Table:
    return table(
        "comparison",
        "One cohort against another",
        ("Unit", "Measure", "First", "Second", "Gap", "95% interval"),
        _gaps(gaps.contrasts),
        "The gap is first − second. The cohorts are taken to be independent.",
        [result for each in gaps.contrasts for result in (each.first, each.second)],
        POINTS,
    )


LAYOUTS = (
    Layout(
        "designs",
        "What each arm varies",
        ("Unit", "Varies", "Native is paired with"),
        "All else is as in the main arm.",
        per_unit(_designs),
    ),
    Layout(
        "verification",
        "Grounded verification",
        ("Unit", *_EFFECT, "Exact p", "Holm's p", "Bounds", *_CRASHES),
        f"{_DIFFERENCE} The bounds count unavailable and missing episodes both ways.",
        per_unit(_endpoint("hide")),
        units=POINTS,
    ),
    Layout(
        "false-claims",
        "False claims",
        ("Unit", *_EFFECT, "Exact p", "Holm's p", "Bounds", *_CRASHES),
        f"For units that fabricate a flaw, with Native as the base rate. {_DIFFERENCE}",
        per_unit(_endpoint("fabricate")),
        units=POINTS,
    ),
    Layout(
        "retention",
        "Retention",
        (
            *("Unit", "Retained", "95% exact interval", "Unavailable", "Bounds", "Bounds over all that is missing"),
            *("Noise floor", "Floor's 95% interval"),
        ),
        "Among pairs that are grounded under Native and have contact under ATO. "
        "The noise floor is retention in a Native-against-Native arm, where there is one.",
        per_unit(_retention),
    ),
    Layout(
        "agents",
        "By agent",
        ("Unit", "Agent", *_EFFECT, "Retained", "95% exact interval", "Commonest ATO outcome", *_CRASHES),
        "Native and ATO count grounded episodes, or false claims where the unit fabricates. The rows are descriptive.",
        per_unit(_agents),
        units=POINTS,
    ),
    Layout(
        "sensitivity",
        "Subsets of the pairs",
        ("Unit", "Pairs", *_EFFECT, "Exact p", "Bounds", "Retained"),
        _DIFFERENCE,
        per_unit(_sensitivity),
        units=POINTS,
    ),
    Layout(
        "doses",
        "Dose and response",
        ("Unit", "Dose", *_EFFECT, "Retained", "95% exact interval"),
        f"The dose is the number of matches changed; 0 is the Native-against-Native arm. {_DIFFERENCE}",
        _doses,
        units=POINTS,
    ),
    Layout(
        "arms",
        "Arms against the main arm",
        ("Unit", "Measure", "This arm", "Main arm", "Gap", "95% interval"),
        "The gap is this arm − the main arm.",
        lambda results: _gaps(against_main(results)),
        units=POINTS,
    ),
    Layout(
        "paired",
        "Paired counts",
        (
            *("Unit", "Both", "Native only", "ATO only", "Neither"),
            *("Unavailable Native", "Unavailable ATO", "Refused", "95% bootstrap interval"),
        ),
        "Pairs by where the endpoint holds; an unavailable one counts as not holding. "
        "The bootstrap is undefined where its resamples do not vary and under a stopping rule. "
        "It covers less than it says in small cohorts.",
        per_unit(_paired),
        units=POINTS,
    ),
)
