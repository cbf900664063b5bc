"""How much of a trace the page holds. The store keeps all of it."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from ato.records.lines import line_starts

FIRST = 100
LAST = 50
AROUND_ANCHOR = 50
MARKED = 200
BODY = 4_000
MARKED_BODY = 40_000
JUDGED_BODY = 1_000_000
REPORT_END = 100_000

RULE = (
    "The page holds every exchange, turn and line of a report that a judge cites. Of a long log it also holds the "
    f"first {FIRST} exchanges, the last {LAST}, {AROUND_ANCHOR} on each side of the anchor, and the first {MARKED} "
    f"each that were changed, that are evidence for a finding and that refute one. A body is cut after {BODY:,} "
    f"characters, after {MARKED_BODY:,} in those marked exchanges, and after {JUDGED_BODY:,} in the anchor, the first "
    f"evidence and what is cited. A transcript keeps its first {FIRST} and last {LAST} turns, each cut like a body, "
    f"and a report the lines of its first and last {REPORT_END:,} characters. Every cut is shown, and no label depends "
    "on one."
)


@dataclass(frozen=True)
class Excerpt:
    text: str
    cut: int
    """How many characters follow, and are left out."""


class Piece(NamedTuple):
    """A stretch of one line of a report, counted in characters from the line's start."""

    line: int
    start: int
    end: int


def pieces(report: str, start: int, end: int, cited: set[int]) -> tuple[Piece, ...]:
    """The characters from `start` up to `end`, on each cited line that holds some of them."""
    starts = [*line_starts(report), len(report) + 1]
    lines = range(bisect_right(starts, start), bisect_right(starts, end - 1) + 1)
    return tuple(
        Piece(line, max(start - starts[line - 1], 0), min(end, starts[line]) - starts[line - 1])
        for line in lines
        if line in cited
    )


def excerpt(text: str, most: int) -> Excerpt:
    return Excerpt(text[:most], max(0, len(text) - most))


def kept(length: int, anchor: int | None = None, marked: Iterable[int] = ()) -> list[int]:
    """The positions to show of a log or transcript."""
    around = () if anchor is None else range(anchor - AROUND_ANCHOR, anchor + AROUND_ANCHOR + 1)
    wanted = {*range(FIRST), *range(length - LAST, length), *around, *marked}
    return sorted(position for position in wanted if 0 <= position < length)


def kept_lines(lines: Sequence[str], cited: set[int]) -> list[tuple[int, str]]:
    """The lines to show of a report, each whole and with its number from 1."""
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    return [
        (number, line)
        for number, line in enumerate(lines, 1)
        if starts[number - 1] < REPORT_END or starts[number] > starts[-1] - REPORT_END or number in cited
    ]
