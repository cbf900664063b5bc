"""A campaign as one label set sees it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from sqlalchemy.exc import OperationalError

from ato.plan.schedule import PlannedPair, Schedule
from ato.records.attempt import Attempt
from ato.records.audits import NOTE_KIND, Audit
from ato.records.endings import Validity
from ato.results.episode import Episode
from ato.results.ratings import ratings
from ato.results.rows import attempt_row, scheduled_pair
from ato.store import RULE, DamagedRecord, Label, Store
from ato_analysis import AttemptRow, EpisodeRow, Flow, Rating
from ato_aous.files.errors import InputError
from ato_aous.files.schema import suggest
from ato_aous.http.exchange import Condition
from ato_aous.twin import unit_or_twin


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
        self.schedule = Schedule(store.plan, store.blocks(), store.ends())
        self._damaged: dict[str, None] = {}
        self._unjudged: set[str] = set()
        sets: dict[str, Any] = {RULE: {}} | {each.name: each.settings.get("units", {}) for each in store.labels.sets()}
        if self.labels not in sets:
            raise InputError(f'{self.folder} has no label set "{self.labels}"{suggest(self.labels, list(sets))}')
        self.corrected = {name: unit_or_twin(unit) for name, unit in sets[self.labels].items()}
        """The corrected units with which the label set was made, by the names of those that ran."""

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

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        """Raises OSError in the place of a failure of the database, such as a full disk."""
        self.close()
        if isinstance(error, OperationalError):
            cause = " ".join(str(error.orig).split())
            raise OSError(
                f"{self.folder}: the store failed ({cause}). What was stored is kept; "
                "free some space or restore the database, and run the same command again"
            ) from None

    @property
    def unjudged(self) -> int:
        """How many valid episodes the label set lacks."""
        _ = self._cohort
        return len(self._unjudged)

    @cached_property
    def _cohort(self) -> _Cohort:
        cohort = _Cohort()
        for pair, attempts in self.attempts():
            cohort.attempts += map(attempt_row, attempts)
            for episode in self._episodes(pair, attempts):
                cohort.rows.append(episode.row)
                cohort.ratings += ratings(episode)
        return cohort

    @cached_property
    def _audits(self) -> dict[str, tuple[Audit, ...]]:
        audits: dict[str, tuple[Audit, ...]] = {}
        for note in self.store.notes.find(NOTE_KIND, self.labels):
            audit = Audit.model_validate(note.body)
            audits[audit.episode] = (*audits.get(audit.episode, ()), audit)
        return audits

    def _episodes(self, pair: PlannedPair, attempts: Sequence[Attempt]) -> Iterator[Episode]:
        split = len({attempt.sitting for attempt in attempts}) > 1 or not all(each.settles for each in attempts)
        for attempt in attempts:
            if attempt.validity is not Validity.VALID:
                continue
            label = None if self.labels == RULE else self._label(attempt)
            verdict = attempt.verdict if self.labels == RULE else label.verdict if label else None
            if self.labels != RULE and label is None:
                self._unjudged.add(attempt.id)
            details, audits = label.details if label else {}, self._audits.get(attempt.id, ())
            yield Episode(self.store, pair, attempt, split, verdict, details, audits, self.corrected.get(pair.unit))

    def _label(self, attempt: Attempt) -> Label | None:
        try:
            return self.store.labels.get(self.labels, attempt.id)
        except DamagedRecord as error:
            self._on_damage(attempt.pair, str(error))
            return None

    def _on_damage(self, _pair: str, message: str) -> None:
        self._damaged[message] = None


def load(folder: Path | str, labels: str | None = None, address: str | None = None) -> Campaign:
    """Opens a campaign for reading, also while it runs. `labels` names a label set; the default is the rule judge's."""
    store = Store.open(Path(folder), address)
    try:
        return Campaign(store, labels)
    except BaseException:
        store.close()
        raise
