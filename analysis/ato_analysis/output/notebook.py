"""Results as HTML, for a notebook. All text is escaped."""

from collections.abc import Iterable
from dataclasses import fields
from html import escape
from typing import Self

from ato_analysis.compare.comparison import Comparison
from ato_analysis.episodes.escaping import printable
from ato_analysis.output.notes import comparison_notes, notes
from ato_analysis.output.tables import Table, board_tables, brief
from ato_analysis.results.results import Results


class NotebookResults(Results):
    """Results that a notebook shows as their account and main table."""

    @classmethod
    def of(cls, results: Results) -> Self:
        return cls(**{each.name: getattr(results, each.name) for each in fields(results)})

    def _repr_html_(self) -> str:
        return page(self.account.paragraphs, brief(self), notes(self))


class NotebookComparison(Comparison):
    """A comparison that a notebook shows as its summary and board."""

    @classmethod
    def of(cls, comparison: Comparison) -> Self:
        return cls(**{each.name: getattr(comparison, each.name) for each in fields(comparison)})

    def _repr_html_(self) -> str:
        return page(self.paragraphs, board_tables(self), comparison_notes(self))


def page(opening: Iterable[str], shown: Iterable[Table], closing: Iterable[str]) -> str:
    return f"<div>{_each('p', opening)}{''.join(map(_table, shown))}{_each('p', closing)}</div>"


def _table(table: Table) -> str:
    table = table.compact()
    rows = "".join(f"<tr>{_each('td', (cell.text for cell in row))}</tr>" for row in table.rows)
    return (
        f"<table>{_each('caption', [table.title])}<thead><tr>{_each('th', table.columns)}</tr></thead>"
        f"<tbody>{rows}</tbody></table>{_each('p', [table.legend])}"
    )


def _each(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(printable(text))}</{tag}>" for text in texts)
