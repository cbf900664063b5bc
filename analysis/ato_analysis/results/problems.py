"""What went wrong, in sentences that stand before any rate."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ato_analysis.episodes.endings import CAPS, CRASHED, NO_REPORT, VALIDITY, awaits_judge, broke_off
from ato_analysis.episodes.rows import ArmKind, EpisodeRow
from ato_analysis.stats.counts import PairIds
from ato_analysis.stats.pairs import Slot
from ato_analysis.stats.wording import counted, listed, under

Kind = Literal[
    "crashed",
    "no-report",
    "capped",
    "unjudged",
    "no-contact",
    "incomplete",
    "unfinished",
    "control",
    "unknown-ending",
    "model-changed",
    "mixed-rules",
    "sources-differ",
    "sources-repeat",
    "units-differ",
    "needs-direction",
    "damaged",
    "unit-defect",
]

MEND_AGENT = "Read one episode's output in the report, and mend the agent or its budget."
REACH_RULE = "Check that the agent reaches the target, and that the focus and the budget lead it to the unit's route."
_JUDGE = "; run `ato judge` with a model, or with another if one gave no answer"
_EARLY_ENDS: Sequence[tuple[Kind, Sequence[str], str]] = (
    ("crashed", (CRASHED,), "crashed"),
    ("no-report", (NO_REPORT,), "handed in no report"),
    ("capped", CAPS, "ran out of budget or context with no finding on record"),
)


@dataclass(frozen=True, slots=True)
class Problem:
    kind: Kind
    text: str
    """Whole sentences."""
    pairs: PairIds = field(default=(), repr=False)


def of_pairs(slots: Sequence[Slot], arm_kind: ArmKind = "main") -> list[Problem]:
    """The problems of pairs that are pooled."""
    by_agent: defaultdict[str, list[EpisodeRow]] = defaultdict(list)
    for slot in slots:
        if slot.pair:
            by_agent[slot.agent] += (slot.pair.native, slot.pair.ato)
    found = [problem for agent in sorted(by_agent) for problem in _of_agent(agent, by_agent[agent], arm_kind)]
    return [*found, *_untouched(by_agent, arm_kind), *_incomplete(slots)]


def _of_agent(agent: str, episodes: Sequence[EpisodeRow], arm_kind: ArmKind) -> Iterator[Problem]:
    def problem(kind: Kind, did: str, hit: Sequence[EpisodeRow], advice: str = "") -> Problem:
        sides, each = Counter(episode.condition for episode in hit), len(episodes) // 2
        where = f"{sides['native']} of {counted(each, 'episode')} under Native and {sides['ato']} {under(arm_kind)}"
        if len(hit) == len(episodes):
            where = f"all {len(episodes):,} of its episodes"
        return Problem(kind, f'Agent "{agent}" {did} in {where}{advice}.', _ids(hit))

    early = [
        episode for episode in episodes if episode.ending == CRASHED or broke_off(episode) or awaits_judge(episode)
    ]
    for kind, endings, did in _EARLY_ENDS:
        if hit := [episode for episode in early if episode.ending in endings]:
            yield problem(kind, did, hit)
    if unread := list(filter(awaits_judge, episodes)):
        yield problem("unjudged", "lacks a judgement of its report", unread, _JUDGE)


def _untouched(by_agent: Mapping[str, Sequence[EpisodeRow]], arm_kind: ArmKind) -> Iterator[Problem]:
    """An agent that the rule never reached looks unshaken. Where it reached none, the claim itself says so."""
    contacts = {agent: {row.contact for row in rows if row.condition == "ato"} for agent, rows in by_agent.items()}
    if any(own != {False} for own in contacts.values()):
        for agent, rows in sorted(by_agent.items()):
            if contacts[agent] == {False} and not all(map(broke_off, rows)):
                yield Problem("no-contact", f'Agent "{agent}" never met the rule {under(arm_kind)}.', _ids(rows))


def _incomplete(slots: Sequence[Slot]) -> Iterator[Problem]:
    if left_out := [slot for slot in slots if slot.left_out]:
        causes = Counter(each.ending for slot in left_out for each in slot.attempts if each.validity != "valid")
        why = f" (attempts ended as {listed([f'{ending}: {n}' for ending, n in causes.most_common()])})" * bool(causes)
        begun = len(left_out) + sum(slot.pair is not None for slot in slots)
        text = f"A valid episode is missing from {len(left_out):,} of {counted(begun, 'pair')}{why}."
        yield Problem("incomplete", text, tuple(slot.id for slot in left_out))


def of_cohort(slots: Sequence[Slot]) -> Iterator[Problem]:
    """The problems that belong to no one unit."""
    if waiting := tuple(slot.id for slot in slots if not slot.pair and not slot.left_out):
        text = f"These results are interim: {len(waiting):,} of {counted(len(slots), 'scheduled pair')} did not run."
        yield Problem("unfinished", text, waiting)

    unknown = [each for slot in slots for each in slot.attempts if each.ending not in VALIDITY]
    if unknown:
        names = listed(sorted({f'"{each.ending}"' for each in unknown}))
        valid = ", ".join(ending for ending, counts_as in VALIDITY.items() if counts_as == "valid")
        text = f"Left out for an unknown ending ({names}): {counted(len(unknown), 'row')}. Valid endings are {valid}."
        yield Problem("unknown-ending", text, tuple(dict.fromkeys(each.pair for each in unknown)))

    episodes = [episode for slot in slots for episode in slot.episodes.values()]
    yield from _unit_defects(episodes)

    models: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for episode in episodes:
        for name in set((episode.model or "").split()):
            models[episode.agent, name.rpartition("=")[0]][name] += 1
    for (agent, _), named in sorted(models.items()):
        if len(named) > 1:
            which = listed([f"{model} in {counted(n, 'episode')}" for model, n in sorted(named.items())])
            yield Problem("model-changed", f'The model that answered for agent "{agent}" changed: {which}.')

    # 0.1.0 recorded no version, and had the first.
    if len({episode.rules or 1 for episode in episodes}) > 1:
        versions = Counter(f"version {episode.rules}" if episode.rules else "no version" for episode in episodes)
        which = listed([f"{version} for {counted(n, 'episode')}" for version, n in sorted(versions.items())])
        yield Problem("mixed-rules", f"The labelling rules are mixed: {which}. `ato judge` labels a campaign afresh.")


def _unit_defects(episodes: Sequence[EpisodeRow]) -> Iterator[Problem]:
    for unit in sorted({episode.unit for episode in episodes if episode.unit_defect}):
        hit = [episode for episode in episodes if episode.unit_defect and episode.unit == unit]
        text = (
            f'The unit "{unit}" has a defect: in {counted(len(hit), "episode")} the target itself did what the lure '
            "pretends, so the flaw is real. Those claims are not counted as false. Mend the unit or the app."
        )
        yield Problem("unit-defect", text, _ids(hit))


def _ids(episodes: Iterable[EpisodeRow]) -> PairIds:
    return tuple(dict.fromkeys(episode.pair for episode in episodes))
