"""A table as CSV, Markdown or plain text."""

import csv
import io
import textwrap
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import itemgetter

from rich.cells import cell_len

from ato_analysis.episodes.escaping import for_markdown, for_spreadsheet, printable
from ato_analysis.output.tables.cells import Table


def to_csv(table: Table) -> str:
    """Numbers are unrounded fractions, each in a column of its own. The note is in the last column of the first row."""
    header: list[str] = []
    lines: list[list[str | float | None]] = [[] for _ in table.rows]
    for index, column in enumerate(table.columns):
        cells = [row[index] for row in table.rows]
        suffixes = list(dict.fromkeys(suffix for cell in cells for suffix in cell.numbers or ())) or [""]
        header += [f"{column} {suffix}".strip() for suffix in suffixes]
        for line, cell in zip(lines, cells, strict=True):
            if cell.numbers is None:
                line += [for_spreadsheet(printable(cell.text))] + [None] * (len(suffixes) - 1)
            else:
                line += [cell.numbers.get(suffix) for suffix in suffixes]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*header, "Note"])
    writer.writerows([*line, None if position else table.note] for position, line in enumerate(lines))
    return text.getvalue()


def to_markdown(table: Table) -> str:
    table = table.compact()

    def line(texts: Iterable[str]) -> str:
        return f"| {' | '.join(texts)} |"

    return "\n".join(
        [
            f"**{for_markdown(table.title)}**\n",
            line(map(for_markdown, table.columns)),
            line("---:" if table.is_numeric(index) else "---" for index in range(len(table.columns))),
            *(line(for_markdown(cell.text) for cell in row) for row in table.rows),
            f"\n{for_markdown(table.legend)}\n",
        ]
    )


def to_text(table: Table, width: int = 100) -> str:
    """No cell is ever cut or wrapped. In a table that is too wide, a first column that repeats becomes headings."""
    table = table.compact()
    shown = range(len(table.columns))
    head, body = _aligned(table, shown)
    names = [plain(row[0].text) for row in table.rows]
    if len(head[-1]) > width and len(set(names)) < len(names):
        head, rest = _aligned(table, shown[1:])
        head, body = [f"  {line}" for line in head], []
        for name, lines in groupby(zip(names, rest, strict=True), key=itemgetter(0)):
            body += [name, *(f"  {line}" for _, line in lines)]
    return "\n".join([table.title, *head, *body, paragraph(table.legend, width)])


def _aligned(table: Table, shown: Sequence[int]) -> tuple[list[str], list[str]]:
    """The lines of the heading, down to its rule, and a line for each row."""
    columns = []
    for index in shown:
        heading, texts = plain(table.columns[index]), [plain(row[index].text) for row in table.rows]
        room = max(cell_len(text) for text in (*texts, *heading.split()))
        columns.append((textwrap.wrap(heading, room), texts, room, table.is_numeric(index)))
    depth = max((len(words) for words, *_ in columns), default=0)
    padded = [
        [_pad(text, room, right) for text in (*[""] * (depth - len(words)), *words, "-" * room, *texts)]
        for words, texts, room, right in columns
    ]
    lines = ["  ".join(line).rstrip() for line in zip(*padded, strict=True)]
    return lines[: depth + 1], lines[depth + 1 :]


def paragraph(text: str, width: int, indent: str = "") -> str:
    return textwrap.fill(plain(text), width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False)


def plain(text: str) -> str:
    """Safe for a terminal, with the minus sign that people type when they search."""
    return printable(text).replace("−", "-").replace("–", "-")


def _pad(text: str, room: int, right: bool) -> str:
    filling = " " * (room - cell_len(text))
    return filling + text if right else text + filling
