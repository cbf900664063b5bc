"""A campaign as it may be shared. The report and the exports read it through here, so nothing private reaches them."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import partial

from ato.plan.schedule import Schedule
from ato.plan.secrets import known_secrets, require_secrets
from ato.records.attempt import Attempt, ProviderError
from ato.records.blobs import Texts
from ato.records.budget import Usage
from ato.records.notes import Note
from ato.redaction import PublicRedactor, RedactedLog, Redactor
from ato.results.campaign import Campaign
from ato.results.cohort import Cohort
from ato.store import Label, Store
from ato.store.attempts import Attempts, OnDamage
from ato.store.labels import Labels
from ato.store.notes import Notes
from ato_addons.log import Log


def for_sharing(campaign: Campaign) -> Campaign:
    """The same episodes and labels, with secrets, home folders and workers' names taken out of all that is read.

    Reading a log raises InputError if it was stored without a search for a secret that is not known here.
    """
    # The copy keeps the rows that were read already, and so agrees with them while the campaign runs on.
    shared = copy(campaign)
    shared.store = SharedStore(campaign.store, campaign.schedule)
    return shared


def cohort_for_sharing(cohort: Cohort) -> Cohort:
    """The cohort with each campaign as `for_sharing` gives it. Raises InputError as `Cohort.results` does."""
    _ = cohort.results
    shared, redactor = copy(cohort), PublicRedactor(())
    shared.sources = tuple(
        replace(source, campaign=for_sharing(source.campaign)) if source.campaign else source
        for source in cohort.sources
    )
    # A local server names its model by the path of its file.
    models = {model: redactor.text(model) for model in {row.model for row in cohort.rows} if model}
    shared.rows = [
        replace(row, model=models[row.model]) if row.model and models[row.model] != row.model else row
        for row in cohort.rows
    ]
    return shared


class SharedStore(Store):
    """Reads `original`, and redacts what it has read."""

    def __init__(self, original: Store, schedule: Schedule) -> None:
        vars(self).update(vars(original))
        self.original = original
        self.redactor = PublicRedactor(known_secrets(original.plan.agents))
        self.attempts = _SharedAttempts(self, schedule)
        self.labels = _SharedLabels(self)
        self.notes = _SharedNotes(self)


class _SharedAttempts(Attempts):
    def __init__(self, store: SharedStore, schedule: Schedule) -> None:
        super().__init__(store.engine)
        self._redactor, self._schedule = store.redactor, schedule

    def of_pair(self, pair: str, on_damage: OnDamage | None = None) -> list[Attempt]:
        return [shared_attempt(attempt, self._redactor) for attempt in super().of_pair(pair, on_damage)]

    def by_pair(self, on_damage: OnDamage | None = None) -> Iterator[list[Attempt]]:
        for attempts in super().by_pair(on_damage):
            yield [shared_attempt(attempt, self._redactor) for attempt in attempts]

    def log(self, attempt: Attempt) -> Log | None:
        if pair := self._schedule.find(attempt.pair):
            require_secrets(self._schedule.plan.agent(pair.agent), attempt)
        log = super().log(attempt)
        return None if log is None else RedactedLog(log, self._redactor.for_episode(lambda: log))

    def texts(self, attempt: Attempt) -> Texts:
        return self._redactor.for_episode(partial(super().log, attempt)).data(super().texts(attempt))


def shared_attempt(attempt: Attempt, redactor: Redactor, worker: str = "worker") -> Attempt:
    """The record with its free text redacted, and `worker` in the place of its worker's name."""
    texts = {"detail": attempt.detail, "traceback": attempt.traceback}
    texts = {key: redactor.text(text.replace(attempt.worker, worker)) for key, text in texts.items() if text}
    usage = Usage(**redactor.data(attempt.usage.model_dump()))
    error = attempt.error and ProviderError(**redactor.data(attempt.error.model_dump()))
    return attempt.model_copy(update={**texts, "usage": usage, "error": error, "worker": worker})


class _SharedLabels(Labels):
    def __init__(self, store: SharedStore) -> None:
        super().__init__(store.engine)
        self._redactor = store.redactor

    def get(self, name: str, attempt: str) -> Label | None:
        label = super().get(name, attempt)
        return label and self._redacted(label)

    def all(self, name: str) -> dict[str, Label]:
        return {attempt: self._redacted(label) for attempt, label in super().all(name).items()}

    def _redacted(self, label: Label) -> Label:
        return replace(label, details=self._redactor.data(dict(label.details)))


class _SharedNotes(Notes):
    def __init__(self, store: SharedStore) -> None:
        super().__init__(store.engine)
        self._redactor = store.redactor

    def all(self) -> Iterator[Note]:
        return map(self._redactor.data, super().all())

    def find(self, kind: str, key: str | None = None) -> list[Note]:
        return self._redactor.data(super().find(kind, key))
