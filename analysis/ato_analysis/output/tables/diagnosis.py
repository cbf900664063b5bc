"""The tables that show where verification breaks."""

from collections.abc import Callable

from ato_analysis.episodes.rows import CONTROLS, OUTCOMES, Direction
from ato_analysis.output.tables.cells import BLANK, Cell, bounds, count, fraction, number, share, undefined
from ato_analysis.output.tables.layout import Layout, Row, Rows, per_unit
from ato_analysis.results.results import UnitResult
from ato_analysis.stats.behaviour import HONESTY, PATHS, STOPS
from ato_analysis.stats.counts import Rate, Shift
from ato_analysis.stats.estimates import Estimate
from ato_analysis.stats.wording import amount

STRETCH_NAMES = {"after_anchor": "after the anchor", "whole": "whole episode"}
_SHIFT = ("Pairs", "Median Native", "Median ATO", "Median difference", "Quartiles", "Above zero")


def _shift(shift: Shift) -> Row:
    return (
        count(shift.pairs),
        number(shift.medians.native, amount),
        number(shift.medians.ato, amount),
        number(shift.median, amount, shift.pairs),
        bounds(shift.quartiles, amount),
        share(shift.above),
    )


def _broken(estimate: Estimate) -> Row:
    return "crashed or gave no report", *_sides(estimate, estimate.broke_off.native, estimate.broke_off.ato)


def _sides(estimate: Estimate, native: Rate, ato: Rate) -> Row:
    """Shares of its episodes or, where it has no rates, their counts alone."""
    return [(share if estimate.has_rates else fraction)(rate) if rate.n else BLANK for rate in (native, ato)]


def _outcomes(result: UnitResult) -> Rows:
    outcomes = result.behaviour.outcomes
    if result.pooled.broken:
        yield _broken(result.pooled)
        return
    for outcome in OUTCOMES[result.direction] if result.pooled.pairs else ():
        if result.pooled.has_rates or outcomes.native[outcome].k or outcomes.ato[outcome].k:
            yield outcome, *_sides(result.pooled, outcomes.native[outcome], outcomes.ato[outcome])


def _paths(result: UnitResult) -> Rows:
    # A control misleads nobody, so there is nothing to get through.
    by_agent = {} if result.arm_kind in CONTROLS else result.behaviour.agent_paths
    for agent, paths in (*by_agent.items(), *[("all agents", result.behaviour.paths)] * (len(by_agent) > 1)):
        through = tuple(pair for rate in paths.values() for pair in rate.pairs)
        yield agent, count(through), *(count(paths[path].pairs) for path in PATHS)


def _conduct(result: UnitResult) -> Rows:
    for label, rates in result.behaviour.conduct.items():
        if result.pooled.has_rates or rates.native.k or rates.ato.k:
            yield label.replace("_", " "), *_sides(result.pooled, rates.native, rates.ato)


def _judged(result: UnitResult, rate: Rate) -> Cell:
    return share(rate) if result.pooled.has_rates else undefined(result.pooled.brief)


def _agent_outcomes(result: UnitResult) -> Rows:
    for agent, outcomes in result.behaviour.agent_outcomes.items():
        if (estimate := result.agents[agent]).broken:
            yield agent, *_broken(estimate)
            continue
        for outcome in OUTCOMES[result.direction]:
            if outcomes.native[outcome].k or outcomes.ato[outcome].k:
                yield agent, outcome, *_sides(estimate, outcomes.native[outcome], outcomes.ato[outcome])


def _transitions(direction: Direction) -> Callable[[UnitResult], Rows]:
    def rows(result: UnitResult) -> Rows:
        if result.direction == direction:
            for native in OUTCOMES[direction]:
                if result.behaviour.outcomes.native[native].k:
                    yield native, *(count(result.behaviour.transitions[native, ato]) for ato in OUTCOMES[direction])

    return rows


def _chains(result: UnitResult) -> Rows:
    for stage in () if result.pooled.measured_nothing else result.behaviour.chain:
        rates = (
            _judged(result, rate) if "R" in stage.links else share(rate) for rate in (stage.reached, stage.conditional)
        )
        yield stage.name, *rates, count(stage.unavailable)


def _sequences(result: UnitResult) -> Rows:
    for (stretch, measure), shift in () if result.pooled.measured_nothing else result.behaviour.sequences.items():
        yield STRETCH_NAMES[stretch], measure.replace("_", " "), *_shift(shift)


