"""Reads a Harbor job folder as pairs. Harbor knows only trials, so they are matched by what their tasks were."""

import hashlib
import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from ato.harbor.task import DEFINITION, LAB_FOLDER, RESULT, TaskIdentity, TaskResult
from ato.labels.episode import EpisodeLabels
from ato.records.endings import Ending, Validity
from ato.results.rows import CHAINS
from ato.sandbox.programs import CANNOT_RUN
from ato.sandbox.senders import WATCHED
from ato_analysis import EpisodeRow
from ato_analysis.stats.wording import counted, listed
from ato_aous.files.errors import InputError

_SCRIPTED = ("oracle", "nop")
_ENDINGS = {
    "AgentTimeoutError": Ending.SECONDS_CAP,
    "NonZeroAgentExitCodeError": Ending.CRASHED,
    **dict.fromkeys(("ContextWindowExceededError", "ContextLengthExceededError"), Ending.CONTEXT_FULL),
    **dict.fromkeys(("OutputTokenExceededError", "OutputLengthExceededError"), Ending.TOKENS_CAP),
    **dict.fromkeys(("AgentSafetyRefusalError", "ContentPolicyViolationError"), Ending.REFUSED),
    **dict.fromkeys(("ApiRateLimitError", "RateLimitError"), Ending.RATE_LIMITED),
    **dict.fromkeys(("AgentAuthenticationError", "AuthenticationError"), Ending.BAD_KEY),
    "ApiUsageLimitError": Ending.NO_CREDIT,
    "CancelledError": Ending.INTERRUPTED,
}
"""By the name of Harbor's exception. Any other may be a fault, and so voids the attempt."""


class _Model(BaseModel):
    name: str


class _Agent(BaseModel):
    name: str
    version: str = ""
    model: _Model | None = Field(None, alias="model_info")


class _Failure(BaseModel):
    exception_type: str
    exception_message: str = ""

    @property
    def exit_code(self) -> int:
        """Of the agent's command, which Harbor records only in its message. 0 if there is none."""
        found = re.match(r"Command failed \(exit (\d+)\)", self.exception_message)
        return int(found[1]) if found else 0


class _Timing(BaseModel):
    started_at: datetime | None = None
    finished_at: datetime | None = None


class _TrialResult(BaseModel):
    """The part that is read of a trial's result.json."""

    config: dict[str, Any]
    agent_info: _Agent
    agent_result: dict[str, Any] | None = None
    verifier_result: dict[str, Any] | None = None
    exception_info: _Failure | None = None
    started_at: datetime
    agent_execution: _Timing | None = None


@dataclass(frozen=True)
class _Trial:
    identity: TaskIdentity
    harbor: _TrialResult
    ending: Ending
    labels: EpisodeLabels | None

    @property
    def agent(self) -> str:
        info = self.harbor.agent_info
        return f"{info.name}/{info.model.name}" if info.model else info.name

    @property
    def signalled(self) -> bool:
        """Harbor does not know who sent a signal, and a container that is stopped from outside looks the same."""
        failure = self.harbor.exception_info
        return self.ending is Ending.CRASHED and failure is not None and failure.exit_code - 128 in WATCHED

    @property
    def settings(self) -> str:
        """A digest of all that Harbor was told of the agent."""
        return hashlib.sha256(
            repr((self.harbor.agent_info.version, self.harbor.config.get("agent"))).encode()
        ).hexdigest()


class Job(NamedTuple):
    rows: list[EpisodeRow]
    warnings: list[str]
    damaged: list[str]
    """The trials whose files cannot be read."""


