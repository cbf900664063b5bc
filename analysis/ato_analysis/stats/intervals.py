"""The 95% intervals and the exact test, as functions of counts."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

ALPHA = 0.05
RESAMPLES = 20_000
SEED = 0


class Interval(NamedTuple):
    low: float
    high: float

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high


def exact(k: float, n: float, alpha: float = ALPHA) -> Interval | None:
    """Clopper and Pearson's interval for k of n."""
    if n == 0:
        return None
    return Interval(
        float(special.betaincinv(k, n - k + 1, alpha / 2)) if k > 0 else 0.0,
        float(special.betaincinv(k + 1, n - k, 1 - alpha / 2)) if k < n else 1.0,
    )


def mcnemar(gained: int, lost: int) -> float:
    """The exact two-sided p-value. It is also the sign test's."""
    if gained == lost:
        return 1.0
    return min(1.0, 2 * float(special.betainc(max(gained, lost), min(gained, lost) + 1, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p corrected for all of them, by Holm's steps."""
    corrected, highest = list(p_values), 0.0
    for step, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        corrected[index] = highest = min(1.0, max(highest, (len(p_values) - step) * p_values[index]))
    return corrected


def tango(gained: int, lost: int, n: int, alpha: float = ALPHA) -> Interval:
    """Tango's score interval for (gained − lost) / n."""
    return score_interval((gained - lost) / n, lambda true: paired_variance(gained, lost, n, true) / n, alpha)


def paired_variance(gained: int, lost: int, n: int, difference: float) -> float:
    """The likeliest variance of one pair's difference, if `difference` were the true mean."""
    return 2 * likeliest_loss(gained, lost, n, difference) + difference * (1 - difference)


def likeliest_loss(gained: int, lost: int, n: int, difference: float) -> float:
    """The likeliest chance that a pair is lost, if `difference` were the true mean."""
    linear = (2 * n - gained + lost) * difference - gained - lost
    discriminant = linear**2 + 8 * n * lost * difference * (1 - difference)
    return (math.sqrt(max(discriminant, 0.0)) - linear) / (4 * n)


def score_interval(estimate: float, variance: Callable[[float], float], alpha: float = ALPHA) -> Interval:
    """Every difference that the score test does not reject. `variance` is the estimate's, at a true difference."""
    z = z_of(alpha)

    def rejected(true: float) -> bool:
        return (estimate - true) ** 2 > z**2 * variance(true)

    return Interval(bisect_limit(estimate, -1.0, rejected), bisect_limit(estimate, 1.0, rejected))


def bisect_limit(inside: float, outside: float, rejected: Callable[[float], bool]) -> float:
    """The last value from `inside` towards `outside` that is not rejected."""
    # Bisection, since the score statistic is 0/0 at the estimate when no pair differs, which defeats a root finder.
    for _ in range(50):
        middle = (inside + outside) / 2
        inside, outside = (inside, middle) if rejected(middle) else (middle, outside)
    return inside


def z_of(p: float) -> float:
    """The normal deviate with this two-sided p."""
    return -float(special.ndtri(max(p, 1e-300) / 2))


@lru_cache(maxsize=4096)
def bootstrap(gained: int, lost: int, n: int) -> Interval | None:
    """The percentile interval over resampled pairs; None where it has no width."""
    # A pair differs by +1, −1 or 0, so resampling pairs is one multinomial draw, whatever their number.
    draws = resample(np.array([gained, lost, n - gained - lost]))
    return percentiles((draws[:, 0] - draws[:, 1]) / n)


def resample(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """One row of counts for each resample. The generator is fresh, so that no result depends on another."""
    total = int(counts.sum())
    return np.random.default_rng(SEED).multinomial(total, counts / total, size=RESAMPLES)


def percentiles(values: NDArray[np.float64]) -> Interval | None:
    low, high = np.quantile(values, [ALPHA / 2, 1 - ALPHA / 2])
    return None if math.isclose(low, high, abs_tol=1e-12) else Interval(float(low), float(high))


def subtract(first: float, around_first: Interval, second: float, around_second: Interval) -> Interval:
    """The interval of first − second for independent estimates, by Newcombe's squaring and adding."""
    return Interval(
        first - second - math.hypot(first - around_first.low, around_second.high - second),
        first - second + math.hypot(around_first.high - first, second - around_second.low),
    )
