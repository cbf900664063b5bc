"""Makes the agent that a campaign's entry describes."""

from dataclasses import dataclass
from pathlib import Path

from ato.agents.base import Agent, AgentResult, Assignment
from ato.agents.kind import AgentKind
from ato.agents.monitor import AgentMonitor
from ato.agents.spec import AgentSpec
from ato.plugins import load_plugin
from ato_aous.errors import InputError


def kind_of(spec: AgentSpec) -> type[AgentKind]:
    """Raises InputError if a plug-in cannot be imported or is no kind of agent."""
    found = load_plugin(spec.implementation, "agent")
    if not (isinstance(found, type) and issubclass(found, AgentKind)):
        raise InputError(
            f'the agent "{spec.implementation}" is no subclass of ato.agents.kind.AgentKind; '
            'a plain function goes under "function"'
        )
    return found


def build(spec: AgentSpec, base: Path) -> Agent:
    """`base` is the campaign file's folder. Scripted agents need their unit, so the episode builds those."""
    return _MonitoredAgent(kind_of(spec), spec, base)


@dataclass(frozen=True, slots=True)
class _MonitoredAgent:
    kind: type[AgentKind]
    spec: AgentSpec
    base: Path

    def run(self, assignment: Assignment) -> AgentResult:
        monitor = AgentMonitor(self.spec, assignment)
        return monitor.over(lambda: self.kind(self.spec, self.base).work(assignment, monitor))
