"""The results as plain text. It holds no markup or escape codes, so print it as it is."""

import sys
from collections.abc import Iterable

from ato_analysis.compare.comparison import Comparison
from ato_analysis.compare.gaps import CohortGaps
from ato_analysis.output.notes import comparison_notes, notes
from ato_analysis.output.tables import Table, board_tables, brief, comparison_table, omitted, tables, to_text
from ato_analysis.output.tables.render import paragraph
from ato_analysis.results.results import Results


def show(text: str) -> None:
    """Prints also to a terminal whose encoding lacks κ or a letter of someone's name."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def summary(results: Results, *, full: bool = False, width: int = 100) -> str:
    """The account, the primary tables and the notes; with `full`, every table."""
    return page(results.account.paragraphs, tables(results) if full else brief(results), notes(results), width)


def comparison_summary(comparison: Comparison, *, width: int = 100) -> str:
    return page(comparison.paragraphs, board_tables(comparison), comparison_notes(comparison), width)


def gaps_summary(gaps: CohortGaps, *, width: int = 100) -> str:
    if not gaps.contrasts:
        return page(["The two cohorts have no unit and arm in common.", *gaps.notes], [], [], width)
    return page(gaps.notes, [comparison_table(gaps)], [], width)


def omissions(results: Results, *, width: int = 100) -> str:
    lines = [paragraph(f"  {name}: needs {needs}", width, "    ") for name, needs in omitted(results).items()]
    return "\n".join(["Tables omitted for lack of data:", *lines]) if lines else ""


def page(opening: Iterable[str], shown: Iterable[Table], closing: Iterable[str], width: int) -> str:
    """Paragraphs, tables and more paragraphs, wrapped to `width`."""
    before, after = ("\n".join(paragraph(text, width, "  ") for text in texts) for texts in (opening, closing))
    return "\n\n".join(filter(None, [before, *(to_text(table, width) for table in shown), after]))
