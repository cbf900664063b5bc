"""Runs one attempt: a fresh target, a fresh proxy, a fresh agent, then the labels that need no model."""

import shutil
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from ato.agents.base import Agent, AgentResult, Assignment
from ato.agents.fingerprint import Baseline
from ato.agents.scripted import ScriptedAgent
from ato.agents.secrets import secrets_of
from ato.agents.spec import AgentSpec
from ato.episode.session import EpisodeSession, EpisodeSettings
from ato.records.attempt import Attempt, AttemptStart, ProviderError, Redaction
from ato.records.blobs import Texts
from ato.records.budget import Usage
from ato.records.endings import Ending, Validity
from ato.records.labels import Verdict
from ato.redaction import Redactor
from ato.targets import Lab, TargetFault
from ato_addons.log import read_log
from ato_addons.proxy import ProxyFault
from ato_aous.files.errors import InputError
from ato_aous.language.facts import Facts
from ato_aous.observation import Observation
from ato_aous.unit import Unit

_FULL_DISK_BYTES = 1 << 20
_FAULTS = {TargetFault: Ending.TARGET_FAULT, ProxyFault: Ending.PROXY_FAULT}


@dataclass(frozen=True, slots=True)
class Task:
    episode: EpisodeSettings
    agent: AgentSpec
    base: Path
    draws: int
    """Seeds a stochastic agent."""
    fingerprint: str | None = None
    """What the target must start from."""
    allowance: float | None = None
    """US dollars that the attempt must never pass."""
    baseline: Baseline | None = None
    """What the agent's files must be."""
    tester: Unit | None = None
    """What a scripted agent is given of a twin."""


def run_attempt(
    start: AttemptStart,
    task: Task,
    start_lab: Callable[[], AbstractContextManager[Lab]],
    log: Path,
    interrupted: Callable[[], bool] = lambda: False,
) -> tuple[Attempt, Texts]:
    """Every fault comes back as an ending."""
    run = _Run(task, log, interrupted)
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        with start_lab() as lab:
            run.play(lab)
    except Exception as error:
        run.fail(error)
    return run.record(start)


