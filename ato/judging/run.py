"""Makes or resumes one label set. No agent and no target is ever started."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ato.campaign.runlog import say
from ato.judging.judges.choice import JudgeOptions, JudgesFile, Models, choose_judge, choose_panel
from ato.judging.judges.function import JudgeFunction
from ato.judging.panel import pool
from ato.judging.panel.client import JudgeClient
from ato.judging.panel.costs import CostEstimate, dollars
from ato.judging.progress import progress
from ato.judging.sets.corrections import UnitFile, load_corrections, read_again
from ato.judging.sets.details import LabelSetSettings
from ato.judging.sets.writing import judging_lock
from ato.results import Campaign, Episode, load
from ato_aous.files.errors import InputError
from ato_aous.http.exchange import Condition
from ato_aous.twin import unit_or_twin

MOST_WORKERS = 64
_CAPS = "judge-cap"


@dataclass(frozen=True, slots=True)
class JudgingResult:
    labels: str
    """The name of the label set."""
    episodes: int
    labelled: int
    spent: float | None
    """US dollars, over all runs of the set; None is unknown."""
    halted: str | None
    """Why episodes are left."""


def judge(
    folder: str | Path,
    *,
    labels: str | None = None,
    models: Models = (),
    base_url: str | None = None,
    judges: JudgesFile | None = None,
    judge: str | JudgeFunction | None = None,
    units: UnitFile | Sequence[UnitFile] = (),
    max_cost: float | None = None,
    workers: int = 4,
    reports_only: bool = False,
    fresh: bool = False,
) -> JudgingResult:
    """Labels a campaign's stored episodes into a label set, or resumes that set. Progress goes to standard error.

    `labels` names the set; by default it is named after its settings. The judge is one of these:
    - `models`, one or two `PROVIDER:NAME` or dictionaries of a model's settings, with `base_url` as their endpoint;
    - `judges`, a judges file or a dictionary with its keys;
    - `judge`, a function from a packet to its labels, or its import path;
    - otherwise the one that began the set, or for a new set the rule judge.

    `units` are corrected unit files, by whose findings and predicates the logs are read. `max_cost` caps the set's
    spending in US dollars, also in later runs that give none. `workers` caps the questions that are open at once.
    `reports_only` leaves out the trajectory judges, and `fresh` takes no cached answer from another set.

    If the cap, a provider or the function stopped the run, the result's `halted` says why, and the same call resumes.
    Raises InputError for a folder that is no campaign or is read-only, a set that was made with other settings or is
    being judged, a missing key, or a corrected unit with which an agent could have seen something else.
    """
    panel, files = choose_panel(models, base_url, judges), [units] if isinstance(units, UnitFile) else units
    options = JudgeOptions(labels, panel, judge, files, max_cost, reports_only, fresh)
    with load(folder) as campaign:
        return Judging(campaign, options).run(workers)


def describe_estimate(estimate: CostEstimate, cap: float | None) -> str:
    return f"Estimate: {estimate}. " + (f"The cap is {dollars(cap)}." if cap else "There is no cap (--max-cost).")


class Judging:
    """Until `run`, it calls no model and writes nothing."""

    def __init__(self, campaign: Campaign, options: JudgeOptions) -> None:
        self._campaign, self._store, self._given_cap = campaign, campaign.store, options.cap
        self._judge = choose_judge(campaign, options)
        given = load_corrections(campaign.plan, options.units)
        corrected = {name: unit.model_dump(mode="json") for name, unit in given.items()}
        if stored := LabelSetSettings.stored(self._store).get(options.labels or ""):
            corrected = corrected or stored.units
        self._corrections = {name: unit_or_twin(unit) for name, unit in corrected.items()}
        self._settings = self._judge.settings.model_copy(update={"units": corrected})
        self.name = options.labels or self._settings.default_name
        self._store.labels.check(self.name, self._settings.record)
        self._survey()

    @property
    def cap(self) -> float | None:
        """US dollars: the cap that was given, else the one with which the set was last run."""
        return self._client.spending.cap

    @property
    def pending(self) -> int:
        return sum(map(len, self._pending.values()))

    def estimate(self) -> CostEstimate:
        """Of the questions that are neither labelled nor cached."""
        return sum((self._judge.estimate(episode, self._client) for episode in self._unlabelled()), CostEstimate())

    def run(self, workers: int = 4, confirm: Callable[[], object] = lambda: None) -> JudgingResult:
        """`confirm` is called before any money is spent, and may raise."""
        if not 1 <= workers <= MOST_WORKERS:
            raise InputError(f"--workers is {workers}, but should be from 1 to {MOST_WORKERS}")
        with judging_lock(self._campaign, self.name):
            # Another run may have labelled and spent since this one was set up.
            self._survey()
            say(f'{self.pending} of {self.episodes} episodes to judge for the label set "{self.name}".')
            if self.pending:
                self._prepare(confirm)
            self._store.labels.create(self.name, self._settings.record)
            self._judge.keep(self.name)
            if self._given_cap:
                self._store.notes.add(_CAPS, self.name, {"dollars": self._given_cap})
            labelled = self.episodes - self.pending
            with progress(self.pending, "episodes") as advance:
                for count in pool.each(self._label_pair, self._pending, self._client, workers):
                    labelled += count
                    advance(count)
        halted = self._client.halted if labelled < self.episodes else None
        return JudgingResult(self.name, self.episodes, labelled, self._client.spending.spent, halted)

    def _prepare(self, confirm: Callable[[], object]) -> None:
        if self.cap is not None and self._client.spending.charged is None:
            raise InputError(f'the cost of the label set "{self.name}" so far is unknown, so it cannot be capped')
        for warning in self._judge.check(self._unlabelled(), self.cap):
            say(f"warning: {warning}")
        if (estimate := self.estimate()).questions:
            say(describe_estimate(estimate, self.cap))
            confirm()

    def _label_pair(self, pair: str) -> int:
        """Both sides are stored, or neither: a cap would otherwise leave out more of the longer ATO episodes."""
        rules, labels = self._settings.rules, []
        for stored in self._episodes(pair):
            episode = read_again(stored)
            verdict, details = self._judge.label(episode, self._client)
            record = {**details.model_dump(mode="json"), **episode.details}
            labels.append((episode.id, verdict.model_copy(update={"rules": rules}), record))
        for label in labels:
            self._store.labels.add(self.name, *label)
        return len(labels)

    def _unlabelled(self) -> Iterator[Episode]:
        return (episode for pair in self._pending for episode in self._episodes(pair))

    def _episodes(self, pair: str) -> Iterator[Episode]:
        for episode in filter(None, (self._campaign.episode(pair, condition) for condition in self._pending[pair])):
            yield replace(episode, correction=self._corrections.get(episode.pair.unit))

    def _survey(self) -> None:
        kept = self._store.notes.find(_CAPS, self.name)
        cap = self._given_cap or (kept[-1].body["dollars"] if kept else None)
        self._client = JudgeClient(cap, self._store.notes, self.name, fresh=self._settings.fresh)
        self._pending: dict[str, list[Condition]] = {}
        done, self.episodes = self._store.labels.all(self.name), 0
        for episode in self._campaign.episodes():
            self.episodes += 1
            if episode.id not in done:
                self._pending.setdefault(episode.pair.id, []).append(episode.condition)
