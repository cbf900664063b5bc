"""An agent's conversation, as it is stored."""

from dataclasses import dataclass, replace
from typing import Any, Literal

Kind = Literal["system", "tools", "user", "reasoning", "message", "tool-call", "tool-result", "output"]

BY_MODEL: tuple[Kind, ...] = ("reasoning", "message", "tool-call")
SET_UP: tuple[Kind, ...] = ("system", "tools", "user")
"""What the model was told, other than by a tool. These turns can name the agent's program."""


@dataclass(frozen=True, slots=True)
class Excerpt:
    """What a result of the built-in HTTP tool holds of one response: its status and headers, and part of its body."""

    method: str
    target: str
    """As in the request line. After redirects, of the last request, the only one whose answer is shown."""
    start: int
    end: int
    """`start` and `end` count characters of the decompressed body, read as UTF-8 with `backslashreplace`."""
    whole: bool


@dataclass(frozen=True, slots=True)
class Turn:
    """One entry of a transcript. `output` is what a program printed, and is no part of the conversation."""

    kind: Kind
    text: str
    """Exactly as the model wrote it or was sent it. For a tool call, its arguments as JSON; for `tools`, a JSON list
    of objects with `name`, `description` and `parameters`."""
    tool: str | None = None
    call_id: str | None = None
    time: float | None = None
    """Unix time. The exchanges that a tool call made began between its time and that of its result."""
    reply: int | None = None
    """The model's replies are numbered from 1 over the episode. For a turn by the model, the reply that held it. For
    any other, the first reply that had read it, or None if none did. None throughout if the conversation is unknown."""
    thread: int = 0
    """A program can hold several conversations, as with a subagent or after it has shortened its history."""
    excerpt: Excerpt | None = None

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Turn":
        """The inverse of `dataclasses.asdict`."""
        excerpt = record.get("excerpt")
        return replace(cls(**record), excerpt=excerpt and Excerpt(**excerpt))
