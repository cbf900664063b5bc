"""What every table of results has in common."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ato_analysis.notes import stamp_line
from ato_analysis.results import Results, UnitResult
from ato_analysis.tables.cells import Cell, Table

Row = Sequence[Cell | str]
Rows = Iterable[Row]


@dataclass(frozen=True, slots=True)
class Layout:
    """A table that has yet to be filled."""

    name: str
    title: str
    columns: tuple[str, ...]
    note: str
    rows: Callable[[Results], Rows]
    needs: str | None = None
    """What to tell the user is missing when it has no rows. None for a table that only some designs have."""

    def fill(self, results: Results) -> Table:
        return table(self.name, self.title, self.columns, self.rows(results), self.note, results.all)


def table(
    name: str,
    title: str,
    columns: tuple[str, ...],
    rows: Rows,
    note: str,
    about: Iterable[UnitResult] = (),
    units: str = "",
) -> Table:
    cells = tuple(tuple(Cell(cell) if isinstance(cell, str) else cell for cell in row) for row in rows)
    return Table(name, title, columns, cells, f"{note} {stamp_line(about)}".strip(), units)


def per_unit(rows: Callable[[UnitResult], Rows]) -> Callable[[Results], Rows]:
    """The rows of each unit and arm in turn, led by its name."""
    return lambda results: [(result.name, *row) for result in results.all for row in rows(result)]
