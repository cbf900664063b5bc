"""Hands the analysis's tables to the page's sections, so that none is shown twice and none is forgotten."""

from collections.abc import Iterable, Sequence

from ato_analysis.output.tables import Cell, Table


class UnplacedTables:
    def __init__(self, tables: Iterable[Table]) -> None:
        self._tables = {table.name: table for table in tables}
        self._left = dict(self._tables)

    def has(self, *names: str) -> bool:
        return any(name in self._tables for name in names)

    def take(self, *names: str) -> list[Table]:
        return [self._left.pop(name) for name in names if name in self._left]

    def rest(self) -> list[Table]:
        return self.take(*self._left)

    @staticmethod
    def words(table: Table, row: Sequence[Cell], column: int) -> list[str]:
        """What the number in a cell counts."""
        return [table.title, *(cell.text for cell in row if cell.numbers is None), table.columns[column]]
