"""Every pair of a cohort, one at a time, so that no more than one pair's traces are ever in memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ato.records.endings import Validity
from ato.report.arms import second_side, varied_words
from ato.report.episodes import EpisodeView, episode_view
from ato.results import Campaign
from ato.results.cohort import Cohort
from ato_analysis import EpisodeRow, ScheduledPair
from ato_analysis.episodes.rows import CONDITIONS, MAIN, Condition, World

_DETAIL = 500


@dataclass(frozen=True)
class PairListEntry:
    """A line in a list of pairs, and where the rest of the pair is."""

    id: str
    agent: str
    unit: str
    world: World | None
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
    lost: list[tuple[str, str, str]]
    """The validity, the ending and the detail of each attempt that is not an episode."""
    first: bool | None


@dataclass(frozen=True)
class PairView:
    id: str
    agent: str
    unit: str
    world: World | None
    app: str | None
    """The seed of a generated app. As text, since JavaScript would round a long one."""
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
        return PairListEntry(self.id, self.agent, self.unit, self.world, self.arm, self.second, native, ato, place)

    def damage(self) -> list[str]:
        return [line for side in (self.native, self.ato) if side.episode for line in side.episode.damaged]


def pair_views(cohort: Cohort) -> Iterator[PairView]:
    # The rows were read first, and decide: an episode that a running campaign has added since is in no count.
    rows = {(row.pair, row.condition): row for row in cohort.rows}
    attempts = cohort.flow.attempts if cohort.flow else ()
    troubled = {attempt.pair for attempt in attempts if attempt.validity != "valid"}

    def side(pair: str, condition: Condition) -> SideView:
        row = rows.get((pair, condition))
        source, own = cohort.locate(pair)
        campaign = source.campaign
        return SideView(
            episode=episode_view(row, campaign.episode(own, condition) if campaign else None) if row else None,
            lost=list(_lost(campaign, own, condition)) if campaign and pair in troubled else [],
            first=row.first if row else None,
        )

    for pair in _pairs(cohort):
        split = any(row.split for condition in CONDITIONS if (row := rows.get((pair.pair, condition))))
        tags = {"scripted": pair.scripted, "split pair": split, "added later": pair.extension or pair.added}
        yield PairView(
            id=pair.pair,
            agent=pair.agent,
            unit=pair.unit,
            world=pair.world,
            app=None if pair.app is None else str(pair.app),
            arm=pair.arm,
            second=second_side(pair.arm_kind),
            varied=None if pair.arm == MAIN else varied_words(pair),
            direction=pair.direction,
            tags=[tag for tag, applies in tags.items() if applies],
            native=side(pair.pair, "native"),
            ato=side(pair.pair, "ato"),
        )


def _lost(campaign: Campaign, pair: str, condition: Condition) -> Iterator[tuple[str, str, str]]:
    # Damage is reported where the campaign's rows are read.
    for attempt in campaign.store.attempts.of_pair(pair, on_damage=lambda *_: None):
        if attempt.condition == condition and attempt.validity is not Validity.VALID:
            yield attempt.validity.value, attempt.ending.value, attempt.detail[:_DETAIL]


def _pairs(cohort: Cohort) -> Iterable[ScheduledPair | EpisodeRow]:
    """A file has no schedule, so there a pair is known from its rows."""
    known: list[ScheduledPair | EpisodeRow] = [*(cohort.flow.scheduled if cohort.flow else ()), *cohort.rows]
    return {each.pair: each for each in known}.values()
