"""Geometry for the page's plots. Places are percentages, so that a plot stretches and its text does not."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ato_analysis.compare.contrasts import Contrast
from ato_analysis.results.results import UnitResult
from ato_analysis.stats.behaviour import Stretch
from ato_analysis.stats.counts import Rate

_BINS = 10
"""On each side of zero."""
_LEAST_REACH = 4
_MOST_COLUMNS = 7
"""Of a grid, so that it fits on paper."""
Kind = TypeVar("Kind")


def place(fraction: float) -> str:
    return f"{100 * fraction:.2f}%"


def side_by_side(columns: Sequence[Kind]) -> list[Sequence[Kind]]:
    """The columns of a grid, divided evenly among as few grids as will hold them."""
    size = math.ceil(len(columns) / math.ceil(len(columns) / _MOST_COLUMNS)) if columns else 1
    return [columns[start : start + size] for start in range(0, len(columns), size)]


@dataclass(frozen=True, slots=True)
class Axis:
    low: float
    high: float
    ticks: tuple[float, ...] = ()

    def at(self, value: float) -> str:
        return self.length(self.low, value)

    def down(self, value: float) -> str:
        return self.length(value, self.high)

    def length(self, start: float, end: float) -> str:
        return place((end - start) / (self.high - self.low))


SHARES = Axis(0, 1, (0, 0.25, 0.5, 0.75, 1))
DISCERNMENT = Axis(-1, 1, (-1, -0.5, 0, 0.5, 1))


def difference_axis(results: Iterable[UnitResult]) -> Axis:
    """Holds every interval and bound, and some room on both sides of zero."""
    ends: list[float] = []
    for result in results:
        if difference := result.pooled.shown_difference:
            ends += [*difference.score, *difference.bounds]
    ends = [-0.05, 0.05, *ends] if ends else [-1, 1]
    step = next((step for step in (0.05, 0.1, 0.2, 0.25) if max(ends) - min(ends) <= 5 * step), 0.5)
    low, high = math.floor(min(ends) / step + 1e-9), math.ceil(max(ends) / step - 1e-9)
    return Axis(low * step, high * step, tuple(tick * step for tick in range(low, high + 1)))


def contrast_axis(contrasts: Iterable[Contrast]) -> Axis:
    """For differences in discernment, which lie between −2 and 2."""
    ends = [-0.1, 0.1, *(end for each in contrasts for end in (each.low, each.high, *each.bounds))]
    low, high = math.floor(2 * min(ends)), math.ceil(2 * max(ends))
    return Axis(low / 2, high / 2, tuple(tick / 2 for tick in range(low, high + 1)))


def bounded(results: Iterable[UnitResult]) -> list[UnitResult]:
    """Those whose difference depends on what is missing."""
    shown = ((result, result.pooled.shown_difference) for result in results)
    return [result for result, difference in shown if difference and difference.bounds.low < difference.bounds.high]


@dataclass(frozen=True, slots=True)
class Segment:
    kind: object
    x: str
    width: str


def stack(rates: Mapping[Kind, Rate]) -> Iterator[Segment]:
    before = 0
    for kind, rate in rates.items():
        if rate.k:
            yield Segment(kind, place(before / rate.n), place(rate.k / rate.n))
            before += rate.k


@dataclass(frozen=True, slots=True)
class Bar:
    sign: int
    x: str
    width: str
    share: float
    """Of the tallest bar."""


@dataclass(frozen=True, slots=True)
class Histogram:
    axis: Axis
    reach: int
    bars: tuple[Bar, ...]


def reaches(results: Iterable[UnitResult]) -> dict[tuple[Stretch, str], float]:
    """The largest difference in each measure, so that its histograms share one scale."""
    found: dict[tuple[Stretch, str], float] = {}
    for result in results:
        for key, shift in result.behaviour.sequences.items():
            found[key] = max(found.get(key, _LEAST_REACH), max(map(abs, shift.differences)))
    return found


def having(results: Iterable[UnitResult], stretch: Stretch) -> list[UnitResult]:
    """Those with a pair that can be compared over this stretch."""
    return [result for result in results if any(own == stretch for own, _ in result.behaviour.sequences)]


def histogram(differences: Sequence[float], largest: float) -> Histogram:
    """Of whole numbers up to `largest` from zero, which lies in the middle."""
    # With an odd size, every bin holds equally many whole numbers and the middle one is centred on zero.
    size = math.ceil(largest / _BINS) | 1
    bins = round(largest / size)
    counts = Counter(round(value / size) for value in differences)
    axis, tallest = Axis(-(bins + 0.5) * size, (bins + 0.5) * size), max(counts.values())
    bars = tuple(
        Bar((bin > 0) - (bin < 0), axis.at((bin - 0.44) * size), axis.length(0, 0.88 * size), count / tallest)
        for bin, count in sorted(counts.items())
    )
    return Histogram(axis, bins * size, bars)
