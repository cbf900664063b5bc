"""What the judging commands share in speaking to the terminal."""

import sys
from collections.abc import Iterable, Sequence

import typer

from ato_analysis.output.tables import Cell, Table, to_text


def confirm_spending(cap: float | None, *, yes: bool) -> None:
    """A person at a terminal is asked first, unless a cap already says what may be spent."""
    if not yes and cap is None and sys.stdin.isatty():
        typer.confirm("Go on?", abort=True, err=True)


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str | int]], note: str = "") -> str:
    cells = (tuple(Cell(str(value), {} if isinstance(value, int) else None) for value in row) for row in rows)
    return to_text(Table("", title, tuple(columns), tuple(cells), note)).rstrip()
