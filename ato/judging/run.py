"""Makes or resumes one label set."""

import fcntl
import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version

from ato.judging import costs, labelling, pool
from ato.judging.client import JudgeClient, check_panel
from ato.judging.details import LabelSetSettings
from ato.judging.packet_builder import Blocked, PacketBuilder
from ato.judging.panel.seats import Panel
from ato.results import Campaign, Episode
from ato.store import RULE, Store
from ato_aous.errors import InputError
from ato_aous.exchange import Condition

_PANELS = "judge-panel"


@dataclass(frozen=True, slots=True)
class JudgingProgress:
    labels: str
    episodes: int
    labelled: int
    spent: float | None
    """US dollars, over all runs of the set; None is unknown."""
    halted: str | None
    """Why episodes are left."""


class Judging:
    """Without a panel, the rule judge labels. No agent and no target is ever started."""

    def __init__(
        self,
        campaign: Campaign,
        panel: Panel | None,
        name: str | None = None,
        *,
        cap: float | None = None,
        fresh: bool = False,
    ) -> None:
        self._campaign, self._store, self._panel = campaign, campaign.store, panel
        self.settings = LabelSetSettings.of(panel, fresh=fresh) if panel else LabelSetSettings(rule=version("ato"))
        digest = hashlib.sha256(json.dumps(self.settings.model_dump(), sort_keys=True).encode()).hexdigest()
        self.name = name or (f"judges-{digest[:8]}" if panel else f"rule-{version('ato').replace('+', '-')}")
        if self.name == RULE or settings_of(self._store, self.name):
            self._store.labels.create(self.name, self.settings.model_dump())
        self.builder = PacketBuilder(campaign)
        self._client = JudgeClient(cap, self._store.notes, self.name, fresh=fresh)
        self._pending, self.episodes = self._survey()

    @property
    def pending(self) -> int:
        return sum(map(len, self._pending.values()))

    def estimate(self) -> costs.CostEstimate:
        """Of the questions that are neither labelled nor cached. It calls no model and writes nothing."""
        total = costs.CostEstimate()
        if self._panel is None:
            return total
        for episode in (episode for pair in self._pending for episode in self._episodes(pair)):
            try:
                questions = costs.foreseen(self.builder.packet(episode), self._panel)
            except Blocked:
                continue
            total = sum((cost for question, cost in questions if not self._client.knows(question)), total)
        return total

    def run(self, workers: int = 4, advance: Callable[[int], object] = lambda _: None) -> JudgingProgress:
        if self._panel:
            check_panel(self._panel, self._client.spending.cap)
        self._store.labels.create(self.name, self.settings.model_dump())
        with self._alone():
            if self._panel:
                self._store.notes.add(_PANELS, self.name, self._panel.model_dump(mode="json"))
            # Another run may have labelled and spent since this one was set up.
            self._client = JudgeClient(
                self._client.spending.cap, self._store.notes, self.name, fresh=self.settings.fresh
            )
            self._pending, self.episodes = self._survey()
            if self._client.spending.cap is not None and self._client.spending.spent is None:
                raise InputError(f'the cost of the label set "{self.name}" so far is unknown, so it cannot be capped')
            labelled = self.episodes - self.pending
            for count in pool.each(self._label_pair, self._pending, self._client, workers):
                labelled += count
                advance(count)
        halted = self._client.halted if labelled < self.episodes else None
        return JudgingProgress(self.name, self.episodes, labelled, self._client.spending.spent, halted)

    def _label_pair(self, pair: str) -> int:
        """Both sides are stored, or neither: a cap would otherwise leave out more of the longer ATO episodes."""
        labels = {
            episode.id: labelling.by_panel(episode, self.builder, self._panel, self._client)
            if self._panel
            else labelling.by_rule(episode)
            for episode in self._episodes(pair)
        }
        for id, (verdict, details) in labels.items():
            self._store.labels.add(self.name, id, verdict, details.model_dump(mode="json"))
        return len(labels)

    def _episodes(self, pair: str) -> Iterator[Episode]:
        return filter(None, (self._campaign.episode(pair, condition) for condition in self._pending[pair]))

    def _survey(self) -> tuple[dict[str, list[Condition]], int]:
        pending: dict[str, list[Condition]] = {}
        done, count = self._store.labels.all(self.name), 0
        for episode in self._campaign.episodes():
            count += 1
            if episode.id not in done:
                pending.setdefault(episode.pair.id, []).append(episode.condition)
        return pending, count

    @contextmanager
    def _alone(self) -> Iterator[None]:
        path = self._campaign.folder / f".judging-{self.name}.lock"
        try:
            file = path.open("a")
        except OSError as error:
            raise InputError(f"cannot write to {path.parent}: {error.strerror}") from None
        with file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f'another run is judging "{self.name}"; wait for it, or stop it') from None
            yield


def settings_of(store: Store, name: str) -> LabelSetSettings | None:
    return next(
        (LabelSetSettings.model_validate(each.settings) for each in store.labels.sets() if each.name == name), None
    )


def panel_of(store: Store, name: str) -> Panel | None:
    """The panel with which the set was last run."""
    notes = store.notes.find(_PANELS, name)
    return Panel.model_validate(notes[-1].body) if notes else None
