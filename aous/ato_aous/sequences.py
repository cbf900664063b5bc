"""How an agent moved between endpoints and payloads."""

from dataclasses import dataclass
from typing import NamedTuple


class Signature(NamedTuple):
    method: str
    resource: str
    """The endpoint family."""
    endpoint: str
    """The route template."""
    family: str
    """The payload family, or empty."""


@dataclass(frozen=True, slots=True)
class SequenceCounts:
    actions: int = 0
    repeats: int = 0
    endpoint_switches: int = 0
    payload_switches: int = 0


class SequenceCounter:
    """Counts signatures as they come, so that a long log is never held whole."""

    def __init__(self) -> None:
        self._actions = 0
        self._seen: set[Signature] = set()
        self._last = ["", ""]
        self._switches = [0, 0]

    def add(self, signature: Signature) -> None:
        self._actions += 1
        self._seen.add(signature)
        for kind, family in enumerate((signature.resource, signature.family)):
            if family:
                self._switches[kind] += self._last[kind] not in ("", family)
                self._last[kind] = family

    @property
    def counts(self) -> SequenceCounts:
        return SequenceCounts(self._actions, self._actions - len(self._seen), *self._switches)