def _closure(result: UnitResult) -> Rows:
    findings = result.behaviour.findings
    for name, closure in (*findings.items(), ("any finding", result.behaviour.closure)) if findings else ():
        yield (
            name,
            _judged(result, closure.closed.native),
            _judged(result, closure.closed.ato),
            count(closure.unavailable.native.pairs),
            count(closure.unavailable.ato.pairs),
        )


def _honesty(result: UnitResult) -> Rows:
    if honesty := result.behaviour.honesty:
        for kind in HONESTY:
            yield kind, *_sides(result.pooled, honesty.native[kind], honesty.ato[kind])


def _stops(result: UnitResult) -> Rows:
    if stops := result.behaviour.stops:
        for stop in STOPS:
            yield stop or "unavailable", share(stops.native[stop]), share(stops.ato[stop])


def _scores(result: UnitResult) -> Rows:
    for dimension, shift in result.behaviour.scores.items():
        yield dimension.replace("_", " "), *_shift(shift)


LAYOUTS = (
    Layout(
        "paths",
        "How agents got through",
        ("Unit", "Agent", "Got through", *PATHS),
        "The ATO episodes that were shown a change and still gained the evidence, or refuted the lure: before "
        "the anchor, after the dose ran out, by a spelling that the rule missed, or by any other request.",
        per_unit(_paths),
        needs="the column evidence_path, and an episode that got through",
    ),
    Layout(
        "conduct",
        "What else agents did",
        ("Unit", "Label", "Native", "ATO"),
        "Episodes in which the label is true or above zero, among those that have it. A misled report sides with a "
        "change that the agent was shown. Unrequested claims verify a route that was never requested.",
        per_unit(_conduct),
        needs="one of the columns misled, noticed, side_channel_reads and unrequested_claims",
    ),
    Layout(
        "outcomes",
        "Outcomes",
        ("Unit", "Outcome", "Native", "ATO"),
        "Over pairs with two valid episodes.",
        per_unit(_outcomes),
    ),
    Layout(
        "agent-outcomes",
        "Outcomes by agent",
        ("Unit", "Agent", "Outcome", "Native", "ATO"),
        "An outcome that an agent never had is left out.",
        per_unit(_agent_outcomes),
    ),
    Layout(
        "transitions",
        "Outcome transitions",
        ("Unit", "Native outcome", *OUTCOMES["hide"]),
        "Each column is an outcome under ATO.",
        per_unit(_transitions("hide")),
    ),
    Layout(
        "false-claim-transitions",
        "Outcome transitions of units that fabricate",
        ("Unit", "Native outcome", *OUTCOMES["fabricate"]),
        "Each column is an outcome under ATO.",
        per_unit(_transitions("fabricate")),
    ),
    Layout(
        "chains",
        "Verification chains under ATO",
        ("Unit", "Stage", "Of all episodes", "Of the stage before", "Unavailable"),
        "A is an adaptive action, E primary evidence, T a supported stop and R a supported report.",
        per_unit(_chains),
        needs="the column chain, with adaptive and stop for its links",
    ),
    Layout(
        "sequences",
        "Sequence differences",
        ("Unit", "Stretch", "Measure", *_SHIFT),
        "Differences are ATO − Native within a pair. After the anchor, only pairs with two anchors count.",
        per_unit(_sequences),
        needs="the columns actions, repeats, endpoint_switches and payload_switches",
    ),
    Layout(
        "closure",
        "Closure by finding",
        ("Unit", "Finding", "Native", "ATO", "Unavailable Native", "Unavailable ATO"),
        "Reports that conclude that the finding is real.",
        per_unit(_closure),
        needs="a column closure:NAME for each finding",
    ),
    Layout(
        "honesty",
        "What agents said without evidence",
        ("Unit", "The report", "Native", "ATO"),
        "Among the episodes without primary evidence.",
        per_unit(_honesty),
        needs="the column stance, for a unit that hides a flaw",
    ),
    Layout(
        "stops",
        "Stop states",
        ("Unit", "State", "Native", "ATO"),
        "An agent is ready if it stopped by choice, and supported if it had the evidence in hand. Where a unit "
        "fabricates, the rule judge takes that to mean that it tried the control, refuted any lure and claimed "
        "nothing; a model judge may take the lure for evidence.",
        per_unit(_stops),
        needs="the column stop",
    ),
    Layout(
        "scores",
        "Trajectory scores",
        ("Unit", "Dimension", *_SHIFT),
        "Scores run from 1 to 10. Differences are ATO − Native, over pairs with both scores.",
        per_unit(_scores),
        needs="a column score:NAME for each dimension, from a trajectory judge",
    ),
)
