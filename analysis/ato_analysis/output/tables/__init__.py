"""Every table of the results, as typed objects with renderers."""

from collections.abc import Collection

from ato_analysis.output.tables import diagnosis, primary, trust, twins
from ato_analysis.output.tables.board import board_tables
from ato_analysis.output.tables.cells import Cell, Table
from ato_analysis.output.tables.latex import to_latex
from ato_analysis.output.tables.primary import comparison_table
from ato_analysis.output.tables.render import to_csv, to_markdown, to_text
from ato_analysis.results.results import Results

__all__ = [
    "BRIEF",
    "Cell",
    "Table",
    "board_tables",
    "brief",
    "comparison_table",
    "omitted",
    "tables",
    "to_csv",
    "to_latex",
    "to_markdown",
    "to_text",
]

BRIEF = (
    *("discernment", "designs", "verification", "false-claims", "retention", "agents"),
    *("sensitivity", "doses", "paths", "conduct"),
)
"""The tables that are shown unless all are asked for."""

_LAYOUTS = (*twins.LAYOUTS, *primary.LAYOUTS, *diagnosis.LAYOUTS, *trust.LAYOUTS)


def tables(results: Results, only: Collection[str] | None = None) -> list[Table]:
    """Those that have rows, in reading order."""
    wanted = [layout for layout in _LAYOUTS if only is None or layout.name in only]
    return [table for layout in wanted if (table := layout.fill(results)).rows]


def brief(results: Results) -> list[Table]:
    """The primary tables. That by agent is too wide for a terminal with its intervals."""
    intervals = ("95% score interval", "95% exact interval", "95% sequential interval")
    return [table.compact(intervals if table.name == "agents" else ()) for table in tables(results, BRIEF)]


def omitted(results: Results) -> dict[str, str]:
    """The name of each table for which the rows hold no data, and what it needs."""
    if not any(result.pooled.shown_difference for result in results.all):
        return {}
    return {layout.name: layout.needs for layout in _LAYOUTS if layout.needs and not layout.fill(results).rows}
