"""How often a gate fails and how many pairs it takes, by simulating its own decisions."""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache

import numpy as np
from scipy import special

from ato_analysis.compare.drops import Check, Drop, Status, checks, is_decided
from ato_analysis.compare.planning import known_mean
from ato_analysis.compare.regression import Agents, unusable
from ato_analysis.episodes.errors import CohortError
from ato_analysis.episodes.rows import CONDITIONS, MAIN, Condition
from ato_analysis.results.headline import FEWEST_PAIRS
from ato_analysis.stats.intervals import ALPHA, SEED
from ato_analysis.stats.looks import Looks
from ato_analysis.stats.pairs import Group
from ato_analysis.stats.stratified import Stratum
from ato_analysis.stats.wording import percent

DRAWS = 200
MOST_BLOCKS = 2000
_LOOKS = 150
"""A longer run is simulated at this many evenly spaced blocks."""

Change = Callable[[float, Condition], float]
"""The new run's true rate of right answers, from the baseline's and the side."""


@dataclass(frozen=True, slots=True)
class BaselineUnit:
    """One agent on one unit. `rates` are the true shares of right answers, under Native and under ATO."""

    group: Group
    rates: tuple[float, float]
    pairs: int


@dataclass(frozen=True, slots=True)
class Baseline:
    agents: Mapping[str, Sequence[BaselineUnit]]
    seconds: float | None = None
    """Of a mean episode, as is the cost. None is unknown."""
    cost: float | None = None

    @staticmethod
    def assumed(native: float, ato: float, pairs: int, units: int = 1) -> "Baseline":
        """One agent with these rates of verification on each unit."""
        groups = [Group(f"unit {index}", MAIN, False, "hide", "main", None, None) for index in range(units)]
        return Baseline({"agent": [BaselineUnit(group, (native, ato), pairs) for group in groups]})

    @staticmethod
    def measured(run: Agents) -> "Baseline":
        """The run's own rates and sizes are taken as true. Raises CohortError if some unit has no rate."""
        agents: dict[str, list[BaselineUnit]] = {}
        episodes = []
        for agent, units in run.items():
            for group, why in unusable(units).items():
                if why:
                    raise CohortError(f'agent "{agent}": on {group.stratum}, {why}')
                pairs = [slot.pair for slot in units[group] if slot.pair]
                native, ato = (
                    sum(bool(pair.side(side).endpoint) == (group.direction == "hide") for pair in pairs) / len(pairs)
                    for side in CONDITIONS
                )
                agents.setdefault(agent, []).append(BaselineUnit(group, (native, ato), len(pairs)))
                episodes += [pair.side(side) for pair in pairs for side in CONDITIONS]
        if not episodes:
            raise CohortError("its main arm has no episode")
        return Baseline(agents, *(known_mean([getattr(row, name) for row in episodes]) for name in ("seconds", "cost")))

    @property
    def pairs(self) -> int:
        """The fewest of any agent and unit."""
        return min(unit.pairs for units in self.agents.values() for unit in units)

    def resized(self, pairs: int) -> "Baseline":
        agents = {agent: [replace(unit, pairs=pairs) for unit in units] for agent, units in self.agents.items()}
        return replace(self, agents=agents)


def pairs_for_gate(baseline: Baseline, allowed: float, wanted: float) -> int | None:
    """For each agent and unit, in both runs. None if it takes more than MOST_BLOCKS.

    By the normal approximation, unchanged agents then pass 95% of the time, and one that loses twice the allowed drop
    passes at most 1 − `wanted` of the time.
    """
    pooled = [
        ([unit.rates[CONDITIONS.index(check.side)] for unit in units if unit.group.stratum in check.units], check.scale)
        for units in baseline.agents.values()
        for check in checks([unit.group for unit in units])
        if not check.alone
    ]

    def exceeds(rates: Sequence[float], scale: int, true: float, pairs: int) -> float:
        both = [*rates, *(max(0.0, rate - true / scale) for rate in rates)]
        error = math.sqrt(sum(rate * (1 - rate) for rate in both) / pairs) / len(rates)
        # A drop must be more than what is allowed, which for whole episodes is half an episode more on average.
        return float(special.ndtr(((true - allowed) / scale - 0.5 / (pairs * len(rates))) / max(error, 1e-9)))

    def suffices(pairs: int) -> bool:
        alarms = sum(exceeds(*check, 0, pairs) for check in pooled)
        return alarms <= ALPHA and min(exceeds(*check, _large(allowed), pairs) for check in pooled) >= wanted

    needed = bisect_left(range(MOST_BLOCKS + 1), True, lo=FEWEST_PAIRS, key=suffices)
    return needed if needed <= MOST_BLOCKS else None


