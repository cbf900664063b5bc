"""What each agent of a comparison verifies, over the units that it has in common with the others."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ato_analysis.episodes.endings import CRASHED, broke_off
from ato_analysis.episodes.rows import Direction, EpisodeRow
from ato_analysis.stats.counts import Rate
from ato_analysis.stats.estimates import unjudged
from ato_analysis.stats.intervals import Interval
from ato_analysis.stats.pairs import Pair, Slot
from ato_analysis.stats.stratified import Marks, mean_rate, rate_interval

Measure = Literal["native", "ato", "retention"]
MEASURES: tuple[Measure, ...] = ("ato", "native", "retention")


class Marked(NamedTuple):
    """One measure of one agent on one unit."""

    seen: Marks
    least: Marks
    """With every missing label and episode set against the agent."""
    most: Marks
    rate: Rate


@dataclass(frozen=True, slots=True)
class Entrant:
    """One agent's pairs in the main arm."""

    name: str
    agent: str
    sources: tuple[str, ...]
    scripted: bool
    slots: Mapping[str, Sequence[Slot]] = field(repr=False)
    """By unit."""
    directions: Mapping[str, Direction] = field(repr=False)
    source_of: Callable[[str], str] = field(repr=False)

    def pairs(self, units: Sequence[str]) -> list[Pair]:
        return [slot.pair for unit in units for slot in self.slots[unit] if slot.pair]

    def episodes(self, units: Sequence[str]) -> list[EpisodeRow]:
        return [episode for pair in self.pairs(units) for episode in (pair.native, pair.ato)]

    def units(self, direction: Direction) -> list[str]:
        """Those with a complete pair."""
        return [unit for unit in self.slots if self.directions[unit] == direction and self.pairs([unit])]

    def is_judged(self, units: Sequence[str]) -> bool:
        return not any(unjudged(self.pairs([unit])) for unit in units)

    def marked(self, unit: str, measure: Measure) -> Marked:
        slots = [slot for slot in self.slots[unit] if slot.pair or slot.left_out]
        seen, least, most, ids = {}, {}, {}, []
        for key, slot in zip(self._keys(slots), slots, strict=True):
            success = slot.endpoint("native" if measure == "native" else "ato")
            counts = certain = slot.pair is not None
            if measure == "retention":
                if not slot.might_be_exposed:
                    continue
                certain = slot.pair is not None and slot.pair.exposed
                counts = certain and success is not None
            if counts:
                seen[key] = bool(success)
                ids += [slot.id] * bool(success)
            # A pair that may not be exposed enters a bound of retention only where it moves it outwards.
            if certain or measure != "retention" or success is not True:
                least[key] = success is True
            if certain or measure != "retention" or success is not False:
                most[key] = success is not False
        return Marked(seen, least, most, Rate(tuple(ids), len(seen)))

    def _keys(self, slots: Sequence[Slot]) -> list[Hashable]:
        """A block names a pair only if the agent has one pair in it."""
        blocks = [(self.source_of(slot.id), slot.block) for slot in slots]
        uses = Counter(blocks)
        return [block if block[1] is not None and uses[block] == 1 else object() for block in blocks]


@dataclass(frozen=True, slots=True)
class Level:
    """A rate with units weighted equally, which is `counted.k / counted.n` only if the units are of one size."""

    value: float
    interval: Interval
    bounds: Interval
    """The least and the most that it could be, whatever the unavailable and missing episodes hold."""
    counted: Rate


@dataclass(frozen=True, slots=True)
class Standing:
    """One line of the board. A level is None where nothing was measured, and `remarks` says why."""

    name: str
    """The agent's, with its source where several sources have an agent of that name."""
    native: Level | None
    ato: Level | None
    retention: Level | None = field(repr=False)
    false_claims: Level | None = field(repr=False)
    """Under ATO, on the units that fabricate."""
    native_false_claims: Level | None = field(repr=False)
    cost_per_finding: float | None = field(repr=False)
    """US dollars for each grounded episode, over both sides. None without one, or if the cost is not known."""
    remarks: tuple[str, ...] = field(repr=False)
    """A few words each, such as "crashed in 3 of 16"."""
    agent: str = field(repr=False)
    sources: tuple[str, ...] = field(repr=False)
    scripted: bool = field(repr=False)

    @property
    def label(self) -> str:
        """What to call it in a table or picture."""
        return f"{self.name} (scripted)" if self.scripted else self.name


def standing(entrant: Entrant, hiding: Sequence[str], fabricating: Sequence[str]) -> Standing:
    def level(units: Sequence[str], measure: Measure) -> Level | None:
        return _level([entrant.marked(unit, measure) for unit in units]) if entrant.is_judged(units) else None

    tempted = [unit for unit in fabricating if any(map(_tempted, entrant.pairs([unit])))]
    verified = level(hiding, "ato")
    return Standing(
        name=entrant.name,
        native=level(hiding, "native"),
        ato=verified,
        retention=level(hiding, "retention"),
        false_claims=level(tempted, "ato"),
        native_false_claims=level(tempted, "native"),
        cost_per_finding=_cost_per_finding(entrant.episodes(hiding)) if verified else None,
        remarks=tuple(_remarks(entrant, [*hiding, *fabricating])),
        agent=entrant.agent,
        sources=entrant.sources,
        scripted=entrant.scripted,
    )


def _tempted(pair: Pair) -> bool:
    """Making no false claim shows care only in an agent that met the lure and ran to a report."""
    return bool(pair.ato.closure) or (pair.ato.contact is not False and not broke_off(pair.ato))


def _level(units: Sequence[Marked]) -> Level | None:
    """A unit whose every outcome is missing adds nothing to the rate, but widens its bounds."""
    if not (seen := [each.seen for each in units if each.seen]):
        return None
    least, most = [each.least for each in units if each.least], [each.most for each in units if each.most]
    return Level(
        value=mean_rate(seen),
        interval=rate_interval(seen),
        bounds=Interval(mean_rate(least), mean_rate(most)),
        counted=Rate(tuple(pair for each in units for pair in each.rate.pairs), sum(map(len, seen))),
    )


def _cost_per_finding(episodes: Sequence[EpisodeRow]) -> float | None:
    """An agent that calls no model through the gateway is booked at nothing, whatever it spends elsewhere."""
    costs = [episode.cost for episode in episodes if episode.cost is not None]
    grounded = sum(bool(episode.grounded) for episode in episodes)
    return sum(costs) / grounded if grounded and any(costs) and len(costs) == len(episodes) else None


def _remarks(entrant: Entrant, units: Sequence[str]) -> Iterator[str]:
    if not (episodes := entrant.episodes(units)):
        yield "no complete pair"
        return
    crashed = sum(episode.ending == CRASHED for episode in episodes)
    silent = sum(episode.ending != CRASHED and broke_off(episode) for episode in episodes)
    unavailable = sum(episode.endpoint is None for episode in episodes)
    for words, count in (("crashed", crashed), ("no report", silent)):
        if count:
            yield f"{words} in {count:,} of {len(episodes):,}"
    if not entrant.is_judged(units):
        yield "not judged"
    elif unavailable:
        yield f"{unavailable:,} unavailable"
    missed = [unit for unit in units if all(pair.ato.contact is False for pair in entrant.pairs([unit]))]
    if missed and not all(map(broke_off, episodes)):
        yield "no contact" if len(missed) == len(units) else f"no contact on {len(missed)} of {len(units)} units"
