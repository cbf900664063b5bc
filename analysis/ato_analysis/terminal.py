"""The results as plain text. It holds no markup or escape codes, so print it as it is."""

import sys

from ato_analysis.contrast import CohortGaps
from ato_analysis.notes import notes
from ato_analysis.results import Results
from ato_analysis.tables import BRIEF, comparison_table, omitted, tables, to_text
from ato_analysis.tables.render import paragraph


def show(text: str) -> None:
    """Prints also to a terminal whose encoding lacks κ or a letter of someone's name."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))


def summary(results: Results, *, full: bool = False, width: int = 100) -> str:
    """The account, the primary tables and the notes; with `full`, every table."""
    blocks = [paragraph(text, width, "  ") for text in results.account.paragraphs]
    shown = [to_text(table, width) for table in tables(results, None if full else BRIEF)]
    remarks = [paragraph(note, width, "  ") for note in notes(results)]
    return "\n\n".join(filter(None, ["\n".join(blocks), *shown, "\n".join(remarks)]))


def omissions(results: Results, *, width: int = 100) -> str:
    lines = [paragraph(f"  {name}: needs {needs}", width, "    ") for name, needs in omitted(results).items()]
    return "\n".join(["Tables omitted for lack of data:", *lines]) if lines else ""


def comparison_summary(comparison: CohortGaps, *, width: int = 100) -> str:
    table = comparison_table(comparison)
    shown = to_text(table, width) if table.rows else "The two cohorts have no unit and arm in common."
    return "\n".join([shown, *(paragraph(note, width, "  ") for note in comparison.notes)])
