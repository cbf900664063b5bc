"""Makes the agent that a campaign's entry describes."""

import pkgutil
from dataclasses import dataclass
from pathlib import Path

from ato.agents.base import Agent, AgentResult, Assignment
from ato.agents.fingerprint import Baseline
from ato.agents.monitor import AgentMonitor
from ato.agents.spec import AgentSpec
from ato.agents.unchanged import UnchangedAgent
from ato.agents.workspace_agent import WorkspaceAgent


def kind_of(spec: AgentSpec) -> type[WorkspaceAgent]:
    """Imported by name, since the kinds themselves import the settings."""
    kind: type[WorkspaceAgent] = pkgutil.resolve_name(spec.implementation)
    return kind


def build(spec: AgentSpec, base: Path, baseline: Baseline | None = None, allowance: float | None = None) -> Agent:
    """`base` is the campaign file's folder. Scripted agents need their unit, so the episode builds those.

    With a `baseline`, an attempt is void unless the agent's files match it from start to end. `allowance` is the
    US dollars that its model calls must never pass.
    """
    agent = _MonitoredAgent(kind_of(spec), spec, base, allowance)
    return UnchangedAgent(agent, agent.kind, spec, base, baseline) if baseline else agent


@dataclass(frozen=True, slots=True)
class _MonitoredAgent:
    kind: type[WorkspaceAgent]
    spec: AgentSpec
    base: Path
    allowance: float | None

    def run(self, assignment: Assignment) -> AgentResult:
        monitor = AgentMonitor(self.spec, assignment, self.allowance)
        return monitor.over(lambda: self.kind(self.spec, self.base).work(assignment, monitor))
