"""A table as LaTeX floats that fit a two-column article. Type is never scaled: cells wrap, and long tables continue."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile, zip_longest

from ato_analysis.episodes.escaping import for_latex, printable
from ato_analysis.output.tables.cells import Cell, Table

# The narrowest of the usual two-column layouts, which is ACL's. That of a plain two-column `article` is wider.
COLUMN_POINTS, PAGE_POINTS = 218, 455
MAKE_ROOM = r"\ifnum\deadcycles>40 \clearpage\fi"
"""Goes before a float. Many in a row with no text between them would otherwise fill LaTeX's queue and stop the run."""
_GAP, _WIDEST_GAP = 6, 12
_MOST_LINES = {COLUMN_POINTS: 32, PAGE_POINTS: 40}
"""Of rows, by the table's room. A caption takes more lines in a column."""
_LONGEST_WORD = 14
_WORD = re.compile(rf"[^ -]{{1,{_LONGEST_WORD}}}-?|[ -]")
_WORD_IN_PROSE = re.compile(r"[^ -]{1,20}-?|[ -]")
_QUOTED = re.compile(r'"([^"]*)"')


@dataclass(frozen=True, slots=True)
class _Column:
    index: int
    least: float
    """The width in points of its longest word."""
    natural: float
    """The width at which only its heading wraps."""
    numeric: bool


def to_latex(table: Table) -> str:
    """One `table` if it fits a column, else one `table*`. What is longer or wider than a page continues in more."""
    table = table.compact()
    columns = [_measure(table, index) for index in range(len(table.columns))]
    caption = rf"\caption{{{prose(f'{table.title}. {table.legend}')}}}\label{{tab:{table.name}}}"
    continued = rf"\addtocounter{{table}}{{-1}}\caption[]{{{prose(table.title)}, continued.}}"
    names = [row[0].text for row in table.rows]
    # A first column that repeats becomes headings, which lets many a table fit one column of the page.
    headed = len(set(names)) < len(names) and len(columns) > 1
    columns = columns[headed:]
    narrow = _total(column.natural for column in columns) <= COLUMN_POINTS
    environment, room = ("table", COLUMN_POINTS) if narrow else ("table*", PAGE_POINTS)
    tabulars = [
        tabular for group in _side_by_side(columns) for tabular in _tabulars(table, _widths(group), headed, room)
    ]
    lines = [r"% Needs \usepackage{booktabs}."]
    for number, tabular in enumerate(tabulars):
        lines += [
            MAKE_ROOM,
            rf"\begin{{{environment}}}[tp]",
            continued if number else caption,
            r"\smallskip\centering\fontsize{8}{10}\selectfont",
            tabular,
            rf"\end{{{environment}}}",
        ]
    return "\n".join(lines) + "\n"


def _total(widths: Iterable[float]) -> float:
    return sum(width + _GAP for width in widths) - _GAP


def _side_by_side(columns: Sequence[_Column]) -> Iterator[Sequence[_Column]]:
    """As many columns at a time as a page holds, each time led by those that name the rows."""
    names = list(takewhile(lambda column: not column.numeric, columns[:3]))
    group = list(names)
    for column in columns[len(names) :]:
        if _total(each.least for each in (*group, column)) > PAGE_POINTS:
            yield group
            group = list(names)
        group.append(column)
    yield group


def _widths(columns: Sequence[_Column]) -> dict[_Column, float]:
    """Each gets its least width and an equal share of the rest, of which it passes on what it does not need.

    Numbers are served first and in full, since a broken interval is harder to read than a wrapped name.
    """
    spare, widths = PAGE_POINTS - _total(column.least for column in columns), {}
    for done, column in enumerate(sorted(columns, key=lambda each: (not each.numeric, each.natural - each.least))):
        widths[column] = min(column.natural, column.least + spare / (1 if column.numeric else len(columns) - done))
        spare -= widths[column] - column.least
    return {column: widths[column] for column in columns}


