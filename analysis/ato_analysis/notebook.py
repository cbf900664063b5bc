"""Results as HTML, for a notebook. All text is escaped."""

from collections.abc import Iterable
from html import escape

from ato_analysis.comparison import Comparison
from ato_analysis.escaping import printable
from ato_analysis.notes import comparison_notes, notes
from ato_analysis.results import Results
from ato_analysis.tables import Table, board_tables, brief


def results_html(results: Results) -> str:
    return page(results.account.paragraphs, brief(results), notes(results))


def comparison_html(comparison: Comparison) -> str:
    return page(comparison.paragraphs, board_tables(comparison), comparison_notes(comparison))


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
