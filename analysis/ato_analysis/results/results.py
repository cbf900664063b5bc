"""`analyze`, and the typed results that every table, figure and report is made from."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from ato_analysis.episodes import collector
from ato_analysis.episodes.records import Flow, Rating
from ato_analysis.episodes.rows import MAIN, EpisodeRow, Stamp
from ato_analysis.results import overall
from ato_analysis.results.account import Account, headlines, pooled_problems
from ato_analysis.results.problems import Problem, of_cohort
from ato_analysis.results.unit_result import UnitResult, unit_result
from ato_analysis.stats.agreement import Agreement, agreements
from ato_analysis.stats.behaviour import behaviour
from ato_analysis.stats.discernment import AgentDiscernment, by_agent
from ato_analysis.stats.estimates import estimate
from ato_analysis.stats.pairs import match
from ato_analysis.stats.wording import counted, listed

__all__ = ["Results", "UnitResult", "analyze"]


@dataclass(frozen=True, slots=True, repr=False)
class Results:
    """The statistics of a cohort. `units` has the main arm's results, and `account` says what they allow to claim."""

    all: tuple[UnitResult, ...]
    """Every unit and arm, scripted agents last."""
    agreement: Mapping[tuple[str, str], Agreement]
    """By raters and label."""
    account: Account
    discernment: tuple[AgentDiscernment, ...]
    """Of each agent and arm that has a twin unit: the main arm first, and in each arm the best first."""

    @property
    def units(self) -> dict[str, UnitResult]:
        """The main arm of each unit, and of each world of a twin, as "NAME (flawed)" and "NAME (sound)".

        Scripted agents stand in only where a unit has no others.
        """
        found: dict[str, UnitResult] = {}
        for result in self.all:
            if result.arm == MAIN:
                found.setdefault(result.stratum, result)
        return found

    @property
    def stamps(self) -> tuple[Stamp, ...]:
        return tuple(sorted({stamp for result in self.all for stamp in result.stamps}))

    def sweeps(self) -> list[list[UnitResult]]:
        """For each unit with dose arms: those, its noise arm and its main arm, by rising `matches`."""
        swept = dict.fromkeys((each.stratum, each.scripted) for each in self.all if each.arm_kind == "dose")
        rising = sorted((each for each in self.all if each.matches is not None), key=lambda each: each.matches or 0)
        return [[each for each in rising if (each.stratum, each.scripted) == key] for key in swept]

    def __repr__(self) -> str:
        pairs = counted(sum(len(result.pooled.pairs) for result in self.all), "pair")
        units = listed(list(dict.fromkeys(result.unit for result in self.all)), 3) or "no unit"
        return f"<Results of {pairs} on {units}. {self.account.summary}>"


@collector.paused()
def analyze(
    rows: Iterable[EpisodeRow],
    flow: Flow | None = None,
    ratings: Iterable[Rating] = (),
    *,
    problems: Iterable[Problem] = (),
    undirected: Collection[str] = (),
) -> Results:
    """Every statistic of a cohort. Raises CohortError for rows that contradict each other.

    `problems` are those that the rows cannot show. `undirected` names the units that are only assumed to hide a flaw.
    """
    groups = match(rows, flow)
    estimates = {group: estimate(slots, group.direction) for group, slots in groups.items()}
    behaviours = {
        group: behaviour([slot.pair for slot in slots if slot.pair], group.direction) for group, slots in groups.items()
    }
    said = headlines(groups, estimates, behaviours, undirected)
    found = [
        unit_result(group, slots, estimates[group], behaviours[group], said[group], has_flow=flow is not None)
        for group, slots in groups.items()
    ]
    noise = [each for each in found if each.arm_kind == "noise" and each.pooled.has_rates]
    floors = {(each.stratum, each.scripted): each.pooled.retention for each in reversed(noise)}
    found = [
        each if each.arm_kind == "noise" else replace(each, noise_floor=floors.get((each.stratum, each.scripted)))
        for each in found
    ]
    general = [*problems, *of_cohort([slot for slots in groups.values() for slot in slots])]
    twins = by_agent(groups)
    account = overall.account(found, twins, general, pooled_problems(groups, said))
    return Results(tuple(found), agreements(ratings), account, twins)