def _tabulars(table: Table, widths: Mapping[_Column, float], headed: bool, room: int) -> Iterator[str]:
    def cell(column: _Column, text: str, *, heading: bool = False) -> str:
        if _width(_spelled(text)) <= widths[column]:
            return breakable(text)
        box = rf"\parbox[{'b' if heading else 't'}]{{{widths[column]:.1f}pt}}"
        return rf"{box}{{\ragged{'left' if column.numeric else 'right'}\strut {breakable(text)}\strut}}"

    gap = min(_WIDEST_GAP, _GAP + (room - _total(widths.values())) / len(widths))
    alignment = "".join("r" if column.numeric else "l" for column in widths)
    head = " & ".join(cell(column, table.columns[column.index], heading=True) for column in widths)
    for rows in _pages(table.rows, widths, headed, _MOST_LINES[room]):
        body = []
        for name, own in groupby(rows, lambda row: row[0].text):
            if headed:
                body.append(_heading(name, widths))
            body += [" & ".join(cell(column, row[column.index].text) for column in widths) + r" \\" for row in own]
        start = [
            rf"\setlength{{\tabcolsep}}{{{gap / 2:.2f}pt}}",
            rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}\toprule",
            rf"{head} \\ \midrule",
        ]
        yield "\n".join([*start, *body, r"\bottomrule\end{tabular}"])


def _heading(name: str, widths: Mapping[_Column, float]) -> str:
    box = rf"\parbox[t]{{{_total(widths.values()):.0f}pt}}{{\raggedright\itshape {breakable(name)}\strut}}"
    return rf"\addlinespace[2pt]\multicolumn{{{len(widths)}}}{{@{{}}l@{{}}}}{{\rlap{{{box}}}}} \\"


def _measure(table: Table, index: int) -> _Column:
    texts = [_spelled(row[index].text) for row in table.rows]
    least = max(_width(word) for text in (table.columns[index], *texts) for word in _WORD.findall(text) or [""])
    return _Column(index, least, max([least, *map(_width, texts)]), table.is_numeric(index))


def _spelled(text: str) -> str:
    """As it will be printed, with each letter that pdflatex lacks written as its number."""
    return "".join(escaped if "(U+" in (escaped := for_latex(letter)) else letter for letter in printable(text))


def _width(text: str) -> float:
    """At least that of Computer Modern at 8 pt, the widest of the usual typefaces."""
    return 1 + sum(
        8.8 if letter in "MW@→" else 7.1 if letter in "m%&#+−<>=∩×" else 6.7 if letter.isupper() or letter == "w"
        else 3.4 if letter in " .,:;'()[]-fijlrst" else 4.3 if letter.isdigit() or letter in "/aceo" else 4.8
        for letter in text
    )  # fmt: skip


def breakable(text: str, words: re.Pattern[str] = _WORD) -> str:
    """Escaped, with a place to break in each word that could be wider than its column, such as a path."""
    pieces = words.findall(_spelled(text))
    joints = ("" if before[-1] in " -" or after in " -" else r"\allowbreak{}" for before, after in pairwise(pieces))
    return "".join(for_latex(piece) + joint for piece, joint in zip_longest(pieces, joints, fillvalue=""))


def prose(text: str) -> str:
    """For a paragraph or a caption, with opening and closing quotation marks."""
    return breakable(_QUOTED.sub(r"“\1”", text).replace("`", ""), _WORD_IN_PROSE)


def paragraphs(texts: Iterable[str]) -> str:
    """Names and hashes cannot be hyphenated, so the spaces between them must be free to stretch."""
    return "{\\sloppy\n" + "\n\n".join(map(prose, texts)) + "\\par}"


def _pages(
    rows: Sequence[Sequence[Cell]], widths: Mapping[_Column, float], headed: bool, most: int
) -> Iterator[list[Sequence[Cell]]]:
    """Of at most so many lines. The rows under one heading stay together, unless they alone are too many."""

    def height(row: Sequence[Cell]) -> int:
        return max(_lines(_spelled(row[column.index].text), width) for column, width in widths.items())

    part: list[Sequence[Cell]] = []
    used = 0.0
    for name, group in groupby(rows, lambda row: row[0].text):
        own, heading = list(group), headed * (0.2 + _lines(_spelled(name), _total(widths.values())))
        whole = heading + sum(map(height, own))
        used += heading
        for number, row in enumerate(own):
            needed = whole - heading if number == 0 and whole <= most else height(row)
            if part and used + needed > most:
                yield part
                part, used = [], heading
            part.append(row)
            used += height(row)
    yield part


def _lines(text: str, width: float) -> int:
    return len(textwrap.wrap(text, max(1, int(len(text) * width / _width(text))))) or 1
