"""Sizes a campaign from assumed rates or from a pilot: power, pairs, episodes, hours and cost."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean

from ato_analysis.counts import Rate
from ato_analysis.endings import validity
from ato_analysis.headline import FEWEST_PAIRS
from ato_analysis.power import MOST_PAIRS, Effect, pairs_needed, power
from ato_analysis.results import Results, UnitResult
from ato_analysis.rows import CONTROLS, EpisodeRow
from ato_analysis.wording import counted, percent, points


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
    episodes: defaultdict[tuple[str, str, bool], list[EpisodeRow]] = defaultdict(list)
    for row in rows:
        if validity(row) == "valid":
            episodes[row.unit, row.arm, row.scripted].append(row)
    scenarios = []
    for result in results.all:
        if (difference := result.pooled.shown_difference) is None:
            continue
        own, n = episodes[result.unit, result.arm, result.scripted], difference.n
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
