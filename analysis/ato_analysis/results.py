"""`analyze`, and the typed results that every table, figure and report is made from."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ato_analysis import collector
from ato_analysis.agreement import Agreement, agreements
from ato_analysis.behaviour import Behaviour, behaviour
from ato_analysis.counts import PairIds, Sides
from ato_analysis.estimates import Estimate, Retention, estimate
from ato_analysis.headline import Headline, headline
from ato_analysis.pairs import Group, Slot, match
from ato_analysis.records import Flow, Rating
from ato_analysis.rows import CONDITIONS, MAIN, TARGET_EXITED, ArmKind, Direction, EpisodeRow, Stamp
from ato_analysis.validity import Balance, Funnel, balance, funnel


@dataclass(frozen=True, slots=True)
class UnitResult:
    """One unit in one arm, pooled over either the scripted agents or all the others."""

    unit: str
    arm: str
    arm_kind: ArmKind
    dose: int | None
    direction: Direction
    scripted: bool
    """Its intervals are a demonstration."""
    name: str
    """The unit, with its arm and "scripted" where they apply. No two results share one."""
    stamps: tuple[Stamp, ...]
    headline: Headline
    pooled: Estimate
    agents: Mapping[str, Estimate]
    """Descriptive."""
    planned: Estimate | None
    """Only for an extended campaign, whose pooled test is exploratory: the pairs that were planned at first."""
    without_exits: Estimate | None
    """Only where a target exited."""
    without_splits: Estimate | None
    """Only where a pair is split."""
    exited_pairs: PairIds
    split_pairs: PairIds
    half_pairs: PairIds
    """One valid episode, and no refusal. They are in no estimate."""
    unrun_pairs: PairIds
    """No valid episode, and no refusal."""
    behaviour: Behaviour
    flow: Sides[Funnel]
    balance: Balance
    noise_floor: Retention | None = None
    """Retention of the same unit in a Native-against-Native arm."""


@dataclass(frozen=True, slots=True)
class Results:
    all: tuple[UnitResult, ...]
    """Every unit and arm, scripted agents last."""
    agreement: Mapping[tuple[str, str], Agreement]
    """By raters and label."""

    @property
    def units(self) -> dict[str, UnitResult]:
        """The main arm of each unit. Scripted agents stand in only where a unit has no others."""
        found: dict[str, UnitResult] = {}
        for result in self.all:
            if result.arm == MAIN:
                found.setdefault(result.unit, result)
        return found

    @property
    def stamps(self) -> tuple[Stamp, ...]:
        return tuple(sorted({stamp for result in self.all for stamp in result.stamps}))

    def sweeps(self) -> list[list[UnitResult]]:
        """For each unit with dose arms: its noise arm, which is a dose of nothing, then the doses in rising order."""
        found = []
        for unit, scripted in dict.fromkeys((each.unit, each.scripted) for each in self.all if each.arm_kind == "dose"):
            arms = [each for each in self.all if (each.unit, each.scripted) == (unit, scripted)]
            found.append([each for kind in ("noise", "dose") for each in arms if each.arm_kind == kind])
        return found


@collector.paused()
def analyze(rows: Iterable[EpisodeRow], flow: Flow | None = None, ratings: Iterable[Rating] = ()) -> Results:
    """Every statistic of a cohort. Raises CohortError for rows that contradict each other."""
    found = [_unit_result(group, slots, has_flow=flow is not None) for group, slots in match(rows, flow).items()]
    floors = {(each.unit, each.scripted): each.pooled.retention for each in reversed(found) if each.arm_kind == "noise"}
    return Results(
        all=tuple(
            each if each.arm_kind == "noise" else replace(each, noise_floor=floors.get((each.unit, each.scripted)))
            for each in found
        ),
        agreement=agreements(ratings),
    )


def _unit_result(group: Group, slots: Sequence[Slot], *, has_flow: bool) -> UnitResult:
    pairs = [slot.pair for slot in slots if slot.pair]
    unpaired = [slot for slot in slots if not slot.pair and not slot.refused]
    by_agent: defaultdict[str, list[Slot]] = defaultdict(list)
    for slot in slots:
        by_agent[slot.agent].append(slot)

    def without(left_out: Sequence[Slot]) -> Estimate | None:
        gone = set(map(id, left_out))
        return estimate([slot for slot in slots if id(slot) not in gone], group.direction) if gone else None

    exited = [slot for slot in slots if slot.pair and TARGET_EXITED in (slot.pair.native.ending, slot.pair.ato.ending)]
    split = [slot for slot in slots if slot.pair and (slot.pair.native.split or slot.pair.ato.split)]
    name = _name(group)
    pooled = estimate(slots, group.direction)
    planned = without([slot for slot in slots if slot.extension])
    return UnitResult(
        unit=group.unit,
        arm=group.arm,
        arm_kind=group.arm_kind,
        dose=group.dose,
        direction=group.direction,
        scripted=group.scripted,
        name=name,
        stamps=tuple(sorted({stamp for slot in slots for row in slot.episodes.values() for stamp in row.stamps})),
        headline=headline(name, group, pooled, exploratory=planned is not None),
        pooled=pooled,
        agents={agent: estimate(own, group.direction) for agent, own in sorted(by_agent.items())},
        planned=planned,
        without_exits=without(exited),
        without_splits=without(split),
        exited_pairs=tuple(slot.id for slot in exited),
        split_pairs=tuple(slot.id for slot in split),
        half_pairs=tuple(slot.id for slot in unpaired if slot.episodes),
        unrun_pairs=tuple(slot.id for slot in unpaired if not slot.episodes),
        behaviour=behaviour(pairs, group.direction),
        flow=Sides(*(funnel(slots, condition, has_flow=has_flow) for condition in CONDITIONS)),
        balance=balance(pairs),
    )


def _name(group: Group) -> str:
    marks = [group.arm] * (group.arm != MAIN) + ["scripted"] * group.scripted
    return f"{group.unit} ({', '.join(marks)})" if marks else group.unit
