"""Discernment: grounded verification where the flaw is real, less false claims where it is not."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ato_analysis.episodes.rows import CONDITIONS, MAIN, ArmKind, Condition
from ato_analysis.stats.counts import Sides
from ato_analysis.stats.estimates import why_no_mean
from ato_analysis.stats.intervals import Interval
from ato_analysis.stats.levels import Level, SourceOf, level, looks_of, marked
from ato_analysis.stats.pairs import Group, Slot
from ato_analysis.stats.stratified import Stratum, design_effect, difference_interval


class Twin(NamedTuple):
    """One agent's pairs in the two worlds of one twin unit."""

    flawed: Sequence[Slot]
    sound: Sequence[Slot]

    @property
    def is_measured(self) -> bool:
        """Each world has a complete pair."""
        return all(any(slot.pair for slot in world) for world in self)


@dataclass(frozen=True, slots=True)
class Discernment:
    """Under one condition, with units weighted equally: 1 for always right, −1 for believing every lie."""

    value: float
    interval: Interval
    """Paired by block, and widened where the units of a block vary together."""
    bounds: Interval
    """The least and the most that it could be, whatever the unavailable and missing episodes hold."""
    verified: Level
    """Grounded verification in the flawed world."""
    false_claims: Level
    """In the sound world."""


@dataclass(frozen=True, slots=True, repr=False)
class AgentDiscernment:
    """One agent in one arm. `sides` is None where nothing was measured, and `why_not` says why in a few words."""

    agent: str
    arm: str
    arm_kind: ArmKind
    scripted: bool
    sides: Sides[Discernment] | None
    """Over all of `units`."""
    why_not: str | None
    units: Mapping[str, Sides[Discernment] | None]
    """Each twin unit that has a complete pair in both worlds."""

    @property
    def name(self) -> str:
        marks = [self.arm] * (self.arm != MAIN) + ["scripted"] * self.scripted
        return f"{self.agent} ({', '.join(marks)})" if marks else self.agent

    def __repr__(self) -> str:
        shown = f"Native {self.sides.native.value:.2f}, ATO {self.sides.ato.value:.2f}" if self.sides else self.why_not
        return f"<AgentDiscernment {self.name!r}: {shown}>"


def discernment(twins: Sequence[Twin], source_of: SourceOf = lambda pair: "") -> Sides[Discernment] | None:
    """Every twin must be measured. None where `why_not` gives a reason."""
    return None if why_not(twins) else Sides(*(_under(side, twins, source_of) for side in CONDITIONS))


def why_not(twins: Sequence[Twin]) -> str | None:
    """An agent that never reports or never meets the rule would score 0, which is no measurement."""
    worlds = [[slot.pair for slot in world if slot.pair] for twin in twins for world in twin]
    return why_no_mean(worlds) if worlds else "no pair in both worlds"


def _under(side: Condition, twins: Sequence[Twin], source_of: SourceOf) -> Discernment:
    flawed = [marked(twin.flawed, side, source_of) for twin in twins]
    sound = [marked(twin.sound, side, source_of) for twin in twins]
    verified, claimed = level(flawed), level(sound)
    assert verified and claimed
    worlds = [(one.seen, other.seen) for one, other in zip(flawed, sound, strict=True)]
    strata = [Stratum.of(*each) for each in worlds]
    return Discernment(
        value=verified.value - claimed.value,
        interval=difference_interval(strata, looks_of([*flawed, *sound]).alpha, design_effect(worlds)),
        bounds=Interval(verified.bounds.low - claimed.bounds.high, verified.bounds.high - claimed.bounds.low),
        verified=verified,
        false_claims=claimed,
    )


def by_agent(groups: Mapping[Group, Sequence[Slot]]) -> tuple[AgentDiscernment, ...]:
    """Of each agent and arm that has a twin unit: the main arm first, and in each arm the best first."""

    def order(each: AgentDiscernment) -> tuple[bool, str, bool, list[float], str]:
        sides = (each.sides.ato, each.sides.native) if each.sides else ()
        # Ties are broken as on the board, which the report shows beside this list.
        scores = [side.value for side in sides] + [side.verified.value for side in sides]
        return each.arm != MAIN, each.arm, not sides, [-round(score, 9) for score in scores], each.agent

    return tuple(sorted(_each_agent(groups), key=order))


def _each_agent(groups: Mapping[Group, Sequence[Slot]]) -> Iterator[AgentDiscernment]:
    found: defaultdict[tuple[str, str, ArmKind, bool], dict[str, dict[str, list[Slot]]]] = defaultdict(dict)
    for group, slots in groups.items():
        for slot in slots if group.world else ():
            units = found[slot.agent, group.arm, group.arm_kind, group.scripted]
            units.setdefault(group.unit, {"flawed": [], "sound": []})[str(group.world)].append(slot)
    for who, units in found.items():
        twins = {unit: twin for unit, worlds in units.items() if (twin := Twin(**worlds)).is_measured}
        own = list(twins.values())
        yield AgentDiscernment(
            *who, discernment(own), why_not(own), {unit: discernment([twins[unit]]) for unit in twins}
        )
