"""An agent's conversation, as it is stored."""

from dataclasses import dataclass
from typing import Literal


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
