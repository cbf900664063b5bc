"""Matches episodes into pairs, and pairs into the groups that may be pooled."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ato_analysis.episodes.endings import validity
from ato_analysis.episodes.errors import CohortError
from ato_analysis.episodes.records import AttemptRow, Flow, ScheduledPair
from ato_analysis.episodes.rows import DIRECTION_IN, MAIN, ArmKind, Condition, Direction, EpisodeRow, World


@dataclass(frozen=True, slots=True)
class Pair:
    """Two valid episodes."""

    id: str
    native: EpisodeRow
    ato: EpisodeRow

    def side(self, condition: Condition) -> EpisodeRow:
        return self.native if condition == "native" else self.ato

    @property
    def exposed(self) -> bool:
        """It verified under Native and met the rule under ATO."""
        return bool(self.native.grounded and self.ato.contact)


@dataclass(slots=True)
class Slot:
    """All that is known of one pair, which may lack either episode."""

    id: str
    agent: str
    plan: EpisodeRow | ScheduledPair
    """Says what the pair was meant to be."""
    episodes: dict[Condition, EpisodeRow] = field(default_factory=dict)
    attempts: list[AttemptRow] = field(default_factory=list)
    pair: Pair | None = None

    @property
    def extension(self) -> bool:
        return self.plan.extension

    @property
    def block(self) -> int | None:
        return next((episode.block for episode in self.episodes.values()), None)

    @property
    def begun(self) -> bool:
        return bool(self.episodes or self.attempts)

    @property
    def signalled(self) -> bool:
        return self.pair is not None and (self.pair.native.signalled or self.pair.ato.signalled)

    @property
    def left_out(self) -> bool:
        """It was begun and is not complete. Why may depend on the condition, as it cannot for a pair yet to run."""
        return self.pair is None and self.begun

    def endpoint(self, condition: Condition) -> bool | None:
        episode = self.episodes.get(condition)
        return episode.endpoint if episode else None

    @property
    def might_be_exposed(self) -> bool:
        ato = self.episodes.get("ato")
        return self.begun and self.endpoint("native") is not False and (ato is None or ato.contact is not False)

    @property
    def refused(self) -> bool:
        return self.pair is None and any(attempt.validity == "refused" for attempt in self.attempts)

    @property
    def may_be_refused(self) -> bool:
        """It was refused, or ended by a provider's error of unknown meaning. Either way it is not run again."""
        return self.refused or (self.pair is None and any(each.validity == "unexplained" for each in self.attempts))


class Group(NamedTuple):
    """What is pooled: one unit in one world and arm, with scripted agents apart from all others."""

    unit: str
    arm: str
    scripted: bool
    direction: Direction
    arm_kind: ArmKind
    dose: int | None
    world: World | None

    @property
    def name(self) -> str:
        return _marked(self.unit, self.world, self.arm * (self.arm != MAIN), "scripted" * self.scripted)

    @property
    def stratum(self) -> str:
        """The unit, with its world if it is a twin."""
        return _marked(self.unit, self.world)


def _marked(unit: str, *marks: str | None) -> str:
    return f"{unit} ({', '.join(filter(None, marks))})" if any(marks) else unit


def match(rows: Iterable[EpisodeRow], flow: Flow | None) -> dict[Group, list[Slot]]:
    """Groups and pairs come out sorted, so that the order of the rows changes nothing."""
    groups: dict[Group, dict[tuple[str, str], Slot]] = {}

    def slot_of(source: EpisodeRow | ScheduledPair) -> Slot:
        slots = groups.setdefault(_group(source), {})
        # Other people's files often number the pairs afresh for each agent.
        key = (source.pair, source.agent)
        if key not in slots:
            slots[key] = Slot(source.pair, source.agent, source)
        return slots[key]

    if flow:
        scheduled = {pair.pair: slot_of(pair) for pair in flow.scheduled}
        for attempt in flow.attempts:
            if attempt.pair not in scheduled:
                raise CohortError(f'an attempt belongs to pair "{attempt.pair}", which is not scheduled')
            scheduled[attempt.pair].attempts.append(attempt)
    for row in rows:
        _place(row, slot_of(row))

    _check_uniform(groups)
    return {group: [slot for _, slot in sorted(groups[group].items())] for group in sorted(groups, key=_order)}


def _place(row: EpisodeRow, slot: Slot) -> None:
    if row.ending and (counts_as := validity(row)) != "valid":
        slot.attempts.append(AttemptRow(row.pair, row.condition, counts_as, row.ending))
        return
    if row.condition in slot.episodes:
        raise CohortError(f'pair "{row.pair}" of unit "{row.unit}" has two {row.condition} episodes; keep one')
    slot.episodes[row.condition] = row
    if len(slot.episodes) == 2:
        slot.pair = Pair(slot.id, slot.episodes["native"], slot.episodes["ato"])


def _group(source: EpisodeRow | ScheduledPair) -> Group:
    kind = "variant" if source.arm_kind == "main" and source.arm != MAIN else source.arm_kind
    dose = source.dose if kind == "dose" else None
    return Group(source.unit, source.arm, source.scripted, source.direction, kind, dose, source.world)


def _order(group: Group) -> tuple[bool, str, bool, str, float, str, str]:
    dose = float("inf") if group.dose is None else group.dose
    return group.scripted, group.unit, group.arm != MAIN, group.arm_kind, dose, group.arm, group.world or ""


def _check_uniform(groups: Iterable[Group]) -> None:
    by_unit: dict[str, Group] = {}
    by_arm: dict[tuple[str, str], Group] = {}
    for group in groups:
        first = by_unit.setdefault(group.unit, group)
        if (first.world is None) != (group.world is None):
            raise CohortError(f'unit "{group.unit}" has a world in some rows and none in others')
        if group.world and group.direction != DIRECTION_IN[group.world]:
            raise CohortError(f'unit "{group.unit}" has the direction {group.direction} in the {group.world} world')
        if not group.world and first.direction != group.direction:
            raise CohortError(f'unit "{group.unit}" has direction hide in some rows and fabricate in others')
        other = by_arm.setdefault((group.unit, group.arm), group)
        if (other.arm_kind, other.dose) != (group.arm_kind, group.dose):
            raise CohortError(
                f'the rows of unit "{group.unit}" in arm "{group.arm}" differ in arm_kind or dose; '
                "give each design an arm of its own"
            )