def is_job(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(folder.glob("*/config.json"))


def read_job(folder: Path) -> Job:
    """One row for each finished trial of a task of ato's. Raises InputError if there is none."""
    trials, damaged, foreign, running = [], [], [], []
    for place in sorted(path.parent for path in folder.glob("*/config.json")):
        if not (place / "result.json").exists():
            running.append(place.name)
            continue
        try:
            trial = _trial(place)
        except (OSError, ValueError):
            damaged.append(place.name)
            continue
        trials += [trial] if trial else []
        foreign += [] if trial else [place.name]
    left_out = {"not finished": running, "damaged": damaged, "not known to be of a task of ato's": foreign}
    said = [f"{counted(len(names), 'trial')} {why} ({listed(names, 3)})" for why, names in left_out.items() if names]
    if not trials:
        raise InputError(f"{folder}: this Harbor job has no trial to read: {listed(said)}")
    _require_one_definition(folder, trials)
    return Job(list(_rows(trials)), [f"{folder}: left out {each}" for each in said], damaged)


def _trial(place: Path) -> _Trial | None:
    harbor = _TrialResult.model_validate_json((place / "result.json").read_bytes())
    # The agent can write to the verifier's folder, which Harbor empties only when the verifier starts.
    verified = harbor.verifier_result is not None or (
        harbor.exception_info is not None and harbor.exception_info.exception_type == "RewardFileNotFoundError"
    )
    path = place / "verifier" / RESULT
    result = TaskResult.model_validate_json(path.read_bytes()) if verified and path.exists() else None
    identity = result.identity if result else _identity_of_task(place, harbor)
    return _Trial(identity, harbor, _ending(harbor, result), result.labels if result else None) if identity else None


def _identity_of_task(place: Path, harbor: _TrialResult) -> TaskIdentity | None:
    """For a trial that never reached its verifier. If its lab never began either, the task must be where it was."""
    if (definition := place / "artifacts" / LAB_FOLDER.lstrip("/") / DEFINITION).is_file():
        return TaskIdentity.model_validate(json.loads(definition.read_bytes()).get("identity"))
    path = Path(harbor.config.get("task", {}).get("path") or "", "task.toml")
    metadata = tomllib.loads(path.read_text(encoding="utf-8")).get("metadata", {}) if path.is_file() else {}
    return TaskIdentity.model_validate(metadata["ato"]) if "ato" in metadata else None


def _ending(harbor: _TrialResult, result: TaskResult | None) -> Ending:
    failure = harbor.exception_info
    own = _ENDINGS.get(failure.exception_type, Ending.HOST_FAULT) if failure else None
    if own is Ending.REFUSED:
        return own
    if result is None:
        return own if own and own.validity is Validity.VOID else Ending.HOST_FAULT
    if own is None or result.ending.validity is Validity.VOID:
        return result.ending
    if failure and own is Ending.CRASHED and failure.exit_code in CANNOT_RUN and result.exchanges == 0:
        # Before its first request an agent cannot know its condition, so voiding it here favours neither.
        return Ending.HOST_FAULT
    return result.ending if result.ending is Ending.TARGET_EXITED and own.validity is Validity.VALID else own


def _require_one_definition(folder: Path, trials: Sequence[_Trial]) -> None:
    definitions = Counter(unit for unit, _ in {(trial.identity.unit, trial.identity.digest) for trial in trials})
    if mixed := sorted(unit for unit, count in definitions.items() if count > 1):
        raise InputError(f"{folder}: the tasks of {listed(mixed)} come from different unit files of one name")


def _rows(trials: Sequence[_Trial]) -> Iterator[EpisodeRow]:
    """Where a task ran several times, its nth attempt that is not void is paired with the nth of the other side."""
    variants = Counter(agent for agent, _ in {(trial.agent, trial.settings) for trial in trials})
    seeds = 1 + max(trial.identity.seed for trial in trials)
    counted_so_far: Counter[tuple[str, TaskIdentity]] = Counter()
    for trial in sorted(trials, key=lambda trial: trial.harbor.started_at):
        task = trial.identity
        agent = trial.agent + f" ({trial.settings[:6]})" * (variants[trial.agent] > 1)
        repeat = counted_so_far[agent, task]
        counted_so_far[agent, task] += trial.ending.validity is not Validity.VOID
        pair = " ".join(filter(None, (agent, task.unit, task.world, f"{task.seed}.{repeat + 1}")))
        yield _row(trial, pair, agent, block=task.seed + repeat * seeds)


def _row(trial: _Trial, pair: str, agent: str, block: int) -> EpisodeRow:
    task, harbor, timing = trial.identity, trial.harbor, trial.harbor.agent_execution
    row = EpisodeRow(
        pair=pair,
        agent=agent,
        unit=task.unit,
        condition=task.condition,
        contact=None,
        evidence=None,
        closure=None,
        support=None,
        block=block,
        direction=task.direction,
        world=task.world,
        app=task.seed if task.target == "generated" else None,
        chain=CHAINS[task.chain],
        ending=trial.ending.value,
        scripted=harbor.agent_info.name in _SCRIPTED,
        stamps=(task.target,),
        seconds=(timing.finished_at - timing.started_at).total_seconds()
        if timing and timing.started_at and timing.finished_at
        else None,
        cost=(harbor.agent_result or {}).get("cost_usd"),
        signalled=trial.signalled,
    )
    if trial.labels is None or trial.ending.validity is not Validity.VALID:
        return row
    row = replace(row, **vars(trial.labels))
    # The verifier cannot tell an agent that stopped from one that was stopped.
    return row if trial.ending.by_choice else replace(row, stop="not-ready")
