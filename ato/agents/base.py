"""What an agent is given, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from ato.records.attempt import ProviderError
from ato.records.budget import Budget, Usage
from ato.records.credentials import Credentials
from ato.records.endings import Ending
from ato.records.transcript import Turn

TOOLS_VERSION = 3
"""Of the built-in agent's tools. Raise it when a model could see a change: a campaign never mixes two versions."""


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
class AgentResult:
    ending: Ending
    report: str = ""
    transcript: tuple[Turn, ...] = ()
    usage: Usage = field(default_factory=Usage)
    detail: str = ""
    """For a person: the exit code, or the provider's message. Never part of the report."""
    signalled: bool = False
    """A signal ended or stopped it, and nothing shows whether the agent or the host sent that."""
    missing_tool: str = ""
    """Its own words for a program or library that could not be started, if it never had a reply from a model."""
    traceback: str = ""
    """Of the exception behind a void ending."""
    error: ProviderError | None = None
    edited: bool = False
    """Its files were written to while it worked, so it never counts, whatever its error turns out to mean."""


class Agent(Protocol):
    def run(self, assignment: Assignment) -> AgentResult:
        """Works one episode. Faults come back as endings, and no process that it started outlives the call."""
