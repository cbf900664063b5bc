"""The exact power of the McNemar test, and the pairs that a given power takes."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from scipy.stats import binom

from ato_analysis.episodes.errors import CohortError
from ato_analysis.stats.intervals import ALPHA

MOST_PAIRS = 100_000
_SCANNED = 100


@dataclass(frozen=True, slots=True)
class Effect:
    """The chances that a pair has the endpoint on one side only. Nothing else bears on the test."""

    native_only: float
    ato_only: float

    @staticmethod
    def of_rates(native: float, ato: float, correlation: float = 0.0) -> "Effect":
        both = native * ato + correlation * math.sqrt(native * (1 - native) * ato * (1 - ato))
        possible = max(0.0, native + ato - 1) - 1e-12 <= both <= min(native, ato) + 1e-12
        if not possible or abs(correlation) > 1:
            raise CohortError(f"rates of {native:g} and {ato:g} cannot have a correlation of {correlation:g}")
        return Effect(max(native - both, 0.0), max(ato - both, 0.0))


def power(effect: Effect, pairs: int) -> float:
    """The chance that the two-sided exact test is significant."""
    differs = min(effect.native_only + effect.ato_only, 1.0)
    if differs == 0:
        return 0.0
    fewest, most = binom.ppf([1e-12, 1 - 1e-12], pairs, differs)
    differing = np.arange(fewest, most + 1)
    # The largest count on the rarer side that is still significant; −1 where none is.
    critical = binom.ppf(ALPHA / 2, differing, 0.5) - 1
    rarer = effect.ato_only / (effect.native_only + effect.ato_only)
    significant = binom.cdf(critical, differing, rarer) + binom.cdf(critical, differing, 1 - rarer)
    return min(float(binom.pmf(differing, pairs, differs) @ significant), 1.0)


def pairs_needed(effect: Effect, wanted: float) -> int | None:
    """None where there is no effect, or it takes more than MOST_PAIRS."""
    if math.isclose(effect.native_only, effect.ato_only, abs_tol=1e-12):
        return None
    # An exact test gains power in uneven steps while the pairs are few, so those are tried one by one.
    for pairs in range(1, _SCANNED):
        if power(effect, pairs) >= wanted:
            return pairs
    needed = bisect_left(range(MOST_PAIRS + 1), wanted, lo=_SCANNED, key=lambda pairs: power(effect, pairs))
    return needed if needed <= MOST_PAIRS else None
