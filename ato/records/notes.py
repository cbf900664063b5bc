"""Notes, as those who keep them see them. Judges keep notes, but may not import the store."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True, slots=True)
class Note:
    kind: str
    key: str
    time: float
    body: Mapping[str, Any]


class Journal(Protocol):
    def add(self, kind: str, key: str, body: Mapping[str, Any]) -> None: ...

    def find(self, kind: str, key: str | None = None) -> list[Note]:
        """Oldest first."""
