"""Keeps tests and intervals valid for a campaign that looked at its results after every block, and could stop.

Such a campaign spends a quarter of the error rate on all its early looks together, and the rest on its last block.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from scipy import special

from ato_analysis.episodes.records import ScheduledPair
from ato_analysis.episodes.rows import EpisodeRow
from ato_analysis.stats.intervals import ALPHA, Interval, bisect_limit, likeliest_loss, mcnemar, tango, z_of

EARLY_SHARE = 0.25
_SMALLEST_Z = 1.5
"""Below this, Miller and Siegmund's approximation does not hold."""


@dataclass(frozen=True, slots=True)
class Looks:
    """How often some pairs were looked at. The default is once, after a number of pairs that was fixed beforehand."""

    most: int | None = None
    """The most blocks that the stopping rule allowed. None without a rule."""
    finished: bool = True
    """The last block was reached."""

    @staticmethod
    def of(begun: Iterable[EpisodeRow | ScheduledPair]) -> "Looks":
        """`begun` has one record for each pair that was begun."""
        ruled = [pair for pair in begun if pair.most_pairs]
        if not ruled:
            return ONCE
        most = max(pair.most_pairs or 0 for pair in ruled)
        blocks = Counter(pair.block or 0 for pair in ruled)
        # Pooled campaigns may have stopped at different blocks, which leaves the last block smaller than the first.
        return Looks(most, max(blocks) >= most and blocks[max(blocks)] >= blocks[min(blocks)])

    def __or__(self, other: "Looks") -> "Looks":
        """For a statistic that rests on both sets of pairs."""
        return Looks(max(self.most or 0, other.most or 0) or None, self.finished and other.finished)

    @property
    def alpha(self) -> float:
        """The level at which to compute an ordinary interval, so that it covers 95% under these looks."""
        if self.most is None:
            return ALPHA
        if self.finished:
            return ALPHA * (1 - EARLY_SHARE)
        return max(ALPHA * EARLY_SHARE / self.most, level_of_each(ALPHA * EARLY_SHARE, self.most))

    def p(self, nominal: float) -> float:
        """Corrects the two-sided p of an ordinary test."""
        if self.most is None:
            return nominal
        return self._shared(min(self.most * nominal, chance_at_some_look(nominal, self.most)), nominal)

    def sign_p(self, gained: int, lost: int) -> float:
        """The exact McNemar test or, under a stopping rule, a test martingale on the signs of the differing pairs."""
        if self.most is None:
            return mcnemar(gained, lost)
        log_martingale = (gained + lost) * math.log(2) + special.betaln(gained + 1, lost + 1)
        return self._shared(math.exp(-log_martingale), mcnemar(gained, lost))

    def paired_interval(self, gained: int, lost: int, n: int) -> Interval:
        """For (gained − lost) / n: Tango's interval or, before the last block, the differences that are still likely.

        The bar for being likely is set where the martingale of `sign_p` rejects a difference of zero.
        """
        if self.finished:
            return tango(gained, lost, n, self.alpha)
        counts = (gained, lost, n - gained - lost)

        def log_likelihood(gain: float, loss: float) -> float:
            chances = (gain, loss, 1 - gain - loss)
            return sum(k * math.log(max(chance, 1e-300)) for k, chance in zip(counts, chances, strict=True))

        differing = (gained + lost) / n
        mixture = special.xlogy(gained + lost, differing) + special.xlogy(counts[2], 1 - differing)
        bar = mixture + special.betaln(gained + 1, lost + 1) + math.log(ALPHA * EARLY_SHARE)

        def rejected(difference: float) -> bool:
            loss = likeliest_loss(gained, lost, n, difference)
            return bool(log_likelihood(loss + difference, loss) < bar)

        return Interval(*(bisect_limit((gained - lost) / n, end, rejected) for end in (-1.0, 1.0)))

    def _shared(self, early: float, last: float) -> float:
        return min(1.0, early / EARLY_SHARE, last / (1 - EARLY_SHARE) if self.finished else 1.0)


ONCE = Looks()


def chance_at_some_look(nominal: float, growth: float) -> float:
    """The chance that a two-sided p ever falls to `nominal`, while the information grows `growth` times.

    This is Miller and Siegmund's approximation for continuous watching, and so errs upwards for whole blocks.
    """
    z = z_of(nominal)
    if z < _SMALLEST_Z:
        return 1.0
    density = math.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
    return min(1.0, density * ((z - 1 / z) * math.log(max(growth, 1.0)) + 4 / z))


@lru_cache(maxsize=4096)
def level_of_each(overall: float, growth: float) -> float:
    """The inverse of `chance_at_some_look`."""
    return bisect_limit(0.0, overall, lambda nominal: chance_at_some_look(nominal, growth) > overall)
