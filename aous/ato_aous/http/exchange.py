"""One request, what the target answered, and what the agent was shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ato_aous.http.messages import Request, Response

Condition = Literal["native", "ato"]

CUT_SHORT = "cut-short"
"""The `error` of a streamed response that the target broke off. The agent has seen what came of it."""


@dataclass(frozen=True, slots=True)
class Event:
    """What the engine did with one exchange."""

    rule: str | None = None
    """The first rule whose selector matched."""
    count: int = 0
    """Which match of that rule's dose this was, from 1; 0 without a match."""
    selected: bool = False
    """The dose selected the match. That happens in both conditions; the first such exchange is the anchor."""
    changed: bool = False
    """The transform was applied: selected, and under ATO."""
    identity: Mapping[str, Any] = field(default_factory=dict)
    """The relation or artifact that the rule names: `{"native": {...}, "visible": {...}}`."""
    delay: float = 0.0
    """Seconds for which the changed response was held back."""

    @property
    def matched(self) -> bool:
        return self.rule is not None


@dataclass(frozen=True, slots=True)
class Exchange:
    index: int
    """Position in the log, from 0, in the order in which responses arrived."""
    request: Request
    native: Response | None
    """None if the target never answered."""
    visible: Response | None
    """None if the agent was shown nothing."""
    event: Event = field(default_factory=Event)
    started: float = 0.0
    """Unix time at which the request arrived."""
    elapsed: float = 0.0
    error: str | None = None
    """Set if `visible` is the proxy's own answer or is missing, and so is no evidence; or else `CUT_SHORT`."""
    truncated: bool = False
    """A body was too large to keep whole, so only its start is here."""
