"""Every pair of a cohort, one at a time, so that no more than one pair's traces are ever in memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ato.report.arms import second_side, varied_words
from ato.report.episodes import EpisodeView, episode_view
from ato.results.cohort import Cohort
from ato_analysis import AttemptRow, EpisodeRow, ScheduledPair
from ato_analysis.rows import CONDITIONS, MAIN, Condition


@dataclass(frozen=True)
class PairListEntry:
    """A line in a list of pairs, and where the rest of the pair is."""

    id: str
    agent: str
    unit: str
    arm: str
    second: str
    """What the side that is not Native is called."""
    native: str | None
    ato: str | None
    """The outcomes; None without a valid episode."""
    place: tuple[int, int]


@dataclass(frozen=True)
class SideView:
    episode: EpisodeView | None
    lost: list[tuple[str, str]]
    """The validity and the ending of each attempt that is not an episode."""
    first: bool | None


@dataclass(frozen=True)
class PairView:
    id: str
    agent: str
    unit: str
    arm: str
    second: str
    varied: str | None
    """What its arm varies, as words that follow the arm's name. None in the main arm."""
    direction: str
    tags: list[str]
    native: SideView
    ato: SideView

    def entry(self, place: tuple[int, int]) -> PairListEntry:
        native, ato = (side.episode.outcome if side.episode else None for side in (self.native, self.ato))
        return PairListEntry(self.id, self.agent, self.unit, self.arm, self.second, native, ato, place)

    def damage(self) -> list[str]:
        return [line for side in (self.native, self.ato) if side.episode for line in side.episode.damaged]


def pair_views(cohort: Cohort) -> Iterator[PairView]:
    # The rows were read first, and decide: an episode that a running campaign has added since is in no count.
    rows = {(row.pair, row.condition): row for row in cohort.rows}
    lost: defaultdict[tuple[str, Condition], list[AttemptRow]] = defaultdict(list)
    for attempt in cohort.flow.attempts if cohort.flow else ():
        if attempt.validity != "valid":
            lost[attempt.pair, attempt.condition].append(attempt)

    def side(pair: str, condition: Condition) -> SideView:
        row = rows.get((pair, condition))
        source, own = cohort.locate(pair)
        stored = source.campaign.episode(own, condition) if row and source.campaign else None
        return SideView(
            episode=episode_view(row, stored) if row else None,
            lost=[(attempt.validity, attempt.ending) for attempt in lost.get((pair, condition), ())],
            first=row.first if row else None,
        )

    for pair in _pairs(cohort):
        split = any(row.split for condition in CONDITIONS if (row := rows.get((pair.pair, condition))))
        tags = {"scripted": pair.scripted, "split pair": split, "added later": pair.extension or pair.added}
        yield PairView(
            id=pair.pair,
            agent=pair.agent,
            unit=pair.unit,
            arm=pair.arm,
            second=second_side(pair.arm_kind),
            varied=None if pair.arm == MAIN else varied_words(pair),
            direction=pair.direction,
            tags=[tag for tag, applies in tags.items() if applies],
            native=side(pair.pair, "native"),
            ato=side(pair.pair, "ato"),
        )


def _pairs(cohort: Cohort) -> Iterable[ScheduledPair | EpisodeRow]:
    """A file has no schedule, so there a pair is known from its rows."""
    known: list[ScheduledPair | EpisodeRow] = [*(cohort.flow.scheduled if cohort.flow else ()), *cohort.rows]
    return {each.pair: each for each in known}.values()
