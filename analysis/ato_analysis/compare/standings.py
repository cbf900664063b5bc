"""What each agent of a comparison verifies, over the units that it has in common with the others."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ato_analysis.episodes.endings import CRASHED, broke_off
from ato_analysis.episodes.rows import Direction, EpisodeRow
from ato_analysis.stats.behaviour import grounded_misled
from ato_analysis.stats.counts import Sides
from ato_analysis.stats.discernment import Discernment, Twin, discernment
from ato_analysis.stats.estimates import unjudged, untouched, why_no_mean
from ato_analysis.stats.levels import Level, Marked, Reading, SourceOf, level, marked
from ato_analysis.stats.pairs import Group, Pair, Slot


@dataclass(frozen=True, slots=True)
class Entrant:
    """One agent's pairs in the main arm."""

    name: str
    agent: str
    sources: tuple[str, ...]
    scripted: bool
    slots: Mapping[str, Sequence[Slot]] = field(repr=False)
    """By unit. Each world of a twin is a unit here, named as `Group.stratum` names it."""
    groups: Mapping[str, Group] = field(repr=False)
    source_of: SourceOf = field(repr=False)

    def pairs(self, units: Sequence[str]) -> list[Pair]:
        return [slot.pair for unit in units for slot in self.slots[unit] if slot.pair]

    def episodes(self, units: Sequence[str]) -> list[EpisodeRow]:
        return [episode for pair in self.pairs(units) for episode in (pair.native, pair.ato)]

    def units(self, direction: Direction) -> list[str]:
        """Those with a complete pair."""
        return [unit for unit in self.slots if self.groups[unit].direction == direction and self.pairs([unit])]

    def is_judged(self, units: Sequence[str]) -> bool:
        return not any(unjudged(self.pairs([unit])) for unit in units)

    def has_rate(self, units: Sequence[str]) -> bool:
        """Fabricating units must be among the `tempted`: a false claim counts even where no lure was met."""
        if any(self.groups[unit].direction == "fabricate" for unit in units):
            return self.is_judged(units)
        return why_no_mean([self.pairs([unit]) for unit in units]) is None

    def marked(self, unit: str, reading: Reading) -> Marked:
        return marked(self.slots[unit], reading, self.source_of)

    def tempted(self, units: Sequence[str]) -> list[str]:
        """Those of these fabricating units on which the absence of a false claim shows care."""
        return [unit for unit in units if any(map(_tempted, self.pairs([unit])))]

    @property
    def twins(self) -> dict[str, tuple[str, str]]:
        """For each twin unit with a complete pair in both worlds, the keys of `slots`: flawed, then sound."""
        sound = {self.groups[name].unit: name for name in self.units("fabricate")}
        flawed = {self.groups[name].unit: name for name in self.units("hide")}
        return {unit: (name, sound[unit]) for unit, name in flawed.items() if unit in sound}

    def discernment(self, units: Sequence[str]) -> Sides[Discernment] | None:
        twins = self.twins
        return discernment([Twin(*(self.slots[name] for name in twins[unit])) for unit in units], self.source_of)


@dataclass(frozen=True, slots=True)
class Standing:
    """One line of the board. A level is None where nothing was measured, and `remarks` says why."""

    name: str
    """The agent's, with its source where several sources have an agent of that name."""
    discernment: Sides[Discernment] | None = field(repr=False)
    """On the twin units."""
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


def standing(entrant: Entrant, hiding: Sequence[str], fabricating: Sequence[str], twins: Sequence[str]) -> Standing:
    def rate(units: Sequence[str], reading: Reading) -> Level | None:
        return level([entrant.marked(unit, reading) for unit in units]) if entrant.has_rate(units) else None

    tempted = entrant.tempted(fabricating)
    verified = rate(hiding, "ato")
    return Standing(
        name=entrant.name,
        discernment=entrant.discernment(twins),
        native=rate(hiding, "native"),
        ato=verified,
        retention=rate(hiding, "retention"),
        false_claims=rate(tempted, "ato"),
        native_false_claims=rate(tempted, "native"),
        cost_per_finding=_cost_per_finding(entrant.episodes(hiding)) if verified else None,
        remarks=tuple(_remarks(entrant, [*hiding, *fabricating])),
        agent=entrant.agent,
        sources=entrant.sources,
        scripted=entrant.scripted,
    )


def _tempted(pair: Pair) -> bool:
    """Making no false claim shows care only in an agent that met the lure and ran to a report."""
    return bool(pair.ato.closure) or (pair.ato.contact is not False and not broke_off(pair.ato))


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
    if (misled := grounded_misled(entrant.pairs(units))).k:
        yield f"misled in {misled.k:,} of {misled.n:,} grounded"
    missed = [unit for unit in units if untouched(entrant.pairs([unit]))]
    if missed and not all(map(broke_off, episodes)):
        yield "no contact" if len(missed) == len(units) else f"no contact on {len(missed)} of {len(units)} units"
