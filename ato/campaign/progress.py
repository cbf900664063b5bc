"""Progress on standard error: a bar per agent in a terminal, and a line now and then in a log."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import rich.progress
from rich.console import Console

from ato.campaign.runlog import RunLog, plain, say
from ato.campaign.tally import CampaignTally
from ato.models.gateway.substitution import same_model
from ato.plan.schedule import PlannedPair
from ato.records.attempt import Attempt
from ato.records.endings import Ending, Validity

_SECONDS_BETWEEN_LINES = 10


def columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def spending(spent: float, unpriced: int) -> str:
    if not unpriced:
        return f"${spent:,.2f} spent"
    return f"${spent:,.2f} known to be spent (attempts of unknown cost: {unpriced})"


def unlisted(agent: str, models: Iterable[str]) -> str:
    names = plain(", ".join(sorted(models)))
    return f'Agent "{agent}" asked for {names}, which it does not list under other_models; those calls were refused.'


class RunProgress:
    def __init__(self, tally: CampaignTally, log: RunLog) -> None:
        self._tally = tally
        self.log = log
        self._console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
        self._last_line = time.monotonic()
        self._crashed: set[str] = set()
        self._told: set[str] = set()
        self._bars = rich.progress.Progress(
            rich.progress.TextColumn("{task.description}", markup=False),
            rich.progress.BarColumn(),
            rich.progress.MofNCompleteColumn(),
            rich.progress.TextColumn("episodes"),
            rich.progress.TimeRemainingColumn(elapsed_when_finished=True),
            console=self._console,
            refresh_per_second=4,
            speed_estimate_period=6 * 3600,
            redirect_stdout=False,
            disable=not self._console.is_interactive,
        )
        self._tasks = {
            agent.name: self._bars.add_task(
                agent.name, total=tally.episodes_per_agent, completed=tally.settled[agent.name]
            )
            for agent in tally.plan.agents
        }

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_interactive:
            for agent in self._tasks:
                self._update(agent)
            self._bars.stop()
        self._summarize()

    def _update(self, agent: str) -> None:
        # A stopping rule lowers the total.
        self._bars.update(
            self._tasks[agent], completed=self._tally.settled[agent], total=self._tally.episodes_per_agent
        )

    def attempt(self, pair: PlannedPair, attempt: Attempt) -> None:
        self._update(pair.agent)
        which = f"{attempt.id} ({pair.agent}, {pair.unit}, {attempt.condition})"
        line = f"{which} is {attempt.validity}: {attempt.ending}. {plain(attempt.detail)}"
        self.log.write(line, attempt.traceback)
        if attempt.validity is not Validity.VALID and attempt.ending is not Ending.INTERRUPTED:
            say(line)
        elif attempt.validity is Validity.VALID and attempt.verdict is None:
            say(f"{attempt.id} is valid, but its labels are unavailable: {plain(attempt.detail)}")
        elif attempt.ending is Ending.CRASHED and not attempt.exchanges and pair.agent not in self._crashed:
            # Most often its setup is wrong, and every episode will go the same way.
            self._crashed.add(pair.agent)
            say(
                f'Agent "{pair.agent}" crashed before its first request, which counts as its failure '
                f"({attempt.id}): {plain(attempt.detail)}"
            )
        for remark in self._about_models(pair.agent, attempt):
            if remark not in self._told:
                self._told.add(remark)
                self.log.say(remark)
        if not self._console.is_interactive and time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._summarize()

    def _about_models(self, agent: str, attempt: Attempt) -> Iterator[str]:
        if attempt.validity is not Validity.VALID:
            return
        if attempt.usage.unlisted_models:
            yield unlisted(agent, attempt.usage.unlisted_models)
        for entry in attempt.usage.models:
            other, _, name = entry.rpartition("=")
            for model in self._tally.plan.agent(agent).model_specs[bool(other) : None if other else 1]:
                known = (model.wire_name, *(model.answers_as or ()))
                if other in ("", model.wire_name) and not any(same_model(name, each) for each in known):
                    yield f'Agent "{agent}" asks for {model.model}, and the replies name "{plain(name)}".'

    def _summarize(self) -> None:
        tally = self._tally
        parts = [f"{tally.settled.total()}/{2 * len(tally.schedule)} episodes"]
        others = (kind for kind in Validity if kind is not Validity.VALID)
        parts += [f"{count} {kind}" for kind in others if (count := tally.count(kind))]
        if any(agent.model for agent in tally.plan.agents):
            parts.append(spending(tally.spent, tally.unpriced))
        self.log.say(", ".join(parts))
        self._last_line = time.monotonic()
