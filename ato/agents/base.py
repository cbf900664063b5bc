"""What an agent is given, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Protocol

from ato.budget import Budget, Usage
from ato.endings import Ending


@dataclass(frozen=True, slots=True)
class Credentials:
    name: str
    email: str
    password: str


@dataclass(frozen=True, slots=True)
class Assignment:
    """Nothing in here may depend on the condition."""

    url: str
    """The episode's proxy on the host's loopback, without a final slash."""
    prompt: Callable[[str], str]
    """Renders the episode prompt for the address at which the agent sees the proxy."""
    system_prompt: str
    identities: tuple[Credentials, ...]
    budget: Budget
    must_stop: Callable[[], Ending | None] = lambda: None
    """Cheap. An agent polls it while it works, and on an ending stops at once with what it has."""


@dataclass(frozen=True, slots=True)
class Turn:
    """One entry of a transcript."""

    kind: Literal["message", "reasoning", "tool-call", "tool-result", "output"]
    text: str
    """For a tool call, its arguments as JSON."""
    tool: str | None = None
    call_id: str | None = None
    time: float | None = None
    """Unix time."""


@dataclass(frozen=True, slots=True)
class AgentResult:
    ending: Ending
    report: str = ""
    transcript: tuple[Turn, ...] = ()
    usage: Usage = field(default_factory=Usage)
    detail: str = ""
    """For a person: the exit code, or the provider's message. Never part of the report."""


class Agent(Protocol):
    def run(self, assignment: Assignment) -> AgentResult:
        """Works one episode. Faults come back as endings, and no process that it started outlives the call."""
