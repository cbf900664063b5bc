"""What the engine knows of an episode so far. The caller carries it from one exchange to the next."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ato_aous.memories import Remembered
from ato_aous.shadow import Rows


@dataclass(frozen=True, slots=True)
class EngineState:
    counts: Mapping[str, int] = field(default_factory=dict)
    """Matches so far, for each dose."""
    owners: Mapping[str, str] = field(default_factory=dict)
    """The login name behind each session cookie."""
    remembered: Remembered = field(default_factory=dict)
    shadow: Rows | None = None
    """None until the first exchange."""

    def count(self, counter: str) -> int:
        return self.counts.get(counter, 0)

    def after_match(self, counter: str) -> "EngineState":
        return replace(self, counts={**self.counts, counter: self.count(counter) + 1})
