"""How many pairs a study needs, to show a unit's effect or a difference between two agents."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean

from ato_analysis.compare.comparison import Comparison
from ato_analysis.compare.standings import Entrant
from ato_analysis.episodes.endings import validity
from ato_analysis.episodes.errors import CohortError
from ato_analysis.episodes.rows import CONTROLS, EpisodeRow
from ato_analysis.results.headline import FEWEST_PAIRS
from ato_analysis.results.results import Results, UnitResult
from ato_analysis.stats.counts import Rate
from ato_analysis.stats.intervals import Interval
from ato_analysis.stats.power import MOST_PAIRS, Effect, pairs_needed, power
from ato_analysis.stats.stratified import Marks, mean_rate
from ato_analysis.stats.wording import counted, listed, percent, points


@dataclass(frozen=True, slots=True)
class Scenario:
    """What is taken to be true of one unit."""

    name: str
    native: float
    ato: float
    effect: Effect
    agents: int = 1
    seconds: float | None = None
    """Of a mean episode, as is the cost. None is unknown."""
    cost: float | None = None
    pilot: UnitResult | None = None

    @staticmethod
    def assumed(native: float, ato: float, correlation: float = 0.0) -> "Scenario":
        return Scenario(
            f"{percent(native)}% to {percent(ato)}%", native, ato, Effect.of_rates(native, ato, correlation)
        )


@dataclass(frozen=True, slots=True)
class Size:
    pairs: int
    """Of one unit, over all agents."""
    pairs_per_agent: int
    episodes: int
    power: float
    hours: float | None
    cost: float | None


@dataclass(frozen=True, slots=True)
class Forecast:
    scenario: Scenario
    wanted: float
    given: tuple[Size, ...]
    needed: Size | None
    """None where no feasible campaign has the wanted power."""

    @property
    def notes(self) -> list[str]:
        return [f"{self.scenario.name}: {note}" for note in _cautions(self)]

    def to_json(self) -> dict[str, object]:
        scenario, pilot = self.scenario, self.scenario.pilot
        return {
            "name": scenario.name,
            "native": scenario.native,
            "ato": scenario.ato,
            **asdict(scenario.effect),
            "episode_seconds": scenario.seconds,
            "episode_cost": scenario.cost,
            "contact": pilot.pooled.contact.ato.value if pilot else None,
            "refused": refusals(pilot).value if pilot else None,
            "stamps": list(pilot.stamps) if pilot else [],
            "wanted_power": self.wanted,
            "given": [asdict(size) for size in self.given],
            "needed": asdict(self.needed) if self.needed else None,
        }


def forecast(scenario: Scenario, *, pairs: Sequence[int] = (), wanted: float = 0.8, workers: int = 1) -> Forecast:
    def size(count: int) -> Size:
        # A pair runs on one worker, so workers beyond the number of pairs stand idle.
        rounds = math.ceil(count / workers)
        return Size(
            pairs=count,
            pairs_per_agent=math.ceil(count / scenario.agents),
            episodes=2 * count,
            power=power(scenario.effect, count),
            hours=None if scenario.seconds is None else 2 * rounds * scenario.seconds / 3600,
            cost=None if scenario.cost is None else 2 * count * scenario.cost,
        )

    needed = pairs_needed(scenario.effect, wanted)
    return Forecast(scenario, wanted, tuple(map(size, pairs)), None if needed is None else size(needed))


def from_pilot(results: Results, rows: Sequence[EpisodeRow]) -> list[Scenario]:
    """One for each unit and arm that has rates. The pilot's own 2×2 counts are taken as true.

    A control has no effect by design, so its two sides are averaged.
    """
    episodes: defaultdict[tuple[str, str | None, str, bool], list[EpisodeRow]] = defaultdict(list)
    for row in rows:
        if validity(row) == "valid":
            episodes[row.unit, row.world, row.arm, row.scripted].append(row)
    scenarios = []
    for result in results.all:
        if (difference := result.pooled.shown_difference) is None:
            continue
        own, n = episodes[result.unit, result.world, result.arm, result.scripted], difference.n
        native, ato = result.pooled.endpoint.native.k / n, result.pooled.endpoint.ato.k / n
        lost, gained = len(difference.native_only) / n, len(difference.ato_only) / n
        if result.arm_kind in CONTROLS:
            native = ato = (native + ato) / 2
            lost = gained = (lost + gained) / 2
        scenarios.append(
            Scenario(
                name=result.name,
                native=native,
                ato=ato,
                effect=Effect(lost, gained),
                agents=len(result.agents),
                seconds=known_mean([row.seconds for row in own]),
                cost=known_mean([row.cost for row in own]),
                pilot=result,
            )
        )
    return scenarios


def refusals(result: UnitResult) -> Rate:
    return Rate(result.pooled.refused, len(result.pooled.refused) + len(result.pooled.pairs))


def known_mean(values: Sequence[float | None]) -> float | None:
    """Unknown if any is, since the episodes without a price may be the dear ones."""
    known = [value for value in values if value is not None]
    return fmean(known) if len(known) == len(values) else None


def _cautions(found: Forecast) -> Iterator[str]:
    scenario = found.scenario
    pilot = scenario.pilot
    if pilot and pilot.arm_kind in CONTROLS:
        yield "a control is taken to have no effect, so its power is the chance of a false alarm."
        return
    if math.isclose(scenario.native, scenario.ato):
        if pilot and (difference := pilot.pooled.difference):
            low, high = map(points, difference.score)
            yield (
                f"the pilot's two rates are equal, but it allows a difference from {low} to {high} points. "
                "Plan from assumed rates, with --native and --ato."
            )
        else:
            yield "the two rates are equal, so there is no effect for any number of pairs to show."
        return
    if found.needed is None:
        yield f"even {MOST_PAIRS:,} pairs have less than {found.wanted:.0%} power."
    for size in found.given:
        if size.pairs < FEWEST_PAIRS:
            yield (
                f"a campaign of {counted(size.pairs, 'pair')} is too small to show anything, "
                f"since no result is significant with fewer than {FEWEST_PAIRS}."
            )
        elif size.power < 0.5:
            yield f"a campaign of {counted(size.pairs, 'pair')} is too small: it would more likely miss this effect."
    if pilot and (difference := pilot.pooled.difference) and difference.score.holds(0):
        low, high = map(points, difference.score)
        yield f"the pilot allows a difference from {low} to {high} points, so far more pairs may be needed."


@dataclass(frozen=True, slots=True)
class TwoAgents:
    """What is taken to be true of them. The rates are of verification under ATO or, on twins, of right answers."""

    first: float
    second: float
    units: int = 1
    names: tuple[str, str] | None = None
    seconds: float | None = None
    """Of a mean episode, as is the cost. None is unknown."""
    cost: float | None = None
    allowed: Interval | None = None
    """The differences that a pilot allows."""
    twins: bool = False
    """Each of `units` is one world of a twin. A difference in discernment is twice that in the rates."""

    @property
    def name(self) -> str:
        rates = [f"{percent(rate)}%" for rate in (self.first, self.second)]
        return " against ".join(map(" at ".join, zip(self.names, rates, strict=True)) if self.names else rates)

    @staticmethod
    def of_pilot(comparison: Comparison, first: str, second: str) -> "TwoAgents":
        """Raises CohortError unless the pilot has a rate for both on some unit."""
        entrants = {each.name: each for each in comparison.entrants}
        if unknown := [name for name in (first, second) if name not in entrants]:
            raise CohortError(f'its main arm has no agent "{unknown[0]}", but has {listed(sorted(entrants))}')
        both = {first, second}
        measure = "discernment" if comparison.ranked_by == "discernment" else "ato"
        found = [each for each in comparison.contrasts if each.measure == measure and {each.first, each.second} == both]
        if not found:
            raise CohortError(f'it cannot compare "{first}" with "{second}"; `ato compare` on it says why')
        (contrast,) = found
        one, other = entrants[contrast.first], entrants[contrast.second]
        twins = measure == "discernment"
        units = [world for unit in contrast.units for world in one.twins[unit]] if twins else contrast.units

        def right_answers(entrant: Entrant, unit: str) -> Marks:
            marks = entrant.marked(unit, "ato")
            return (marks if entrant.groups[unit].direction == "hide" else marks.negated()).seen

        rates = [mean_rate([right_answers(each, unit) for unit in units]) for each in (one, other)]
        sides = [each.episodes(units) for each in (one, other)]

        def mean(field: str) -> float | None:
            each = [known_mean([getattr(row, field) for row in rows]) for rows in sides]
            return None if None in each else fmean(value or 0 for value in each)

        return TwoAgents(
            rates[0],
            rates[1],
            units=len(units),
            names=(one.name, other.name),
            seconds=mean("seconds"),
            cost=mean("cost"),
            allowed=Interval(contrast.low / (1 + twins), contrast.high / (1 + twins)),
            twins=twins,
        )


@dataclass(frozen=True, slots=True)
class AgentsForecast:
    """In each size, `pairs` are those of one unit over both agents, as for a plan of one effect."""

    agents: TwoAgents
    wanted: float
    given: tuple[Size, ...]
    needed: Size | None

    @property
    def notes(self) -> list[str]:
        return [f"{self.agents.name}: {note}" for note in self._cautions()]

    def _cautions(self) -> Iterator[str]:
        if self.agents.twins:
            yield "these are the shares of right answers, on which discernment rests; each world counts as a unit."
        if math.isclose(self.agents.first, self.agents.second):
            yield "the two rates are equal, so there is no difference for any number of pairs to show."
        elif self.needed is None:
            yield f"even {MOST_PAIRS:,} pairs have less than {self.wanted:.0%} power."
        if (allowed := self.agents.allowed) and allowed.holds(0):
            low, high = map(points, allowed)
            yield f"the pilot allows a difference from {low} to {high} points, so plan from assumed rates too."

    def to_json(self) -> dict[str, object]:
        agents = self.agents
        return {
            "name": agents.name,
            "first": agents.first,
            "second": agents.second,
            "units": agents.units,
            "episode_seconds": agents.seconds,
            "episode_cost": agents.cost,
            "wanted_power": self.wanted,
            "given": [asdict(size) for size in self.given],
            "needed": asdict(self.needed) if self.needed else None,
        }


def forecast_agents(
    agents: TwoAgents, *, correlation: float = 0.0, pairs: Sequence[int] = (), wanted: float = 0.8, workers: int = 1
) -> AgentsForecast:
    """In one campaign the agents share every block, so their exact test is McNemar's over the blocks of all units."""
    effect = Effect.of_rates(agents.first, agents.second, correlation)

    def size(blocks: int) -> Size:
        run = 2 * blocks * agents.units
        return Size(
            pairs=2 * blocks,
            pairs_per_agent=blocks,
            episodes=2 * run,
            power=power(effect, blocks * agents.units),
            hours=None if agents.seconds is None else 2 * math.ceil(run / workers) * agents.seconds / 3600,
            cost=None if agents.cost is None else 2 * run * agents.cost,
        )

    needed = pairs_needed(effect, wanted)
    given = tuple(size(math.ceil(count / 2)) for count in pairs)
    return AgentsForecast(agents, wanted, given, None if needed is None else size(math.ceil(needed / agents.units)))
