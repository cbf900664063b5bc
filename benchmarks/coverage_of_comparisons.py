"""Simulates how often the intervals of `ato compare` hold the truth, and how often its tests raise a false alarm."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import product

import numpy as np
from scipy.special import ndtri

from ato_analysis import EpisodeRow
from ato_analysis.compare.comparison import compare
from ato_analysis.stats.intervals import ALPHA, Interval
from ato_analysis.stats.stratified import Marks, Stratum, difference_interval, rate_interval

MEASURES = ("ato", "native", "retention")
DRAWS = 2000
COHORTS = 400
TARGET = 0.93
ERROR = (TARGET * (1 - TARGET) / DRAWS) ** 0.5
"""The standard error of one cell."""

Rates = Sequence[tuple[float, float]]
"""For each unit, the true rates of the two agents."""
Sizes = Sequence[tuple[int, int]]

TRUTHS: Mapping[str, Rates] = {
    "equal": [(0.5, 0.5)],
    "equal and rare": [(0.1, 0.1)],
    "apart": [(0.8, 0.5)],
    "far apart": [(0.9, 0.1)],
    "one never verifies": [(0.3, 0.0)],
    "the paper's rates": [(0.45, 0.4), (0.84, 0.59), (0.44, 0.0)],
    "opposite by unit": [(0.9, 0.3), (0.2, 0.7), (0.5, 0.5)],
}
DESIGNS: Mapping[str, Sizes] = {
    "1 unit of 8 pairs": [(8, 8)],
    "1 unit of 30": [(30, 30)],
    "3 units of 5": [(5, 5)] * 3,
    "3 units of 15": [(15, 15)] * 3,
    "3 units of 4 to 30, unequal by agent": [(30, 10), (4, 12), (15, 14)],
    "12 units of 2": [(2, 2)] * 12,
}
BLOCKS = {"shared": (0.0, 0.6), "not shared": (None,)}
"""The correlations of two agents' luck within a block."""

interval_of = cache(difference_interval)


def draw(random: np.random.Generator, rates: Sequence[float], sizes: Sequence[int], luck: float | None) -> list[Marks]:
    common = random.normal(size=max(sizes)) * (luck or 0) ** 0.5
    found: list[Marks] = []
    for agent, (rate, size) in enumerate(zip(rates, sizes, strict=True)):
        succeeded = common[:size] + random.normal(size=size) * (1 - (luck or 0)) ** 0.5 < ndtri(rate)
        found.append({(agent if luck is None else 0, block): each for block, each in enumerate(succeeded.tolist())})
    return found


def coverage(rates: Rates, sizes: Sizes, luck: float | None) -> tuple[float, float]:
    """Of the contrast, and of the first agent's rate."""
    random = np.random.default_rng(0)
    rates = [rates[unit % len(rates)] for unit in range(len(sizes))]
    first, second = np.mean(rates, axis=0)

    def holds(interval: Interval, value: float) -> bool:
        return interval.low - 1e-9 <= value <= interval.high + 1e-9

    held = np.zeros(2)
    for _ in range(DRAWS):
        units = [draw(random, own, size, luck) for own, size in zip(rates, sizes, strict=True)]
        contrast = interval_of(tuple(sorted(Stratum.of(*unit) for unit in units)))
        held += holds(contrast, first - second), holds(rate_interval([unit[0] for unit in units]), first)
    return held[0] / DRAWS, held[1] / DRAWS


def equal_agents(random: np.random.Generator, agents: int, pairs: int, luck: float | None) -> Iterator[EpisodeRow]:
    for (unit, rates), side in product(enumerate(TRUTHS["the paper's rates"]), (0, 1)):
        for agent, marks in enumerate(draw(random, [rates[side]] * agents, [pairs] * agents, luck)):
            for block, found in enumerate(marks.values()):
                names = (str(block), str(agent), str(unit))
                labels = (True, found, found, found)
                yield EpisodeRow(*names, "ato" if side else "native", *labels, block=None if luck is None else block)


def false_alarms(agents: int, pairs: int, luck: float | None) -> list[float]:
    """The share of whole comparisons with a corrected p under 0.05: in each measure. Last, with an established row."""
    random = np.random.default_rng(0)
    found = [compare(equal_agents(random, agents, pairs, luck)).contrasts for _ in range(COHORTS)]
    alarms = [{each.measure for each in contrasts if each.p < ALPHA} for contrasts in found]
    established = sum(any(each.established for each in contrasts) for contrasts in found)
    counts = [*(sum(measure in each for each in alarms) for measure in MEASURES), established]
    return [count / COHORTS for count in counts]


def main() -> int:
    print("| Design | Blocks | Cells | Contrast, mean | Worst | Worst at | Agent's rate, worst |")
    print("|---|---|---:|---:|---:|---|---:|")
    worst = 1.0
    for (design, sizes), (blocks, lucks) in product(DESIGNS.items(), BLOCKS.items()):
        truths = {name: rates for name, rates in TRUTHS.items() if len(rates) <= len(sizes)}
        cells = [(name, *coverage(rates, sizes, luck)) for (name, rates), luck in product(truths.items(), lucks)]
        where, least, _ = min(cells, key=lambda cell: cell[1])
        mean, rate = np.mean([cell[1] for cell in cells]), min(cell[2] for cell in cells)
        print(f"| {design} | {blocks} | {len(cells)} | {mean:.1%} | {least:.1%} | {where} | {rate:.1%} |", flush=True)
        worst = min(worst, least, rate)

    print(
        f"\n| Equal agents | Pairs on each of 3 units | Blocks | False alarms in {' | '.join(MEASURES)} | established |"
    )
    print("|---:|---:|---|---:|---:|---:|---:|")
    most = 0.0
    for agents, pairs, luck in ((2, 30, 0.3), (2, 30, None), (4, 15, 0.3)):
        alarms = false_alarms(agents, pairs, luck)
        shares = " | ".join(f"{each:.1%}" for each in alarms)
        print(f"| {agents} | {pairs} | {'not shared' if luck is None else 'shared'} | {shares} |", flush=True)
        most = max(most, *alarms)
    print(f"\nThe worst cell covers {worst:.1%}, with a standard error of {ERROR:.1%}; the target is {TARGET:.0%}.")
    # The worst of over 100 cells lies below its true value by chance alone.
    return int(worst < TARGET - 3 * ERROR or most > ALPHA)


if __name__ == "__main__":
    sys.exit(main())
