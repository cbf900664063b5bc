"""Decides from counts whether a new run has dropped below its baseline, and whether more pairs could change that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from statistics import fmean
from typing import Literal, NamedTuple

from ato_analysis.episodes.rows import CONDITIONS, Condition
from ato_analysis.results.headline import FEWEST_PAIRS
from ato_analysis.stats.intervals import ALPHA, bisect_limit, z_of
from ato_analysis.stats.looks import ONCE, Looks, level_of_each
from ato_analysis.stats.pairs import Group
from ato_analysis.stats.stratified import Stratum, difference_variance, exact_p, inflated_p, mean_difference

Status = Literal["passed", "failed", "undecided"]
Measure = Literal["verification", "false-claims", "discernment"]
Strata = tuple[Stratum, ...]
"""For each unit and world, the baseline's right answers and then the new run's. No false claim is a right answer."""

COLLAPSE = 0.5
_SLACK = 0.1
_FIRST_PASS = 10
"""The fewest pairs after which a check can pass early."""
_POWER = 0.8


class Check(NamedTuple):
    """One way in which an agent can get worse."""

    measure: Measure
    side: Condition
    units: tuple[str, ...]
    """As `Group.stratum` names them."""
    alone: bool
    """It is one unit's own, and looks for a collapse that the other units would hide."""
    tests: int
    """By how much its p is multiplied, so that all checks together raise a false alarm at most 5% of the time."""

    @property
    def scale(self) -> int:
        """Discernment is twice the mean of the two worlds' rates of right answers, less one."""
        return 2 if self.measure == "discernment" else 1


def checks(units: Sequence[Group], agents: int = 1) -> list[Check]:
    """Those of one agent out of `agents`. Half the error rate goes to the checks over all units."""
    twins = {each.unit for each in units if each.world == "flawed"} & {u.unit for u in units if u.world == "sound"}
    measured: dict[Measure, tuple[str, ...]] = {
        "discernment": tuple(each.stratum for each in units if each.unit in twins),
        "verification": tuple(each.stratum for each in units if each.direction == "hide"),
        "false-claims": tuple(each.stratum for each in units if each.direction == "fabricate"),
    }
    pooled = [(measure, names) for measure, names in measured.items() if names]
    own = [(measure, (name,)) for measure, names in pooled if measure != "discernment" and names[1:] for name in names]
    shares = agents * len(CONDITIONS) * (2 if own else 1)
    return [
        Check(measure, side, names, family is own, shares * len(family))
        for family in (pooled, own)
        for measure, names in family
        for side in CONDITIONS
    ]


@dataclass(frozen=True)
class Drop:
    """One check of one agent. A drop is positive where the new run is worse."""

    check: Check
    allowed: float
    seen: Strata
    largest: Strata
    """With every missing label and episode set against the new run."""
    smallest: Strata
    looks: Looks = ONCE
    inflation: float = 1.0
    """The design effect of units that share an app."""

    @property
    def known(self) -> Strata:
        """The complete pairs or, where no result on this side is missing, also the episodes that lack a partner."""
        return self.largest if self.largest == self.smallest else self.seen

    def size(self, strata: Strata) -> float:
        # Rounded, since 0.8 − 0.7 is more than 0.1 in binary.
        return round(self.check.scale * mean_difference(strata), 9)

    def p(self, strata: Strata) -> float:
        """One-sided, and corrected for the other checks and for a stopping rule."""
        if self.size(strata) <= 0:
            return 1.0
        return min(1.0, self.check.tests * _one_sided(self.looks.p(self._nominal(strata))))

    @cached_property
    def status(self) -> Status:
        if self.size(self.smallest) > self.allowed and self.p(self.smallest) < ALPHA:
            return "failed"
        return "undecided" if self.exceeds(self.largest) or self.too_few else "passed"

    def exceeds(self, strata: Strata) -> bool:
        """Among many units some will drop by chance, so a unit alone must lose half of what it had, and markedly."""
        if (size := self.size(strata)) <= self.allowed or not self.check.alone:
            return size > self.allowed
        halved = 2 * size >= strata[0].first_k / strata[0].first_n - 1e-9
        return halved and (size >= COLLAPSE or self._nominal(strata) / 2 < ALPHA)

    @property
    def too_few(self) -> bool:
        """On some unit the new run has fewer pairs than the baseline, and than any result needs."""
        return any(each.second_n < min(each.first_n, FEWEST_PAIRS) for each in self.seen)

    @property
    def could_miss(self) -> float:
        """The one-sided 95% upper limit of the true drop."""
        return self.check.scale * bisect_limit(mean_difference(self.largest), 1.0, self._rules_out)

    @property
    def passes_early(self) -> bool:
        """It passes, and could not have missed twice the allowed drop, nor 10 points more than that drop."""
        if self.status != "passed" or self.check.alone:
            return self.status == "passed"
        enough = sum(each.second_n for each in self.seen) >= _FIRST_PASS
        return enough and self._rules_out(min(2 * self.allowed, self.allowed + _SLACK, 1.0) / self.check.scale)

    @property
    def pairs_needed(self) -> int | None:
        """Of each unit, in both runs: as many as would establish the drop that is seen four times in five."""
        if (size := mean_difference(self.known)) <= 0:
            return None
        rates = [(each.first_k / each.first_n + each.second_k / each.second_n) / 2 for each in self.known]
        variance = self.inflation * fmean(2 * rate * (1 - rate) for rate in rates) / len(rates)
        z = z_of(2 * ALPHA / self.check.tests) + z_of(2 * (1 - _POWER))
        # The second term makes up for the exact test's steps.
        needed = z**2 * variance / size**2 + 2 / (size * len(rates))
        return max(math.ceil(needed), *(min(each.first_n, each.second_n) + 1 for each in self.known))

    def _nominal(self, strata: Strata) -> float:
        return inflated_p(_exact_p(strata), self.inflation)

    def _rules_out(self, true: float) -> bool:
        alpha = 2 * ALPHA
        if self.looks.most:
            baseline, most = sum(each.first_n for each in self.seen), self.looks.most * len(self.seen)
            alpha = level_of_each(alpha, (1 / _FIRST_PASS + 1 / baseline) / (1 / most + 1 / baseline))
        gap = true - mean_difference(self.largest)
        return gap > 0 and gap**2 > z_of(alpha) ** 2 * self.inflation * difference_variance(self.largest, true)


def _one_sided(two_sided: float) -> float:
    return two_sided / 2 if two_sided < 1 else 1.0


@lru_cache(maxsize=1 << 16)
def _exact_p(strata: Strata) -> float:
    return exact_p(strata, first_ahead=True)


def is_decided(drops: Sequence[Drop]) -> bool:
    """Whether a run may stop here: some check has failed, or all pass early."""
    return any(each.status == "failed" for each in drops) or (bool(drops) and all(each.passes_early for each in drops))
