"""A table as LaTeX floats that fit a two-column article. Type is never scaled: cells wrap, and long tables continue."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ato_analysis.escaping import for_latex, printable
from ato_analysis.tables.cells import Cell, Table

# Lengths are in points. The page is that of `\documentclass[twocolumn]{article}`, which is smaller than publishers'.
_COLUMN, _PAGE = 229, 469
_GAP = 6
_MOST_LINES = 40
_LONGEST_WORD = 14
_WORD = re.compile(rf"[^ -]{{1,{_LONGEST_WORD}}}-?|[ -]")


@dataclass(frozen=True, slots=True)
class _Column:
    least: float
    """The width of its longest word."""
    natural: float
    """The width at which only its heading wraps."""
    numeric: bool


def to_latex(table: Table) -> str:
    """One `table` if it fits a column, else one `table*`; a table longer than a page continues in further floats."""
    table = table.compact()
    columns = [_measure(table, index) for index in range(len(table.columns))]
    gaps = _GAP * (len(columns) - 1)
    room = _COLUMN if sum(column.natural for column in columns) + gaps <= _COLUMN else _PAGE
    environment = "table" if room == _COLUMN else "table*"
    # Each column gets its least width, and a share of whatever the user's own page leaves over.
    wishes = [column.natural - column.least + 1 for column in columns]
    shares = [wish / sum(wishes) for wish in wishes]
    taken = sum(column.least for column in columns) + gaps
    widths = [column.least + share * (room - taken) for column, share in zip(columns, shares, strict=True)]
    if room - taken > sum(wishes):
        formats = [_format(column, f"{column.natural:.0f}pt") for column in columns]
    else:
        formats = [
            _format(column, rf"\dimexpr{share - 0.0005:.4f}\linewidth{column.least - share * taken:+.1f}pt")
            for column, share in zip(columns, shares, strict=True)
        ]

    lines = [r"% Needs \usepackage{array,booktabs}."]
    for number, rows in enumerate(_parts(table.rows, widths)):
        caption = rf"\caption{{{for_latex(f'{table.title}. {table.note}')}}}\label{{tab:{table.name}}}"
        continued = rf"\addtocounter{{table}}{{-1}}\caption[]{{{for_latex(table.title)}, continued.}}"
        lines += [
            rf"\begin{{{environment}}}[tp]",
            continued if number else caption,
            rf"\smallskip\centering\fontsize{{8}}{{10}}\selectfont\setlength{{\tabcolsep}}{{{_GAP / 2:g}pt}}",
            r"\begin{tabular}{@{}",
            *formats,
            r"@{}}\toprule",
            _row(table.columns) + r" \midrule",
            *(_row(cell.text for cell in row) for row in rows),
            rf"\bottomrule\end{{tabular}}\end{{{environment}}}",
        ]
    return "\n".join(lines) + "\n"


def _measure(table: Table, index: int) -> _Column:
    texts = [printable(row[index].text) for row in table.rows]
    least = max(_width(word) for text in (table.columns[index], *texts) for word in _WORD.findall(text) or [""])
    return _Column(least, max([least, *map(_width, texts)]), table.is_numeric(index))


def _width(text: str) -> float:
    """At least that of Computer Modern at 8 pt, the widest of the usual typefaces."""
    return 1 + sum(
        8.8 if letter in "MW@→" else 7.1 if letter in "m%&#+−<>=∩×" else 6.7 if letter.isupper() or letter == "w"
        else 3.4 if letter in " .,:;'()[]-fijlrst" else 4.3 if letter.isdigit() or letter in "/aceo" else 4.8
        for letter in text
    )  # fmt: skip


def _format(column: _Column, width: str) -> str:
    return rf"  >{{\ragged{'left' if column.numeric else 'right'}\arraybackslash}}p{{{width}}}"


def _row(texts: Iterable[str]) -> str:
    return " & ".join(map(breakable, texts)) + r" \\"


def breakable(text: str) -> str:
    """Escaped, with a place to break in each word that could be wider than its column, such as a hash."""
    pieces = _WORD.findall(printable(text))
    return "".join(for_latex(piece) + r"\allowbreak{}" * (len(piece) >= _LONGEST_WORD) for piece in pieces)


def _parts(rows: Sequence[Sequence[Cell]], widths: Sequence[float]) -> Iterator[list[Sequence[Cell]]]:
    part: list[Sequence[Cell]] = []
    used = 0
    for row in rows:
        height = max(_lines(printable(cell.text), width) for cell, width in zip(row, widths, strict=True))
        if part and used + height > _MOST_LINES:
            yield part
            part, used = [], 0
        part.append(row)
        used += height
    yield part


def _lines(text: str, width: float) -> int:
    return len(textwrap.wrap(text, max(1, int(len(text) * width / _width(text))))) or 1
