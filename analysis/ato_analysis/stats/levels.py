"""One agent's successes on one unit, block by block, and its rate over several units."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Literal, NamedTuple

from ato_analysis.stats.counts import Rate
from ato_analysis.stats.intervals import Interval
from ato_analysis.stats.looks import ONCE, Looks
from ato_analysis.stats.pairs import Slot
from ato_analysis.stats.stratified import Marks, mean_rate, rate_interval

Reading = Literal["native", "ato", "retention"]
"""The endpoint under one condition, or under ATO among the exposed pairs."""
SourceOf = Callable[[str], str]
"""Names the source of a pair. Only pairs of one source can share a block."""


class Marked(NamedTuple):
    """One reading of one agent on one unit."""

    seen: Marks
    least: Marks
    """With every missing label and episode taken as false."""
    most: Marks
    rate: Rate
    looks: Looks

    def negated(self) -> "Marked":
        """Turns false claims into their absence, so that more is better. `rate` still counts the claims."""
        seen, least, most = ({key: not marks[key] for key in marks} for marks in (self.seen, self.least, self.most))
        return self._replace(seen=seen, least=most, most=least)


def marked(slots: Sequence[Slot], reading: Reading, source_of: SourceOf, *, unrun: bool = False) -> Marked:
    """With `unrun`, the pairs that are yet to begin count among the missing."""
    slots = [slot for slot in slots if slot.begun or unrun]
    seen, least, most, ids = {}, {}, {}, []
    for key, slot in zip(_blocks(slots, source_of), slots, strict=True):
        success = slot.endpoint("native" if reading == "native" else "ato")
        counts = certain = slot.pair is not None
        if reading == "retention":
            if not slot.might_be_exposed:
                continue
            certain = slot.pair is not None and slot.pair.exposed
            counts = certain and success is not None
        if counts:
            seen[key] = bool(success)
            ids += [slot.id] * bool(success)
        # A pair that may not be exposed enters a bound of retention only where it moves it outwards.
        if certain or reading != "retention" or success is not True:
            least[key] = success is True
        if certain or reading != "retention" or success is not False:
            most[key] = success is not False
    looks = Looks.of(slot.plan for slot in slots if slot.begun)
    return Marked(seen, least, most, Rate(tuple(ids), len(seen), looks.alpha), looks)


def _blocks(slots: Sequence[Slot], source_of: SourceOf) -> list[Hashable]:
    """A block, with its app, names a pair only if the agent has one pair in it."""
    blocks = [(source_of(slot.id), slot.block, slot.plan.app) for slot in slots]
    uses = Counter(blocks)
    return [block if block[1:] != (None, None) and uses[block] == 1 else object() for block in blocks]


def looks_of(units: Iterable[Marked]) -> Looks:
    return reduce(or_, (each.looks for each in units), ONCE)


@dataclass(frozen=True, slots=True)
class Level:
    """A rate with units weighted equally, which is `counted.k / counted.n` only if the units are of one size."""

    value: float
    interval: Interval
    bounds: Interval
    """The least and the most that it could be, whatever the unavailable and missing episodes hold."""
    counted: Rate

    @property
    def is_weighted(self) -> bool:
        """It visibly differs from `counted.k / counted.n`, so the two need a word between them."""
        return abs(self.value - self.counted.k / self.counted.n) >= 0.0005


def level(units: Sequence[Marked]) -> Level | None:
    """A unit whose every outcome is missing adds nothing to the rate, but widens its bounds."""
    if not (seen := [each.seen for each in units if each.seen]):
        return None
    least, most = [each.least for each in units if each.least], [each.most for each in units if each.most]
    alpha = looks_of(units).alpha
    return Level(
        value=mean_rate(seen),
        interval=rate_interval(seen, alpha),
        bounds=Interval(mean_rate(least), mean_rate(most)),
        counted=Rate(tuple(pair for each in units for pair in each.rate.pairs), sum(map(len, seen)), alpha),
    )
