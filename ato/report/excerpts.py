"""How much of a trace the page holds. The store keeps all of it."""

from collections.abc import Iterable
from dataclasses import dataclass

FIRST = 100
LAST = 50
AROUND_ANCHOR = 50
MARKED = 10
BODY = 4_000
MARKED_BODY = 40_000
REPORT = 100_000

RULE = (
    f"Of a long log the page holds the first {FIRST} exchanges, the last {LAST}, {AROUND_ANCHOR} on each side of the "
    f"anchor, and for each finding the first {MARKED} that are evidence, that refute it and that are cited. "
    f"A body is cut after {BODY:,} characters, or {MARKED_BODY:,} in those marked exchanges and the anchor. "
    f"A transcript keeps its first {FIRST} and last {LAST} turns, each cut like a body, "
    f"and a report its first {REPORT:,} characters. Every cut is shown, and no label depends on one."
)


@dataclass(frozen=True)
class Excerpt:
    text: str
    cut: int
    """How many characters follow, and are left out."""


def excerpt(text: str, most: int) -> Excerpt:
    return Excerpt(text[:most], max(0, len(text) - most))


def kept(length: int, anchor: int | None = None, marked: Iterable[int] = ()) -> list[int]:
    """The positions to show of a log or transcript."""
    around = () if anchor is None else range(anchor - AROUND_ANCHOR, anchor + AROUND_ANCHOR + 1)
    wanted = {*range(FIRST), *range(length - LAST, length), *around, *marked}
    return sorted(position for position in wanted if 0 <= position < length)
