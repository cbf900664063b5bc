"""Every table of the results, as typed objects with renderers."""

from ato_analysis.results import Results
from ato_analysis.tables import diagnosis, primary, trust
from ato_analysis.tables.cells import Cell, Table
from ato_analysis.tables.primary import comparison_table
from ato_analysis.tables.render import to_csv, to_latex, to_markdown, to_text

__all__ = ["Cell", "Table", "comparison_table", "omitted", "tables", "to_csv", "to_latex", "to_markdown", "to_text"]

_LAYOUTS = (*primary.LAYOUTS, *diagnosis.LAYOUTS, *trust.LAYOUTS)


def tables(results: Results) -> list[Table]:
    """Those that have rows, in reading order."""
    return [table for layout in _LAYOUTS if (table := layout.fill(results)).rows]


def omitted(results: Results) -> dict[str, str]:
    """The name of each table for which the rows hold no data, and what it needs."""
    if not any(result.pooled.pairs for result in results.all):
        return {}
    return {layout.name: layout.needs for layout in _LAYOUTS if layout.needs and not layout.fill(results).rows}
