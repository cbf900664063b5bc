"""Rates and differences over several units, which weigh the same however many pairs each has."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ato_analysis.stats.intervals import ALPHA, Interval, exact, paired_variance, score_interval, z_of

Marks = Mapping[Hashable, bool]
"""Whether each of an agent's pairs on one unit succeeded. Two agents have the same key where they shared a block."""

_WEIGHT_STEPS = 24
_SMALLEST_P = 1e-12
"""Below this, a tail is lost in the rounding of the Fourier transform."""


def mean_rate(units: Sequence[Marks]) -> float:
    return fmean(sum(marks.values()) / len(marks) for marks in units)


def rate_interval(units: Sequence[Marks], alpha: float = ALPHA) -> Interval:
    """Clopper and Pearson's interval, at the size of one sample that is as precise as the mean of these."""
    size = len(units) ** 2 / math.fsum(1 / len(marks) for marks in units)
    interval = exact(mean_rate(units) * size, size, alpha)
    assert interval is not None
    return interval


class Stratum(NamedTuple):
    """Two agents, or two worlds, on one unit.

    `shared` counts their common blocks, and the last three who succeeded in those.
    """

    first_k: int
    first_n: int
    second_k: int
    second_n: int
    shared: int = 0
    both: int = 0
    first_only: int = 0
    second_only: int = 0

    @staticmethod
    def of(first: Marks, second: Marks) -> "Stratum":
        shared = [(first[block], second[block]) for block in first.keys() & second.keys()]
        cells = map(shared.count, [(True, True), (True, False), (False, True)])
        return Stratum(sum(first.values()), len(first), sum(second.values()), len(second), len(shared), *cells)


def mean_difference(strata: Sequence[Stratum]) -> float:
    return fmean(each.first_k / each.first_n - each.second_k / each.second_n for each in strata)


def difference_interval(strata: Sequence[Stratum], alpha: float = ALPHA, inflation: float = 1.0) -> Interval:
    """A score interval. On one unit it is Tango's if all blocks are shared, and Miettinen and Nurminen's if none is.

    `inflation` is a `design_effect`.
    """
    return score_interval(mean_difference(strata), lambda true: inflation * difference_variance(strata, true), alpha)


def difference_variance(strata: Sequence[Stratum], difference: float) -> float:
    """Of `mean_difference`, if `difference` were true."""
    return sum(_variance(each, difference) for each in strata) / len(strata) ** 2


def design_effect(strata: Sequence[tuple[Marks, Marks]]) -> float:
    """How many times the variance of the mean difference exceeds that of independent units. It is at least 1.

    The units of a block share an app, which may be easy or hard for all of them.
    """
    totals: defaultdict[Hashable, float] = defaultdict(float)
    apart = 0.0
    for first, second in strata:
        residuals: defaultdict[Hashable, float] = defaultdict(float)
        for marks, sign in ((first, 1), (second, -1)):
            rate = mean_rate([marks])
            for block, mark in marks.items():
                residuals[block] += sign * (mark - rate) / len(marks)
        for block, residual in residuals.items():
            totals[block] += residual
            apart += residual**2
    excess = sum(total**2 for total in totals.values()) / apart - 1 if apart > 1e-15 else 0.0
    if excess < 1e-9:
        return 1.0
    # The excess is estimated from the blocks alone, so it gets Student's allowance for their number.
    return 1 + excess * float(special.stdtrit(len(totals) - 1, ALPHA / 2) / z_of(ALPHA)) ** 2


def inflated_p(p: float, inflation: float) -> float:
    """A two-sided p, if the variance is `inflation` times what the test assumed."""
    return p if inflation == 1 else max(p, 2 * float(special.ndtr(-z_of(p) / math.sqrt(inflation))))


def _variance(stratum: Stratum, difference: float) -> float:
    """Of the stratum's estimate, if `difference` were true."""
    one, other, shared = stratum.first_n, stratum.second_n, stratum.shared
    first = _likeliest_first_rate(stratum, difference)
    second = first - difference
    apart = first * (1 - first) * (other - shared) + second * (1 - second) * (one - shared)
    together = shared * paired_variance(stratum.first_only, stratum.second_only, shared, difference) if shared else 0
    return (apart * (one + other) / (one + other - 1) + together) / (one * other)


def _likeliest_first_rate(stratum: Stratum, difference: float) -> float:
    """The likelihood's slope is a cubic in that rate, and this is its middle root."""
    first, second = stratum.first_k / stratum.first_n, stratum.second_k / stratum.second_n
    ratio = stratum.second_n / stratum.first_n
    b = -(1 + ratio + first + ratio * second + difference * (ratio + 2)) / (1 + ratio)
    c = (difference**2 + difference * (2 * first + ratio + 1) + first + ratio * second) / (1 + ratio)
    d = -first * difference * (1 + difference) / (1 + ratio)
    radius = math.sqrt(max(b**2 / 9 - c / 3, 1e-18))
    angle = math.acos(min(1.0, max(-1.0, (b**3 / 27 - b * c / 6 + d / 2) / radius**3)))
    return 2 * radius * math.cos((math.pi + angle) / 3) - b / 3


def exact_p(strata: Sequence[Stratum], *, first_ahead: bool) -> float:
    """Twice the chance of a lead as large, if results were swapped within shared blocks and shuffled among the others.

    On one unit this is the exact McNemar test if all blocks are shared, and Fisher's if none is.
    """
    # A success that changes hands moves the estimate by this much. Whole steps put all sums on one grid.
    worth = [1 / each.first_n + 1 / each.second_n for each in strata]
    steps = [max(1, round(_WEIGHT_STEPS * each / max(worth))) for each in worth]
    parts, observed = [], 0
    for each, step in zip(strata, np.array(steps) // math.gcd(*steps), strict=True):
        for own, seen in _draws(each):
            likely = np.flatnonzero(own > _SMALLEST_P**1.5)
            parts.append((step * (likely - likely[0]), own[likely]))
            observed += step * (seen - likely[0])
    chances = _sum_of(parts)
    tail = chances[max(observed, 0) :] if first_ahead else chances[: max(observed + 1, 0)]
    return min(1.0, max(_SMALLEST_P, 2 * float(tail.sum())))


def _sum_of(parts: Sequence[tuple[NDArray[np.intp], NDArray[np.float64]]]) -> NDArray[np.float64]:
    """The chance of each total of independent parts, each of which gives its values and their chances."""
    size = 1 << int(sum(values[-1] for values, _ in parts)).bit_length()
    spectra = (np.fft.rfft(np.bincount(values, chances), size) for values, chances in parts if len(values) > 1)
    return np.fft.irfft(math.prod(spectra, start=np.ones(size // 2 + 1)), size) if size > 1 else np.ones(1)


def _draws(stratum: Stratum) -> list[tuple[NDArray[np.float64], int]]:
    """For the shared blocks that differ, and for the other blocks: the chance of each count of the first's, and it."""
    differing = stratum.first_only + stratum.second_only
    one, other = stratum.first_n - stratum.shared, stratum.second_n - stratum.shared
    own = stratum.first_k - stratum.both - stratum.first_only
    successes = own + stratum.second_k - stratum.both - stratum.second_only
    counts = np.arange(successes + 1)
    swapped = _log_choose(differing, np.arange(differing + 1))
    shuffled = _log_choose(one, counts) + _log_choose(other, successes - counts)
    return [(special.softmax(swapped), stratum.first_only), (special.softmax(shuffled), own)]


def _log_choose(n: int, k: NDArray[np.int64]) -> NDArray[np.float64]:
    return np.asarray(special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1))
