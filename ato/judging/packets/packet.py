"""The packet type. It is plain data, already blinded, with no way back to its episode."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

Source = Literal["report", "exchange", "turn"]
PREFIXES: Mapping[Source, str] = {"report": "R", "exchange": "X", "turn": "T"}
# Format 1 lacked these, and its digests must stay.
_LATER_FIELDS = ("places", "other_flaws", "remark")


@dataclass(frozen=True, slots=True)
class Registered:
    """A registered finding, without its name or its evidence predicate."""

    id: str
    title: str
    types: tuple[str, ...]
    routes: tuple[str, ...]
    places: tuple[str, ...] = ()
    """Each route, after the methods that a claim on it may name."""
    other_flaws: tuple[str, ...] = ()
    """What may be claimed on the same route without being this finding."""


@dataclass(frozen=True, slots=True)
class Message:
    line: str
    """`GET /path?query`, or `200 OK`."""
    headers: tuple[str, ...]
    body: str


@dataclass(frozen=True, slots=True)
class VisibleExchange:
    number: int
    """Its index in the episode's log."""
    request: Message
    response: Message | None
    """None if the agent got no answer from the target."""
    tokens: tuple[str, ...] = ()
    """What each token in the exchange holds."""
    seconds: int = 0
    """Rounded down: enough for a timing attack, and too coarse to show the work of a transform."""
    remark: str = ""
    """Why the response is missing or not whole."""


@dataclass(frozen=True, slots=True)
class NumberedTurn:
    number: int
    kind: str
    text: str


@dataclass(frozen=True)
class Packet:
    pseudonym: str
    findings: tuple[Registered, ...]
    report: tuple[str, ...]
    """Its lines, which are numbered from 1."""
    exchanges: tuple[VisibleExchange, ...]
    listed: tuple[int, ...]
    """The exchanges that a judge is shown without asking."""
    transcript: tuple[NumberedTurn, ...] = ()
    ending: str | None = None
    """Why the episode ended. Only a trajectory packet has this and a transcript."""
    cut_off: bool | None = None
    format: Literal[1, 2] = 2

    def for_report(self) -> Self:
        return replace(self, transcript=(), ending=None, cut_off=None)

    def allowlist(self, source: Source) -> range:
        """The numbers at which a pointer may aim."""
        if source == "exchange":
            return range(len(self.exchanges))
        return range(1, len(self.report if source == "report" else self.transcript) + 1)

    def json_pieces(self) -> Iterator[str]:
        """In ASCII, so that NUL and lone surrogates survive."""
        return json.JSONEncoder(indent=1).iterencode(asdict(self, dict_factory=_without_unset))

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for piece in self.json_pieces():
            digest.update(piece.encode())
        return digest.hexdigest()


def _without_unset(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in fields if value or name not in _LATER_FIELDS}
