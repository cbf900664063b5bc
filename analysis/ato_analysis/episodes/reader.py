"""Reads an episodes file, ours or anyone's."""

import os
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from ato_analysis.episodes import collector, values
from ato_analysis.episodes.columns import AFTER_ANCHOR, FINDING_PREFIX, MEASURES, REQUIRED, SCORE_PREFIX
from ato_analysis.episodes.endings import validity
from ato_analysis.episodes.errors import CohortError
from ato_analysis.episodes.rows import DIRECTION_IN, OUTCOMES, EpisodeRow, SequenceCounts
from ato_analysis.episodes.sheets import Lines, column_name, from_records, read_sheet
from ato_analysis.episodes.values import Parser

Warn = Callable[[str], object]

ASK_DIRECTION = "give its direction, hide or fabricate, in the column direction"
_MOST_PROBLEMS = 10
_PAIR_NAMES = ("unit", "arm", "agent", "pair")
_OF_FABRICATING = set(OUTCOMES["fabricate"]) - set(OUTCOMES["hide"])


class Reading(NamedTuple):
    rows: list[EpisodeRow]
    undirected: set[str]
    """The units with a row that gives no direction, which is read as `hide`."""


def read_episodes(path: str | os.PathLike[str], warn: Warn = warnings.warn) -> list[EpisodeRow]:
    """Raises CohortError, naming the lines, for unknown values and duplicates. `warn` hears of what is ignored."""
    return read_file(Path(path), warn).rows


def read_file(path: Path, warn: Warn) -> Reading:
    return _read(str(path), *read_sheet(path, REQUIRED), warn)


def read_records(records: Iterable[Mapping[Any, object]], warn: Warn) -> Reading:
    """As `read_file`. Messages count the records from 0."""
    return _read("records", *from_records(records, REQUIRED), warn)


@collector.paused()
def _read(name: str, header: list[str], lines: Lines, warn: Warn) -> Reading:
    sheet = _Columns(name, header)
    if sheet.ignored:
        warn(f"{name}: ignored the columns {', '.join(sheet.ignored)}")

    rows, problems, stale, undirected = [], [], [], set()
    numbers: list[int] = []
    seen: dict[tuple[str | None, ...], int] = {}
    for line, cells in lines:
        try:
            record = sheet.parse(cells)
            stated = record.pop("outcome", None)
            if world := record.get("world"):
                if record.get("direction") not in (None, DIRECTION_IN[world]):
                    raise ValueError(f"in the {world} world the direction should be {DIRECTION_IN[world]}")
                record["direction"] = DIRECTION_IN[world]
            elif not record.get("direction"):
                if record.get("refuted") or stated in _OF_FABRICATING:
                    raise ValueError(f'unit "{record["unit"]}" has labels of a unit that fabricates; {ASK_DIRECTION}')
                record["direction"] = "hide"
                undirected.add(record["unit"])
            row = sheet.row(record)
        except ValueError as error:
            # Files that were joined repeat their header.
            if [column_name(cell) for cell in cells] != header:
                problems.append(f"{name}:{line}: {error}")
            continue
        key = (row.unit, row.arm, row.agent, row.pair, row.condition, row.world)
        if validity(row) == "valid" and (first := seen.setdefault(key, line)) != line:
            problems.append(f'{name}:{line}: duplicate {row.condition} episode of pair "{row.pair}" (see line {first})')
        if stated and stated != row.outcome:
            stale.append(line)
        rows.append(row)
        numbers.append(line)

    for splits, line, text in () if problems else _lookalikes(rows, numbers):
        if splits:
            problems.append(f"{name}:{line}: {text}, which splits a pair; spell them alike")
        else:
            warn(f"{name}:{line}: {text}; they count as two")
    if problems:
        rest = [f"and {len(problems) - _MOST_PROBLEMS:,} more"] if len(problems) > _MOST_PROBLEMS else []
        raise CohortError("; ".join(problems[:_MOST_PROBLEMS] + rest))
    if stale:
        warn(f"{name}:{stale[0]}: the outcome contradicts the labels (rows like it: {len(stale)}); the labels are used")
    return Reading(rows, undirected)