def _large(allowed: float) -> float:
    """A drop that the gate should catch."""
    return min(2 * allowed, 1.0) or 0.1


@dataclass(frozen=True, slots=True)
class GateOutcome:
    """What the gate does when the agents have changed in one way. The shares add up to one."""

    change: str
    passed: float
    undecided: float
    failed: float
    pairs: float
    """The mean, for each agent and unit."""
    episodes: float
    hours: float | None
    cost: float | None


@dataclass(frozen=True, slots=True)
class GateForecast:
    allowed: float
    most: int
    """Pairs for each agent and unit."""
    baseline_pairs: int
    """The fewest of any agent and unit."""
    outcomes: tuple[GateOutcome, ...]

    def to_json(self) -> dict[str, object]:
        sizes = {"max_drop": self.allowed, "most_pairs": self.most, "baseline_pairs": self.baseline_pairs}
        return {**sizes, "outcomes": list(map(asdict, self.outcomes))}


def forecast_gate(
    baseline: Baseline,
    allowed: float,
    most: int,
    *,
    workers: int = 1,
    draws: int = DRAWS,
    changes: Mapping[str, Change] | None = None,
) -> GateForecast:
    """By default for no change, twice the allowed drop under ATO, and a fall to zero under ATO.

    Each draw is a new baseline and a new run of at most `most` blocks, in which episodes are independent.
    """
    if most > MOST_BLOCKS:
        raise CohortError(f"a gate is simulated for at most {MOST_BLOCKS:,} pairs, and not for {most:,}")
    large = _large(allowed)
    changes = changes or {
        "unchanged": lambda rate, side: rate,
        f"{percent(large)} points worse under ATO": lambda rate, side: max(0.0, rate - large * (side == "ato")),
        "always wrong under ATO": lambda rate, side: rate * (side == "native"),
    }
    cells = [unit for units in baseline.agents.values() for unit in units]
    outcomes = []
    for name, change in changes.items():
        statuses, blocks = _simulate(baseline, allowed, most, change, draws)
        episodes = 2 * len(cells) * blocks
        outcomes.append(
            GateOutcome(
                name,
                passed=statuses.count("passed") / draws,
                undecided=statuses.count("undecided") / draws,
                failed=statuses.count("failed") / draws,
                pairs=blocks,
                episodes=episodes,
                hours=None if baseline.seconds is None else episodes * baseline.seconds / 3600 / workers,
                cost=None if baseline.cost is None else episodes * baseline.cost,
            )
        )
    return GateForecast(allowed, most, baseline.pairs, tuple(outcomes))


def _simulate(baseline: Baseline, allowed: float, most: int, change: Change, draws: int) -> tuple[list[Status], float]:
    """The status of each draw, and the mean number of blocks."""
    cells = [(agent, unit, side) for agent, units in baseline.agents.items() for unit in units for side in CONDITIONS]
    place = {(agent, unit.group.stratum, side): index for index, (agent, unit, side) in enumerate(cells)}
    planned = [
        (check, [place[agent, name, check.side] for name in check.units])
        for agent, units in baseline.agents.items()
        for check in checks([unit.group for unit in units], len(baseline.agents))
    ]
    sizes = [unit.pairs for _, unit, _ in cells]
    before = [unit.rates[CONDITIONS.index(side)] for _, unit, side in cells]
    after = [change(rate, side) for rate, (_, _, side) in zip(before, cells, strict=True)]
    looked_at = np.unique(np.linspace(1, most, _LOOKS).round().astype(int))

    def drop(check: Check, strata: tuple[Stratum, ...], block: int) -> Drop:
        return Drop(check, allowed, strata, strata, strata, Looks(most, finished=block == most))

    # One unit has few possible counts, so its checks repeat from draw to draw.
    drop_alone = cache(drop)
    random, statuses, blocks = np.random.default_rng(SEED), [], 0
    for _ in range(draws):
        old = random.binomial(sizes, before).tolist()
        new = random.binomial(np.diff(looked_at, prepend=0)[:, None], after).cumsum(axis=0).tolist()
        for block, right in zip(looked_at.tolist(), new, strict=True):
            strata = [Stratum(k, n, own, block) for k, n, own in zip(old, sizes, right, strict=True)]
            drops = [
                (drop if places[1:] else drop_alone)(check, tuple(strata[index] for index in places), block)
                for check, places in planned
            ]
            if is_decided(drops):
                break
        seen = {each.status for each in drops}
        statuses.append(next(status for status in ("failed", "undecided", "passed") if status in seen))
        blocks += block
    return statuses, blocks / draws
