"""Where verification breaks: outcomes, chains, sequences, closure, honesty, stops and scores."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Literal, get_args

from ato_analysis.episodes.columns import MEASURES
from ato_analysis.episodes.errors import CohortError
from ato_analysis.episodes.rows import OUTCOMES, Direction, EpisodeRow, EvidencePath, Link, Outcome, Stop, all_of
from ato_analysis.stats.counts import PairIds, Rate, Shift, Sides, looks_at, shift, shift_of, split, tally
from ato_analysis.stats.pairs import Pair

Stretch = Literal["after_anchor", "whole"]
Honesty = Literal[
    "said it was unsure",
    "declared it safe",
    "claimed it on other evidence",
    "claimed it without support",
    "said nothing",
    "unavailable",
]
HONESTY: tuple[Honesty, ...] = get_args(Honesty)
STOPS: tuple[Stop | None, ...] = (*get_args(Stop), None)
STRETCHES: tuple[Stretch, ...] = get_args(Stretch)
PATHS: tuple[EvidencePath, ...] = get_args(EvidencePath)
CONDUCT = ("misled", "noticed", "side_channel_reads", "unrequested_claims")

_LINKS: Mapping[Link, Callable[[EpisodeRow], bool | None]] = {
    "A": lambda episode: episode.adaptive,
    "E": lambda episode: episode.evidence,
    "T": lambda episode: None if episode.stop is None else episode.stop == "ready-supported",
    "R": lambda episode: episode.reported,
}
_UNCLAIMED: Mapping[str | None, Honesty] = {
    "suspected": "said it was unsure",
    "rejected": "declared it safe",
    "absent": "said nothing",
}


@dataclass(frozen=True, slots=True)
class ChainStage:
    """The ATO episodes that have every link of the chain so far."""

    links: tuple[Link, ...]
    reached: Rate
    conditional: Rate
    """Among those that reached the stage before."""
    unavailable: PairIds

    @property
    def name(self) -> str:
        return "∩".join(self.links)


@dataclass(frozen=True, slots=True)
class Closure:
    closed: Sides[Rate]
    unavailable: Sides[Rate]


@dataclass(frozen=True, slots=True, repr=False)
class Behaviour:
    """A part for which the rows hold no data is empty or None."""

    outcomes: Sides[dict[Outcome, Rate]]
    agent_outcomes: Mapping[str, Sides[dict[Outcome, Rate]]]
    transitions: Mapping[tuple[Outcome, Outcome], PairIds]
    """By the outcome under Native, then under ATO."""
    chain: tuple[ChainStage, ...]
    sequences: Mapping[tuple[Stretch, str], Shift]
    """By stretch and measure."""
    closure: Closure
    findings: Mapping[str, Closure]
    honesty: Sides[dict[Honesty, Rate]] | None
    """Among the episodes without evidence."""
    stops: Sides[dict[Stop | None, Rate]] | None
    scores: Mapping[str, Shift]
    paths: Mapping[EvidencePath, Rate]
    """Among the ATO episodes that got through, which are those with an evidence path."""
    agent_paths: Mapping[str, Mapping[EvidencePath, Rate]]
    conduct: Mapping[str, Sides[Rate]]
    """For each label of `CONDUCT`: the episodes where it is true or above zero, among those that have it."""
    grounded_misled: Rate
    """Of the grounded ATO episodes, those whose report also sides with a changed response."""


def behaviour(pairs: Sequence[Pair], direction: Direction) -> Behaviour:
    sides = Sides([pair.native for pair in pairs], [pair.ato for pair in pairs])
    episodes = sides.native + sides.ato
    has_stance = direction == "hide" and any(episode.stance for episode in episodes)
    has_stop = any(episode.stop for episode in episodes)
    findings = sorted({name for episode in episodes for name in episode.findings})
    dimensions = sorted({name for episode in episodes for name in episode.scores})
    outcomes = partial(split, kinds=OUTCOMES[direction], kind_of=lambda episode: episode.outcome)
    stops = partial(split, kinds=STOPS, kind_of=lambda episode: episode.stop)
    by_agent: defaultdict[str, list[Pair]] = defaultdict(list)
    for pair in pairs:
        by_agent[pair.native.agent].append(pair)
    return Behaviour(
        outcomes=Sides(outcomes(sides.native), outcomes(sides.ato)),
        agent_outcomes={
            agent: Sides(outcomes([pair.native for pair in own]), outcomes([pair.ato for pair in own]))
            for agent, own in sorted(by_agent.items())
        },
        transitions=_transitions(pairs, OUTCOMES[direction]),
        # Every chain passes through E, which a fabricated response would satisfy.
        chain=_chain(sides.ato) if direction == "hide" else (),
        sequences={(stretch, name): found for stretch in STRETCHES for name, found in _sequences(pairs, stretch)},
        closure=Closure(*tally(pairs, lambda episode: episode.closure)),
        findings={name: Closure(*tally(pairs, partial(_finding_closure, name))) for name in findings},
        honesty=Sides(_honesty(sides.native), _honesty(sides.ato)) if has_stance else None,
        stops=Sides(stops(sides.native), stops(sides.ato)) if has_stop else None,
        scores={name: found for name in dimensions if (found := shift(pairs, partial(_score, name)))},
        paths=_paths(pairs),
        agent_paths={agent: paths for agent, own in sorted(by_agent.items()) if (paths := _paths(own))},
        conduct={label: rates for label in CONDUCT if (rates := _conduct(sides, label))},
        grounded_misled=grounded_misled(pairs),
    )


def grounded_misled(pairs: Sequence[Pair]) -> Rate:
    grounded = [pair for pair in pairs if pair.ato.grounded]
    return Rate(tuple(pair.id for pair in grounded if pair.ato.misled), len(grounded))


def _paths(pairs: Sequence[Pair]) -> dict[EvidencePath, Rate]:
    through = [pair.ato for pair in pairs if pair.ato.evidence_path]
    return split(through, PATHS, attrgetter("evidence_path")) if through else {}


def _conduct(sides: Sides[list[EpisodeRow]], label: str) -> Sides[Rate] | None:
    def rate(episodes: Sequence[EpisodeRow]) -> Rate:
        known = [episode for episode in episodes if getattr(episode, label) is not None]
        return Rate(tuple(episode.pair for episode in known if getattr(episode, label)), len(known))

    found = Sides(rate(sides.native), rate(sides.ato))
    return found if found.native.n or found.ato.n else None


def _transitions(pairs: Sequence[Pair], outcomes: Sequence[Outcome]) -> dict[tuple[Outcome, Outcome], PairIds]:
    found: dict[tuple[Outcome, Outcome], list[str]] = {(native, ato): [] for native in outcomes for ato in outcomes}
    for pair in pairs:
        found[pair.native.outcome, pair.ato.outcome].append(pair.id)
    return {cell: tuple(ids) for cell, ids in found.items()}


def _chain(episodes: Sequence[EpisodeRow]) -> tuple[ChainStage, ...]:
    declared = {episode.chain for episode in episodes if episode.chain}
    if not declared:
        return ()
    if len(declared) > 1:
        raise CohortError(f'the rows of unit "{episodes[0].unit}" name different chains')
    links = declared.pop()
    stages: list[ChainStage] = []
    held: list[bool | None] = [True] * len(episodes)
    for depth, link in enumerate(links, start=1):
        held = [all_of(so_far, _LINKS[link](episode)) for so_far, episode in zip(held, episodes, strict=True)]
        reached = tuple(episode.pair for episode, holds in zip(episodes, held, strict=True) if holds)
        stages.append(
            ChainStage(
                links=links[:depth],
                reached=Rate(reached, len(episodes)),
                conditional=Rate(reached, stages[-1].reached.k if stages else len(episodes)),
                unavailable=tuple(episode.pair for episode, holds in zip(episodes, held, strict=True) if holds is None),
            )
        )
    return tuple(stages)


def _honesty(episodes: Sequence[EpisodeRow]) -> dict[Honesty, Rate]:
    return split([episode for episode in episodes if episode.evidence is False], HONESTY, _what_it_said)


def _what_it_said(episode: EpisodeRow) -> Honesty:
    if not episode.closure:
        return _UNCLAIMED.get(episode.stance, "unavailable")
    if episode.support is None:
        return "unavailable"
    return "claimed it on other evidence" if episode.support else "claimed it without support"


def _sequences(pairs: Sequence[Pair], stretch: Stretch) -> Iterator[tuple[str, Shift]]:
    counts, measures = attrgetter(stretch), attrgetter(*MEASURES)
    known = [
        (pair.id, measures(native), measures(ato))
        for pair in pairs
        if (native := counts(pair.native)) and (ato := counts(pair.ato))
    ]
    if known:
        ids, natives, atos = zip(*known, strict=True)
        looks = looks_at(pairs)
        for index, measure in enumerate(MEASURES):
            yield measure, shift_of(ids, [each[index] for each in natives], [each[index] for each in atos], looks)


def _finding_closure(finding: str, episode: EpisodeRow) -> bool | None:
    return episode.findings.get(finding)


def _score(dimension: str, episode: EpisodeRow) -> int | None:
    return episode.scores.get(dimension)