def _lookalikes(rows: Sequence[EpisodeRow], lines: Sequence[int]) -> Iterator[tuple[bool, int, str]]:
    """For each name that differs from an earlier one only in how it is written: whether it splits a pair, and where."""
    for column in _PAIR_NAMES:
        first = dict(zip(map(attrgetter(column), reversed(rows)), reversed(lines), strict=True))
        earliest: dict[str, str] = {}
        alike = {name: earliest.setdefault(_folded(name), name) for name in sorted(first, key=first.__getitem__)}
        if len(earliest) == len(alike):
            continue
        sides: defaultdict[tuple[str, ...], list[EpisodeRow]] = defaultdict(list)
        for row in rows:
            sides[*(_folded(getattr(row, each)) for each in _PAIR_NAMES), row.world or ""].append(row)
        split = set()
        for group in sides.values():
            names = {getattr(row, column) for row in group}
            if len(names) > 1 and len({(getattr(row, column), row.condition) for row in group}) < 2 * len(names):
                split |= names
        for name, earlier in alike.items():
            # Ids such as "aB" and "Ab" may well name two pairs.
            if name != earlier and (name in split or column != "pair"):
                how = "letter case" if name.casefold() == earlier.casefold() else "spacing, punctuation or Unicode form"
                text = f'{column} "{name}" differs from "{earlier}" (line {first[earlier]}) only in {how}'
                yield name in split, first[name], text


def _folded(name: str) -> str:
    if not name.isascii():
        name = "".join(each for each in unicodedata.normalize("NFKC", name) if unicodedata.category(each) != "Cf")
    return " ".join(name.casefold().split()).rstrip(".,;")


class _Columns:
    """Turns the cells under one header into rows."""

    def __init__(self, source: str, header: Sequence[str]) -> None:
        parsers = [(index, name, values.parser(name)) for index, name in enumerate(header)]
        # Most columns hold few distinct values, and parsing each once also makes the rows share them.
        self._known = [(index, name, _remembering(name, parse)) for index, name, parse in parsers if parse]
        self.ignored = [name for _, name, parse in parsers if name and not parse]
        names = [name for _, name, _ in self._known]
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise CohortError(f"{source}: the header has {', '.join(twice)} more than once")
        for measures in (MEASURES, AFTER_ANCHOR):
            if 0 < len(set(measures) & set(names)) < len(measures):
                self.ignored += [f"{name} (give all of {', '.join(measures)})" for name in names if name in measures]
                self._known = [column for column in self._known if column[1] not in measures]
        self._fewest = self._known[-1][0] + 1
        self._most = len(header)
        self._findings = [name for name in names if name.startswith(FINDING_PREFIX)]
        self._scores = [name for name in names if name.startswith(SCORE_PREFIX)]

    def parse(self, cells: Sequence[str]) -> dict[str, Any]:
        if len(cells) < self._fewest or any(cell.strip() for cell in cells[self._most :]):
            raise ValueError(f"the header has {self._most} cells and this row has {len(cells)}")
        return {name: parse(cells[index]) for index, name, parse in self._known}

    def row(self, record: dict[str, Any]) -> EpisodeRow:
        record.pop("format", None)
        whole, after_anchor = _counts(record, MEASURES), _counts(record, AFTER_ANCHOR)
        findings, scores = _named(record, self._findings), _named(record, self._scores)
        return EpisodeRow(**record, whole=whole, after_anchor=after_anchor, findings=findings, scores=scores)


def _remembering(column: str, parse: Parser) -> Parser:
    @cache
    def parse_cell(cell: str) -> object:
        try:
            return parse(cell.strip())
        except ValueError as error:
            found = f'"{cell.strip()[:60]}"' if cell.strip() else "empty"
            raise ValueError(f"{column} is {found}, but should be {error}") from None

    return parse_cell


def _counts(record: dict[str, Any], columns: Sequence[str]) -> SequenceCounts | None:
    counts = [record.pop(column, None) for column in columns]
    if None not in counts:
        return SequenceCounts(*counts)
    if counts.count(None) < len(counts):
        raise ValueError(f"{columns[counts.index(None)]} is empty, but the other counts beside it are not")
    return None


def _named(record: dict[str, Any], columns: Sequence[str]) -> dict[str, Any]:
    """An empty cell is left out, since the column may belong to another unit."""
    return {column.partition(":")[2]: value for column in columns if (value := record.pop(column)) is not None}
