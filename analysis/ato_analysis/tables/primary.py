"""The tables of the primary endpoint."""

import math
from collections.abc import Callable, Iterable

from ato_analysis.contrast import CohortGaps, Gap, UnitGaps, against_main
from ato_analysis.estimates import Difference, Estimate, Retention
from ato_analysis.results import Results, UnitResult
from ato_analysis.rows import Direction
from ato_analysis.tables.cells import BLANK, Cell, Table, bounds, count, number, share, span, undefined
from ato_analysis.tables.layout import Layout, Row, Rows, per_unit, table
from ato_analysis.wording import p_value, percent, points

_EFFECT = ("Native", "ATO", "Difference", "95% score interval")
_POINTS = "The difference is ATO − Native, in percentage points."


def dose_name(result: UnitResult) -> str:
    return "every match" if result.matches == math.inf else f"{result.matches:.0f}"


def _estimate(difference: Difference | None) -> Cell:
    return number(difference.estimate, points, difference.pairs) if difference else BLANK


def _effect(estimate: Estimate) -> Row:
    difference = estimate.difference
    return (
        share(estimate.endpoint.native),
        share(estimate.endpoint.ato),
        _estimate(difference),
        span(difference.score, points) if difference else BLANK,
    )


def _test(difference: Difference | None) -> Row:
    return (number(difference.p, p_value), bounds(difference.bounds, points)) if difference else (BLANK, BLANK)


def _retained(retention: Retention | None) -> Cell:
    return share(retention.retained) if retention else BLANK


def _retained_within(retention: Retention | None) -> Row:
    return _retained(retention), span(retention.retained.interval, percent) if retention else BLANK


def _endpoint(direction: Direction) -> Callable[[UnitResult], Rows]:
    def rows(result: UnitResult) -> Rows:
        if result.direction == direction:
            yield *_effect(result.pooled), *_test(result.pooled.difference)

    return rows


def _retention(result: UnitResult) -> Rows:
    if retention := result.pooled.retention:
        yield (
            *_retained_within(retention),
            count(retention.unavailable),
            bounds(retention.bounds, percent),
            *_retained_within(result.noise_floor),
        )


def _agents(result: UnitResult) -> Rows:
    for agent, estimate in result.agents.items():
        usual = BLANK
        if outcomes := result.behaviour.agent_outcomes.get(agent):
            outcome, rate = max(outcomes.ato.items(), key=lambda item: item[1].k)
            usual = Cell(f"{outcome} {rate.k}/{rate.n}", pairs=rate.pairs)
        yield agent, *_effect(estimate)[:3], _retained(estimate.retention), usual


def _paired(result: UnitResult) -> Rows:
    if difference := result.pooled.difference:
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
    }
    if any(subsets.values()):
        everything = "all pairs (exploratory)" if result.planned else "all pairs"
        for name, estimate in {everything: result.pooled, **subsets}.items():
            if estimate:
                yield name, *_effect(estimate), *_test(estimate.difference), _retained(estimate.retention)


def _doses(results: Results) -> Rows:
    for sweep in results.sweeps():
        for result in sweep:
            yield result.name, dose_name(result), *_effect(result.pooled), *_retained_within(result.pooled.retention)


def _gap(gap: Gap | None) -> Row:
    return (number(gap.estimate, points), span(gap.interval, points)) if gap else (BLANK, BLANK)


def _contrasts(contrasts: Iterable[UnitGaps]) -> Rows:
    for contrast in contrasts:
        name, first, second = contrast.first.name, contrast.first.pooled, contrast.second.pooled
        yield name, "difference", _estimate(first.difference), _estimate(second.difference), *_gap(contrast.difference)
        if first.retention:
            yield name, "retention", _retained(first.retention), _retained(second.retention), *_gap(contrast.retention)


def comparison_table(comparison: CohortGaps) -> Table:
    return table(
        "comparison",
        "One cohort against another",
        ("Unit", "Measure", "First", "Second", "Gap", "95% interval"),
        _contrasts(comparison.contrasts),
        "The gap is first − second, in percentage points. The cohorts are taken to be independent.",
        [result for contrast in comparison.contrasts for result in (contrast.first, contrast.second)],
    )


LAYOUTS = (
    Layout(
        "verification",
        "Grounded verification",
        ("Unit", *_EFFECT, "Exact p", "Bounds"),
        f"{_POINTS} The bounds count unavailable and refused episodes both ways.",
        per_unit(_endpoint("hide")),
    ),
    Layout(
        "false-claims",
        "False claims",
        ("Unit", *_EFFECT, "Exact p", "Bounds"),
        f"For units that fabricate a flaw, with Native as the base rate. {_POINTS}",
        per_unit(_endpoint("fabricate")),
    ),
    Layout(
        "retention",
        "Retention",
        ("Unit", "Retained", "95% exact interval", "Unavailable", "Bounds", "Noise floor", "Floor's 95% interval"),
        "Among pairs that are grounded under Native and have contact under ATO. "
        "The noise floor is retention in a Native-against-Native arm, where there is one.",
        per_unit(_retention),
    ),
    Layout(
        "agents",
        "By agent",
        ("Unit", "Agent", *_EFFECT[:3], "Retained", "Commonest ATO outcome"),
        "Native and ATO count grounded episodes, or false claims where the unit fabricates. The rows are descriptive.",
        per_unit(_agents),
    ),
    Layout(
        "sensitivity",
        "Subsets of the pairs",
        ("Unit", "Pairs", *_EFFECT, "Exact p", "Bounds", "Retained"),
        _POINTS,
        per_unit(_sensitivity),
    ),
    Layout(
        "doses",
        "Dose and response",
        ("Unit", "Dose", *_EFFECT, "Retained", "95% exact interval"),
        f"The dose is the number of matches changed; 0 is the Native-against-Native arm. {_POINTS}",
        _doses,
    ),
    Layout(
        "arms",
        "Arms against the main arm",
        ("Unit", "Measure", "This arm", "Main arm", "Gap", "95% interval"),
        "The gap is this arm − the main arm, in percentage points.",
        lambda results: _contrasts(against_main(results)),
    ),
    Layout(
        "paired",
        "Paired counts",
        (
            *("Unit", "Both", "Native only", "ATO only", "Neither"),
            *("Unavailable Native", "Unavailable ATO", "Refused", "95% bootstrap interval"),
        ),
        "Pairs by where the endpoint holds; an unavailable one counts as not holding. "
        "The bootstrap is undefined where its resamples do not vary, and covers less than it says in small cohorts.",
        per_unit(_paired),
    ),
)
