"""What every table of results has in common."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ato_analysis.episodes.rows import CONTROLS
from ato_analysis.output.notes import stamp_line
from ato_analysis.output.tables.cells import Cell, Table
from ato_analysis.results.results import Results, UnitResult
from ato_analysis.stats.wording import side_name

Row = Sequence[Cell | str]
Rows = Iterable[Row]

POINTS = "Differences are in percentage points."
_UNDER_A_STOPPING_RULE = {"95% score interval": "95% sequential interval", "Exact p": "Sequential p"}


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
    units: str = ""

    def fill(self, results: Results) -> Table:
        return table(self.name, self.title, self.columns, self.rows(results), self.note, results.all, self.units)


def table(
    name: str,
    title: str,
    columns: tuple[str, ...],
    rows: Rows,
    note: str,
    about: Sequence[UnitResult] = (),
    units: str = "",
) -> Table:
    """Where a row is led by the name of a control arm, the headings stop calling its second side ATO."""
    cells = tuple(tuple(Cell(cell) if isinstance(cell, str) else cell for cell in row) for row in rows)
    shown = {row[0].text for row in cells}
    controls = {each.arm: each.arm_kind for each in about if each.arm_kind in CONTROLS and each.name in shown}
    if controls and "ATO" in " ".join((title, *columns, note)):
        title, note, *headings = (text.replace("ATO", "ATO or control") for text in (title, note, *columns))
        columns = tuple(headings)
        note += "".join(f' In arm "{arm}" the control is a {side_name(kind)}.' for arm, kind in controls.items())
    if any(each.pooled.looks.most for each in about):
        columns = tuple(_UNDER_A_STOPPING_RULE.get(column, column) for column in columns)
    return Table(name, title, columns, cells, f"{note} {stamp_line(about)}".strip(), units)


def per_unit(rows: Callable[[UnitResult], Rows]) -> Callable[[Results], Rows]:
    """The rows of each unit and arm in turn, led by its name."""
    return lambda results: [(result.name, *row) for result in results.all for row in rows(result)]
