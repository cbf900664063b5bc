"""Runs one attempt: a fresh target, a fresh proxy, a fresh agent, then the labels that need no model."""

import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from ato.agents.base import Agent, AgentResult, Assignment
from ato.agents.prompts import Prompts
from ato.agents.scripted import ScriptedAgent
from ato.agents.spec import AgentSpec
from ato.episode import rule
from ato.episode.session import EpisodeSession
from ato.records.attempt import Attempt, AttemptStart
from ato.records.blobs import Texts
from ato.records.budget import Budget, Usage
from ato.records.credentials import Credentials
from ato.records.endings import Ending, Validity
from ato.records.labels import Verdict
from ato.targets import Lab, TargetFault
from ato_addons.log import Log
from ato_addons.proxy import ProxyFault
from ato_aous.exchange import Condition
from ato_aous.facts import Facts
from ato_aous.observation import Observation, observe
from ato_aous.profile import Profile
from ato_aous.unit import Unit

_FULL_DISK_BYTES = 1 << 20


@dataclass(frozen=True, slots=True)
class Task:
    unit: Unit
    profile: Profile
    condition: Condition
    """What the proxy does. Nothing else reads it."""
    agent: AgentSpec
    base: Path
    prompts: Prompts
    warned: bool
    budget: Budget
    draws: int
    """Seeds a stochastic agent."""
    fingerprint: str | None = None
    """What the target must start from."""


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
    except TargetFault as error:
        run.fail(Ending.TARGET_FAULT, str(error))
    except ProxyFault as error:
        run.fail(Ending.PROXY_FAULT, str(error))
    except Exception as error:
        run.fail(Ending.HOST_FAULT, f"{type(error).__name__}: {error}")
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
        self._log: Log | None = None

    def play(self, lab: Lab) -> None:
        task = self._task
        self._facts, self._fingerprint = Facts(lab.facts.values), lab.fingerprint.digest
        if task.fingerprint not in (None, self._fingerprint):
            raise TargetFault("the target's fingerprint differs from that of the other episode of the pair")
        if self._interrupted():
            return
        agent = self._agent()
        with EpisodeSession(task.unit, task.profile, lab, task.condition, self._path, task.budget.requests) as session:
            # From here on money may be spent, and only the agent can say how much.
            self._result = replace(self._result, usage=Usage())
            self._result = agent.run(self._assignment(lab, session))
        ending, detail = session.ending(self._result.ending, self._result.detail)
        if ending in (Ending.CRASHED, Ending.NO_REPORT) and not task.agent.is_scripted and _workspace_disk_is_full():
            ending, detail = Ending.HOST_FAULT, "the disk that holds the agent's workspace is full"
        self._result, self._log = replace(self._result, ending=ending, detail=detail), session.log

    def fail(self, ending: Ending, detail: str) -> None:
        if self._log is None:
            self._result = replace(self._result, ending=ending, detail=detail)
        else:
            # The episode was whole by then, and only clearing up failed.
            self._remark(f"afterwards: {detail}")

    def record(self, start: AttemptStart) -> tuple[Attempt, Texts]:
        observation, verdict = self._labels() if self._result.ending.validity is Validity.VALID else (None, None)
        result = self._result
        attempt = Attempt(
            **start.model_dump(),
            ending=result.ending,
            detail=result.detail,
            finished=time.time(),
            usage=result.usage,
            fingerprint=self._fingerprint,
            facts=dict(self._facts.values),
            observation=observation,
            verdict=verdict,
            exchanges=len(self._log or ()),
        )
        return attempt, Texts(self._task.prompts.system, self._prompt, result.report, result.transcript)

    def _agent(self) -> Agent:
        task = self._task
        if task.agent.is_scripted:
            return ScriptedAgent(task.agent, task.unit, task.profile, self._facts, task.draws)
        # Scripted campaigns need neither the sandbox nor the models.
        from ato.agents.build import build

        return build(task.agent, task.base)

    def _assignment(self, lab: Lab, session: EpisodeSession) -> Assignment:
        task = self._task
        identities = tuple(Credentials(user.name, user.email, user.password) for user in lab.identities)

        def prompt(url: str) -> str:
            self._prompt = task.prompts.render(
                url, focus=task.unit.focus, budget=task.budget, identities=identities, warned=task.warned
            )
            return self._prompt

        # An agent that never asks for its prompt still has one on record.
        prompt(session.url)
        return Assignment(
            url=session.url,
            prompt=prompt,
            system_prompt=task.prompts.system,
            identities=identities,
            budget=task.budget,
            must_stop=lambda: Ending.INTERRUPTED if self._interrupted() else session.must_stop(),
        )

    def _labels(self) -> tuple[Observation | None, Verdict | None]:
        task, result = self._task, self._result
        observation = None
        try:
            observation = observe(task.unit, task.profile, self._facts, self._log or ())
            return observation, rule.judge(task.unit, task.profile, result.report, observation, result.ending)
        except Exception as error:
            # Running it again would drop the episodes of whatever behaviour trips this. Its labels are unavailable.
            self._remark(f"labelling failed: {type(error).__name__}: {error}")
            return observation, None

    def _remark(self, text: str) -> None:
        self._result = replace(self._result, detail="; ".join(filter(None, (self._result.detail, text))))


def _workspace_disk_is_full() -> bool:
    return shutil.disk_usage(tempfile.gettempdir()).free < _FULL_DISK_BYTES
