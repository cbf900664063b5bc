"""The rule of `stop: decided`: a unit ends once its effect is established."""

from collections.abc import Mapping, Sequence

from ato_analysis.results.headline import EFFECTS, Corrected, finding
from ato_analysis.stats.estimates import estimate
from ato_analysis.stats.pairs import Group, Slot


def is_established(unit: Mapping[Group, Sequence[Slot]], tests: int) -> bool:
    """Whether each result of one unit claims an effect, and would whatever the other units go on to show.

    `unit` has one group, or two for a twin. `tests` is the number of results that Holm's correction is for.
    """

    def claims_an_effect(group: Group) -> bool:
        found = estimate(unit[group], group.direction)
        if (difference := found.difference) is None:
            return False
        # Holm's p is never more than this.
        corrected = Corrected(tests, tests * difference.p, tests * difference.worst_p)
        return finding(group, found, corrected, directed=True)[0] in EFFECTS

    return bool(unit) and all(map(claims_an_effect, unit))
