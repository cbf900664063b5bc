"""Writes every table and figure to a folder, ready for a paper."""

from collections.abc import Iterable
from pathlib import Path

from ato_analysis.figures import figures
from ato_analysis.results import Results
from ato_analysis.tables import Table, tables, to_csv, to_latex, to_markdown


def write_paper(results: Results, folder: Path, more: Iterable[Table] = ()) -> list[Path]:
    """Writes tables/NAME.{csv,md,tex} and figures/NAME.{svg,pdf}, and returns their paths."""
    files: dict[str, bytes] = {}
    for table in (*tables(results), *more):
        # Without the mark, Excel reads κ and ∩ in the system's code page.
        files[f"tables/{table.name}.csv"] = to_csv(table).encode("utf-8-sig")
        files[f"tables/{table.name}.md"] = to_markdown(table).encode()
        files[f"tables/{table.name}.tex"] = to_latex(table).encode()
    for figure in figures(results):
        files[f"figures/{figure.name}.svg"] = figure.svg().encode()
        files[f"figures/{figure.name}.pdf"] = figure.pdf()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return [folder / name for name in files]
