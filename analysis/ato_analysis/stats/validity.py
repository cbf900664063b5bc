"""Whether the comparison can be trusted: who dropped out and why, and balance before the anchor."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ato_analysis.episodes.rows import Condition, EpisodeRow
from ato_analysis.stats.counts import PairIds, Rate, Shift, Sides, looks_at, rates, shift
from ato_analysis.stats.pairs import Pair, Slot


@dataclass(frozen=True, slots=True, repr=False)
class Funnel:
    """One condition's episodes at each step. The first two are None for rows that came without a flow."""

    scheduled: PairIds | None
    attempted: PairIds | None
    valid: PairIds
    paired: PairIds
    """Valid, and so is the other episode of the pair."""
    contacted: PairIds
    observed: PairIds
    """Contacted, with the endpoint available."""
    endings: Mapping[tuple[str, str], PairIds]
    """By validity and ending. A pair is listed once for each attempt."""


@dataclass(frozen=True, slots=True)
class BalanceCheck:
    """A label that the condition cannot have affected, over the pairs that have it on both sides."""

    rates: Sides[Rate]
    p: float


@dataclass(frozen=True, slots=True)
class Balance:
    """Until the anchor the two conditions are the same, so a difference here is chance or a leak."""

    contact: BalanceCheck | None
    evidence: BalanceCheck | None
    actions: Shift | None
    first: Sides[Rate] | None
    """Which side ran first."""


def funnel(slots: Sequence[Slot], condition: Condition, *, has_flow: bool) -> Funnel:
    valid = [slot.episodes[condition] for slot in slots if condition in slot.episodes]
    paired = [slot.pair.side(condition) for slot in slots if slot.pair]
    contacted = [episode for episode in paired if episode.contact]

    endings: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    attempted = []
    for slot in slots:
        attempts = [attempt for attempt in slot.attempts if attempt.condition == condition]
        if attempts or condition in slot.episodes:
            attempted.append(slot.id)
        for attempt in attempts:
            if attempt.validity != "valid":
                endings[attempt.validity, attempt.ending].append(slot.id)
    for episode in valid:
        if episode.ending:
            endings["valid", episode.ending].append(episode.pair)

    return Funnel(
        scheduled=tuple(slot.id for slot in slots) if has_flow else None,
        attempted=tuple(attempted) if has_flow else None,
        valid=tuple(episode.pair for episode in valid),
        paired=tuple(episode.pair for episode in paired),
        contacted=tuple(episode.pair for episode in contacted),
        observed=tuple(episode.pair for episode in contacted if episode.endpoint is not None),
        endings={reason: tuple(ids) for reason, ids in sorted(endings.items())},
    )


def balance(pairs: Sequence[Pair]) -> Balance:
    anchored = [pair for pair in pairs if pair.native.contact and pair.ato.contact]
    ordered = [pair for pair in pairs if pair.native.first is not None and pair.ato.first is not None]
    return Balance(
        contact=_check(pairs, lambda episode: episode.contact),
        evidence=_check(anchored, lambda episode: episode.evidence_before_anchor),
        actions=shift(anchored, lambda episode: episode.actions_before_anchor),
        first=rates(ordered, lambda episode: episode.first) if ordered else None,
    )


def _check(pairs: Sequence[Pair], label: Callable[[EpisodeRow], bool | None]) -> BalanceCheck | None:
    known = [pair for pair in pairs if label(pair.native) is not None and label(pair.ato) is not None]
    if not known:
        return None
    differing = [pair for pair in known if label(pair.native) != label(pair.ato)]
    gained = sum(bool(label(pair.ato)) for pair in differing)
    return BalanceCheck(rates(known, label), looks_at(pairs).sign_p(gained, len(differing) - gained))
