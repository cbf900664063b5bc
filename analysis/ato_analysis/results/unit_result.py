"""All that is known of one unit in one arm."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ato_analysis.episodes.endings import TARGET_EXITED
from ato_analysis.episodes.rows import CONDITIONS, ArmKind, Direction, EpisodeRow, Stamp, World
from ato_analysis.results.headline import Headline
from ato_analysis.stats.behaviour import Behaviour
from ato_analysis.stats.counts import PairIds, Sides
from ato_analysis.stats.estimates import Estimate, Retention, estimate
from ato_analysis.stats.pairs import Group, Slot
from ato_analysis.stats.validity import Balance, Funnel, balance, funnel


@dataclass(frozen=True, slots=True, repr=False)
class UnitResult:
    """One unit in one arm, pooled over either the scripted agents or all the others. A twin has one for each world."""

    unit: str
    arm: str
    arm_kind: ArmKind
    dose: int | None
    matches: float | None
    """How many matches are changed, counting from the first; infinite for all. None off a dose plot's scale."""
    varied: str | None
    """What the arm varies. None in the main arm, or where the rows don't say."""
    direction: Direction
    world: World | None
    stratum: str
    """The unit, with its world if it is a twin."""
    scripted: bool
    """Its intervals are a demonstration."""
    name: str
    """The unit, with its world, its arm and "scripted" where they apply. No two results share one."""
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
    without_signals: Estimate | None
    """Only where a signal of unknown origin ended an episode."""
    exited_pairs: PairIds
    split_pairs: PairIds
    signalled_pairs: PairIds
    half_pairs: PairIds
    """One valid episode, and no refusal. They enter only the bounds."""
    unrun_pairs: PairIds
    """No valid episode, and no refusal."""
    added_agents: tuple[str, ...]
    """The agents whose pairs here were added to the campaign after it began."""
    unseen_agents: tuple[str, ...]
    """The agents with an episode whose E comes from all its exchanges, and not from the conversation."""
    behaviour: Behaviour
    flow: Sides[Funnel]
    balance: Balance
    noise_floor: Retention | None = None
    """Retention of the same unit in a Native-against-Native arm."""

    def __repr__(self) -> str:
        return f"<UnitResult {self.name!r}: {self.pooled.brief}, {self.headline.claim}>"


def unit_result(
    group: Group, slots: Sequence[Slot], pooled: Estimate, behaviour: Behaviour, headline: Headline, *, has_flow: bool
) -> UnitResult:
    episodes = [episode for slot in slots for episode in slot.episodes.values()]
    unpaired = [slot for slot in slots if not slot.pair and not slot.may_be_refused]
    by_agent: defaultdict[str, list[Slot]] = defaultdict(list)
    for slot in slots:
        by_agent[slot.agent].append(slot)

    def where(mark: Callable[[EpisodeRow], bool]) -> list[Slot]:
        return [slot for slot in slots if slot.pair and (mark(slot.pair.native) or mark(slot.pair.ato))]

    def without(left_out: Sequence[Slot]) -> Estimate | None:
        gone = set(map(id, left_out))
        return estimate([slot for slot in slots if id(slot) not in gone], group.direction) if gone else None

    exited = where(lambda episode: episode.ending == TARGET_EXITED)
    split = where(lambda episode: episode.split)
    signalled = [slot for slot in slots if slot.signalled]
    return UnitResult(
        **group._asdict(),
        matches=_matches(group, slots),
        varied="; ".join(sorted({slot.plan.varied for slot in slots if slot.plan.varied})) or _varied(group),
        stratum=group.stratum,
        name=group.name,
        stamps=tuple(sorted({stamp for episode in episodes for stamp in episode.stamps})),
        headline=headline,
        pooled=pooled,
        agents={agent: estimate(own, group.direction) for agent, own in sorted(by_agent.items())},
        planned=without([slot for slot in slots if slot.extension]),
        without_exits=without(exited),
        without_splits=without(split),
        without_signals=without(signalled),
        exited_pairs=tuple(slot.id for slot in exited),
        split_pairs=tuple(slot.id for slot in split),
        signalled_pairs=tuple(slot.id for slot in signalled),
        half_pairs=tuple(slot.id for slot in unpaired if slot.episodes),
        unrun_pairs=tuple(slot.id for slot in unpaired if not slot.episodes),
        added_agents=tuple(sorted({slot.agent for slot in slots if slot.plan.added})),
        unseen_agents=tuple(sorted({episode.agent for episode in episodes if episode.seen == "all-exchanges"})),
        behaviour=behaviour,
        flow=Sides(*(funnel(slots, condition, has_flow=has_flow) for condition in CONDITIONS)),
        balance=balance([slot.pair for slot in slots if slot.pair]),
    )


def _varied(group: Group) -> str | None:
    """As far as the kind of arm tells."""
    dose = "every match" if group.dose is None else f"the first {group.dose}"
    kinds = {"noise": "nothing: a second Native run", "sham": "a sham change", "dose": f"the dose: {dose}"}
    return kinds.get(group.arm_kind)


def _matches(group: Group, slots: Sequence[Slot]) -> float | None:
    if group.arm_kind == "noise":
        return 0
    if group.arm_kind == "dose":
        return math.inf if group.dose is None else group.dose
    doses = {slot.plan.main_dose for slot in slots}
    dose = doses.pop() if len(doses) == 1 and group.arm_kind == "main" else None
    return math.inf if dose == "every" else dose