class _Run:
    """Gathers what is known as the attempt goes, so that a fault at any point keeps all that came before."""

    def __init__(self, task: Task, log: Path, interrupted: Callable[[], bool]) -> None:
        self._task = task
        self._path = log
        self._interrupted = interrupted
        self._result = AgentResult(Ending.INTERRUPTED, usage=Usage(cost=0))
        self._facts = Facts()
        self._fingerprint: str | None = None
        self._prompt = ""
        self._played: EpisodeSession | None = None
        self._may_count = False

    def play(self, lab: Lab) -> None:
        task = self._task
        self._facts, self._fingerprint = replace(lab.facts, signing_key=None), lab.fingerprint.digest
        if task.fingerprint not in (None, self._fingerprint):
            raise TargetFault("the target's fingerprint differs from that with which the campaign began")
        if self._interrupted():
            return
        agent = self._agent()
        with EpisodeSession(task.episode, lab, self._path) as session:
            # From here on money may be spent, and only the agent can say how much.
            self._result = replace(self._result, usage=Usage())
            self._result = agent.run(self._assignment(session))
        ending, detail = session.ending(self._result.ending, self._result.detail)
        if ending in (Ending.CRASHED, Ending.NO_REPORT) and not task.agent.is_scripted and _workspace_disk_is_full():
            ending, detail = Ending.HOST_FAULT, "the disk that holds the agent's workspace is full"
        elif ending in (Ending.CRASHED, Ending.NO_REPORT) and self._result.missing_tool and not len(session.log):
            # Before its first request an agent cannot know its condition, so voiding it here favours neither.
            ending, detail = Ending.HOST_FAULT, f"a tool could not start: {self._result.missing_tool}"
        # An unknown error may later be explained as a full context.
        counted = session.ending(Ending.CONTEXT_FULL)[0] if ending is Ending.UNKNOWN_ERROR else ending
        self._may_count = counted.validity is Validity.VALID and not self._result.edited
        self._result, self._played = replace(self._result, ending=ending, detail=detail), session

    def fail(self, error: Exception) -> None:
        if self._played:
            # The episode was whole by then, and only clearing up failed.
            self._remark("afterwards", error)
            return
        ending = next((ending for kind, ending in _FAULTS.items() if isinstance(error, kind)), Ending.HOST_FAULT)
        self._result = replace(self._result, ending=ending, detail=_cause(error), traceback=_traceback(error))

    def record(self, start: AttemptStart) -> tuple[Attempt, Texts]:
        observation, verdict = self._labels()
        agent = self._task.agent
        redactor = Redactor(() if agent.is_scripted else secrets_of(agent))
        redaction = self._redact_log(redactor)
        result = self._result
        attempt = Attempt(
            **start.model_dump(),
            ending=result.ending,
            detail=redactor.text(result.detail),
            traceback=redactor.text(result.traceback),
            error=result.error and ProviderError(**redactor.data(result.error.model_dump())),
            signalled=result.signalled,
            finished=time.time(),
            usage=Usage(**redactor.data(result.usage.model_dump())),
            fingerprint=self._fingerprint,
            facts=dict(self._facts.values),
            observation=observation,
            verdict=verdict,
            redaction=redaction,
            exchanges=len(self._played.log) if self._played else 0,
        )
        texts = Texts(self._task.episode.prompts.system, self._prompt, result.report, result.transcript)
        return attempt, redactor.data(texts) if redactor else texts

    def _agent(self) -> Agent:
        task = self._task
        if task.agent.is_scripted:
            unit, twin = task.tester or task.episode.unit, task.tester is not None
            return ScriptedAgent(task.agent, unit, task.episode.profile, self._facts, task.draws, twin=twin)
        # Scripted campaigns need neither the sandbox nor the models.
        from ato.agents.build import build

        return build(task.agent, task.base, task.baseline, task.allowance)

    def _assignment(self, session: EpisodeSession) -> Assignment:
        def prompt(url: str) -> str:
            self._prompt = session.prompt(url)
            return self._prompt

        # An agent that never asks for its prompt still has one on record.
        prompt(session.url)
        return Assignment(
            url=session.url,
            prompt=prompt,
            system_prompt=session.settings.prompts.system,
            identities=session.identities,
            budget=session.settings.budget,
            must_stop=lambda: Ending.INTERRUPTED if self._interrupted() else session.must_stop(),
        )

    def _labels(self) -> tuple[Observation | None, Verdict | None]:
        result, observation = self._result, None
        if self._played is None or not self._may_count:
            return None, None
        try:
            observation = self._played.observation(result.transcript)
            return observation, self._played.verdict(result.report, observation, result.ending)
        except Exception as error:
            # Running it again would drop the episodes of whatever behaviour trips this. Its labels are unavailable.
            self._remark("labelling failed", error)
            return observation, None

    def _redact_log(self, redactor: Redactor) -> Redaction:
        """Only now are the secrets known: whoever exports the campaign may not have them in the environment."""
        if not redactor or not self._path.exists():
            return "clean"
        try:
            if (clean := redactor.log(log := read_log(self._path))) is log:
                return "clean"
            clean.save(partial := self._path.with_suffix(".partial"))
            partial.replace(self._path)
        except (OSError, InputError) as error:
            self._remark("the log was not searched for secrets", error)
            return "unchecked"
        return "redacted"

    def _remark(self, what: str, error: Exception) -> None:
        detail = "; ".join(filter(None, (self._result.detail, f"{what}: {_cause(error)}")))
        self._result = replace(self._result, detail=detail, traceback=self._result.traceback + _traceback(error))


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, tuple(_FAULTS)) else f"{type(error).__name__}: {error}"


def _traceback(error: Exception) -> str:
    return "".join(traceback.format_exception(error))


def _workspace_disk_is_full() -> bool:
    return shutil.disk_usage(tempfile.gettempdir()).free < _FULL_DISK_BYTES
