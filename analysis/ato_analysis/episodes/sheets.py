"""Finds the table in a delimited file, whatever its encoding, separator and title lines."""

import csv
import difflib
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer

from ato_analysis.episodes.errors import CohortError

Lines = Iterator[tuple[int, list[str]]]

_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
# Without this list, short Windows text is taken for another code page.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_NOT_TEXT = {b"PK\x03\x04": "a workbook or zip file", b"\xd0\xcf\x11\xe0": "a workbook", b"\x1f\x8b": "a gzip file"}


def column_name(text: str) -> str:
    """Letter case and spacing do not matter, except in the name after a colon."""
    kind, colon, name = text.strip("\ufeff").partition(":")
    return re.sub(r"[\s_-]+", "_", kind.strip().casefold()) + colon + name.strip()


def read_sheet(path: Path, required: Sequence[str]) -> tuple[list[str], Lines]:
    """The column names, and each row under them that is not empty, with its line number."""
    text = _decode(path)
    lines = io.StringIO(text, newline="")
    start, separator = _find_header(path, list(islice(lines, _TITLE_LINES)), required)
    lines.seek(0)
    rows = _rows(path, islice(lines, start, None), separator, start)
    return [column_name(cell) for cell in next(rows)[1]], rows


def from_records(records: Iterable[Mapping[Any, object]], required: Sequence[str]) -> tuple[list[str], Lines]:
    """Records as the cells of a sheet, so that they are read by the same rules."""
    records = list(records)
    keys = list(dict.fromkeys(key for record in records for key in record)) if records else list(required)
    header = [column_name(str(key)) for key in keys]
    if missing := [name for name in required if name not in header]:
        raise CohortError(f"the records lack {', '.join(missing)}")
    lines = enumerate([_cell(record.get(key)) for key in keys] for record in records)
    return header, (line for line in lines if any(line[1]))


def _cell(value: object) -> str:
    if isinstance(value, list | tuple):
        return " ".join(map(str, value))
    # These are how Python, numpy and pandas spell a missing value.
    return "" if not isinstance(value, str) and str(value) in ("None", "nan", "<NA>", "NaT") else str(value)


def _decode(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise CohortError(f"{path}: {error.strerror}") from error
    for start, kind in _NOT_TEXT.items():
        if data.startswith(start):
            raise CohortError(f"{path}: this is {kind}; save the table as CSV")
    if not (readings := charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS)):
        raise CohortError(f"{path}: this is not text in UTF-8, UTF-16, UTF-32 or Windows-1252; save it as UTF-8")
    # An odd name can make Windows-1252 look tidier than the UTF-8 that was meant.
    return str(max(readings, key=lambda reading: "utf_8" in reading.could_be_from_charset))


def _find_header(path: Path, lines: Sequence[str], required: Sequence[str]) -> tuple[int, str]:
    if not any(line.strip() for line in lines):
        raise CohortError(f"{path}: the file is empty; it needs a header with the columns {', '.join(required)}")
    candidates = [
        (index, separator, _names(line, separator)) for index, line in enumerate(lines) for separator in _SEPARATORS
    ]
    index, separator, names = max(candidates, key=lambda candidate: len(set(required) & set(candidate[2])))
    missing = [name for name in required if name not in names]
    if len(missing) == len(required):
        raise CohortError(f"{path}: found no header with the columns {', '.join(required)}")
    if missing:
        spare = [name for name in names if name not in required]
        hints = [
            f'; is "{near}" meant as "{name}"?'
            for name in missing
            for near in difflib.get_close_matches(name, spare, 1, 0.8)
        ]
        raise CohortError(f"{path}:{index + 1}: the header lacks {', '.join(missing)}{''.join(hints[:1])}")
    return index, separator


def _names(line: str, separator: str) -> list[str]:
    try:
        return [column_name(cell) for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error:
        return []


def _rows(path: Path, lines: Iterator[str], separator: str, skipped: int) -> Lines:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = skipped + 1
    try:
        for cells in reader:
            # Old Windows tools end a file with Ctrl-Z, and a table pasted from Markdown ends with a fence.
            if any(cell.strip().strip("\x1a`") for cell in cells):
                yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise CohortError(f"{path}:{line}: {error}; is a quotation mark left open?") from error
