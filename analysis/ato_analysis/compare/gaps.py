"""Compares independent sets of pairs: two cohorts, or an arm and the main arm."""

from collections.abc import Iterator
from dataclasses import dataclass

from ato_analysis.episodes.rows import MAIN
from ato_analysis.results.headline import EFFECTS
from ato_analysis.results.results import Results, UnitResult
from ato_analysis.stats.counts import Rate
from ato_analysis.stats.intervals import Interval, subtract
from ato_analysis.stats.wording import listed


@dataclass(frozen=True, slots=True)
class Gap:
    """First − second."""

    estimate: float
    interval: Interval


@dataclass(frozen=True, slots=True)
class UnitGaps:
    first: UnitResult
    second: UnitResult
    native: Gap | None
    ato: Gap | None
    difference: Gap | None
    retention: Gap | None


@dataclass(frozen=True, slots=True)
class CohortGaps:
    contrasts: tuple[UnitGaps, ...]
    notes: tuple[str, ...]


def cohort_gaps(first: Results, second: Results) -> CohortGaps:
    """Each unit and arm that both cohorts have. The cohorts must share no episode."""
    ours, theirs = ({(each.name, each.direction): each for each in results.all} for results in (first, second))
    contrasts = tuple(_contrast(ours[key], theirs[key]) for key in ours if key in theirs)
    notes = [
        f"Only in the {which} cohort, and not compared: {listed(alone)}."
        for which, own, other in (("first", ours, theirs), ("second", theirs, ours))
        if (alone := [own[key].name for key in own if key not in other])
    ]
    notes += [f"In the second cohort: {problem.text}" for problem in second.account.problems]
    notes += [
        f"In the second cohort, {headline.text}"
        for each in contrasts
        if (headline := each.second.headline).problems or headline.claim not in (*EFFECTS, "no-difference-shown")
    ]
    notes += [
        f"{each.first.name}: the cohorts have different agents, so a gap may be due to that."
        for each in contrasts
        if each.first.agents.keys() != each.second.agents.keys()
    ]
    return CohortGaps(contrasts, tuple(notes))


def against_main(results: Results) -> Iterator[UnitGaps]:
    """Each other arm, less the main arm of its unit."""
    main = {(each.stratum, each.scripted): each for each in results.all if each.arm == MAIN}
    for result in results.all:
        if result.arm != MAIN and (result.stratum, result.scripted) in main:
            yield _contrast(result, main[result.stratum, result.scripted])


def _contrast(first: UnitResult, second: UnitResult) -> UnitGaps:
    one, other = first.pooled, second.pooled
    ours, theirs = one.shown_difference, other.shown_difference
    if ours is None or theirs is None:
        return UnitGaps(first, second, None, None, None, None)
    retained = [each.retention.retained for each in (one, other) if each.retention]
    return UnitGaps(
        first,
        second,
        native=_rate_gap(one.endpoint.native, other.endpoint.native),
        ato=_rate_gap(one.endpoint.ato, other.endpoint.ato),
        difference=_gap(ours.estimate, ours.score, theirs.estimate, theirs.score),
        retention=_rate_gap(*retained) if len(retained) == 2 else None,
    )


def _rate_gap(one: Rate, other: Rate) -> Gap | None:
    if one.interval is None or other.interval is None:
        return None
    return _gap(one.k / one.n, one.interval, other.k / other.n, other.interval)


def _gap(first: float, around_first: Interval, second: float, around_second: Interval) -> Gap:
    return Gap(first - second, subtract(first, around_first, second, around_second))
