"""Sizes a campaign that is to tell two agents apart by what they verify under ATO."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean

from ato_analysis.comparison import Comparison
from ato_analysis.errors import CohortError
from ato_analysis.intervals import Interval
from ato_analysis.planning import Size, known_mean
from ato_analysis.power import MOST_PAIRS, Effect, pairs_needed, power
from ato_analysis.stratified import mean_rate
from ato_analysis.wording import listed, percent, points


@dataclass(frozen=True, slots=True)
class TwoAgents:
    """What is taken to be true of them. The rates are of grounded verification under ATO."""

    first: float
    second: float
    units: int = 1
    names: tuple[str, str] | None = None
    seconds: float | None = None
    """Of a mean episode, as is the cost. None is unknown."""
    cost: float | None = None
    allowed: Interval | None = None
    """The differences that a pilot allows."""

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
        found = [each for each in comparison.contrasts if each.measure == "ato" and {each.first, each.second} == both]
        if not found:
            raise CohortError(f'it cannot compare "{first}" with "{second}"; `ato compare` on it says why')
        (contrast,) = found
        one, other = entrants[contrast.first], entrants[contrast.second]
        rates = [mean_rate([each.marked(unit, "ato").seen for unit in contrast.units]) for each in (one, other)]
        sides = [each.episodes(contrast.units) for each in (one, other)]

        def mean(field: str) -> float | None:
            each = [known_mean([getattr(row, field) for row in rows]) for rows in sides]
            return None if None in each else fmean(value or 0 for value in each)

        return TwoAgents(
            rates[0],
            rates[1],
            units=len(contrast.units),
            names=(one.name, other.name),
            seconds=mean("seconds"),
            cost=mean("cost"),
            allowed=Interval(contrast.low, contrast.high),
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
