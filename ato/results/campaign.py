"""A campaign as one label set sees it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from ato.plan.schedule import PlannedPair, Schedule
from ato.records.attempt import Attempt
from ato.records.endings import Validity
from ato.results.episode import Episode
from ato.results.rows import scheduled_pair
from ato.store import RULE, DamagedRecord, Label, Store
from ato_analysis import AttemptRow, EpisodeRow, Flow, Rating
from ato_aous.errors import InputError
from ato_aous.exchange import Condition
from ato_aous.schema import suggest


@dataclass(slots=True)
class _Cohort:
    """Read in one pass, so that rows and flow agree while the campaign runs."""

    rows: list[EpisodeRow] = field(default_factory=list)
    attempts: list[AttemptRow] = field(default_factory=list)
    ratings: list[Rating] = field(default_factory=list)


class Campaign:
    def __init__(self, store: Store, labels: str | None = None) -> None:
        self.store = store
        self.folder = store.folder.path
        self.plan = store.plan
        self.labels = labels or RULE
        self.schedule = Schedule(store.plan, store.blocks())
        self._damaged: dict[str, None] = {}
        self._unjudged: set[str] = set()
        names = [RULE, *(stored.name for stored in store.labels.sets())]
        if self.labels not in names:
            raise InputError(f'{self.folder} has no label set "{self.labels}"{suggest(self.labels, names)}')

    @property
    def rows(self) -> list[EpisodeRow]:
        """One for each valid episode, in the order of the schedule."""
        return self._cohort.rows

    @cached_property
    def flow(self) -> Flow:
        return Flow([scheduled_pair(self.plan, pair) for pair in self.schedule], self._cohort.attempts)

    @property
    def ratings(self) -> list[Rating]:
        """What pairs of raters said, for agreement: the label set's judges, then its audits."""
        return self._cohort.ratings

    @property
    def damaged(self) -> list[str]:
        """The altered records that were left out of the rows. `ato verify` also reads the logs."""
        _ = self._cohort
        return list(self._damaged)

    def pairs(self) -> Iterator[PlannedPair]:
        return iter(self.schedule)

    def episodes(self) -> Iterator[Episode]:
        """The valid ones, in the order of the schedule."""
        for pair, attempts in self.attempts():
            yield from self._episodes(pair, attempts)

    def episode(self, pair: str, condition: Condition) -> Episode | None:
        if (scheduled := self.schedule.find(pair)) is None:
            return None
        episodes = self._episodes(scheduled, self.store.attempts.of_pair(pair, self._on_damage))
        return next((episode for episode in episodes if episode.condition == condition), None)

    def attempts(self) -> Iterator[tuple[PlannedPair, list[Attempt]]]:
        """Each pair that was begun, with its attempts, void and refused ones included."""
        for attempts in self.store.attempts.by_pair(self._on_damage):
            if pair := self.schedule.find(attempts[0].pair):
                yield pair, attempts

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def unjudged(self) -> int:
        """How many valid episodes the label set lacks."""
        _ = self._cohort
        return len(self._unjudged)

    @cached_property
    def _cohort(self) -> _Cohort:
        cohort, audits = _Cohort(), self._audits()
        for pair, attempts in self.attempts():
            for attempt in attempts:
                cohort.attempts.append(
                    AttemptRow(pair.id, attempt.condition, attempt.validity.value, attempt.ending.value)
                )
            for episode in self._episodes(pair, attempts):
                cohort.rows.append(episode.row)
                audited = [rating for ratings in audits.get(episode.id, {}).values() for rating in ratings]
                for rating in [*episode.details.get("ratings", ()), *audited]:
                    cohort.ratings.append(Rating(pair.id, *(rating[key] for key in _RATING_KEYS)))
        return cohort

    def _audits(self) -> dict[str, dict[str, list[Any]]]:
        """By episode and raters, the ratings of the latest note."""
        audits: dict[str, dict[str, list[Any]]] = {}
        for note in self.store.notes.find("ratings", self.labels):
            latest: dict[str, list[Any]] = {}
            for rating in note.body["ratings"]:
                latest.setdefault(rating["raters"], []).append(rating)
            audits.setdefault(note.body["episode"], {}).update(latest)
        return audits

    def _episodes(self, pair: PlannedPair, attempts: Sequence[Attempt]) -> Iterator[Episode]:
        split = len({attempt.sitting for attempt in attempts}) > 1 or not all(each.settles for each in attempts)
        for attempt in attempts:
            if attempt.validity is not Validity.VALID:
                continue
            if self.labels == RULE:
                yield Episode(self.store, pair, attempt, split, attempt.verdict, {})
            elif label := self._label(attempt):
                yield Episode(self.store, pair, attempt, split, label.verdict, label.details)
            else:
                self._unjudged.add(attempt.id)
                yield Episode(self.store, pair, attempt, split, None, {})

    def _label(self, attempt: Attempt) -> Label | None:
        try:
            return self.store.labels.get(self.labels, attempt.id)
        except DamagedRecord as error:
            self._on_damage(attempt.pair, str(error))
            return None

    def _on_damage(self, _pair: str, message: str) -> None:
        self._damaged[message] = None


_RATING_KEYS = ("raters", "label", "first", "second")


def load(folder: Path | str, labels: str | None = None, address: str | None = None) -> Campaign:
    """Opens a campaign for reading, also while it runs. `labels` names a label set; the default is the rule judge's."""
    store = Store.open(Path(folder), address)
    try:
        return Campaign(store, labels)
    except BaseException:
        store.close()
        raise
