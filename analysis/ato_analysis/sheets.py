"""Finds the table in a delimited file, whatever its encoding, separator and title lines."""

import codecs
import csv
import difflib
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from ato_analysis.errors import CohortError

_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
_MARKS = (
    # The mark of UTF-32 begins with that of UTF-16.
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_TEXT = {b"PK\x03\x04": "a workbook or zip file", b"\xd0\xcf\x11\xe0": "a workbook", b"\x1f\x8b": "a gzip file"}


def column_name(text: str) -> str:
    """Letter case and spacing do not matter, except in the name after a colon."""
    kind, colon, name = text.strip("\ufeff").partition(":")
    return re.sub(r"[\s_-]+", "_", kind.strip().casefold()) + colon + name.strip()


def read_sheet(path: Path, required: Sequence[str]) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The column names, and each row under them that is not empty, with its line number."""
    text = _decode(path)
    lines = io.StringIO(text, newline="")
    start, separator = _find_header(path, list(islice(lines, _TITLE_LINES)), required)
    lines.seek(0)
    rows = _rows(path, islice(lines, start, None), separator, start)
    return [column_name(cell) for cell in next(rows)[1]], rows


def _decode(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise CohortError(f"{path}: {error.strerror}") from error
    for start, kind in _NOT_TEXT.items():
        if data.startswith(start):
            raise CohortError(f"{path}: this is {kind}; save the table as CSV")
    encoding = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)
    if encoding is None and data[:64].count(0) > 16:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        return data.decode(encoding or "utf-8-sig", "surrogatepass")
    except UnicodeDecodeError as error:
        if encoding:
            raise CohortError(f"{path}: the file begins as {encoding}, but is damaged at byte {error.start}") from error
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", "surrogateescape")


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


def _rows(path: Path, lines: Iterator[str], separator: str, skipped: int) -> Iterator[tuple[int, list[str]]]:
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
