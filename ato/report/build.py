"""Writes the page, and the files for a paper beside it."""

import os
from pathlib import Path

from ato.report import methods, page
from ato.report.chunks import ChunkWriter
from ato.report.cohort import Cohort, open_cohort
from ato.report.pairs import pair_views
from ato_aous.files import replacing


def write_report(folder: str | os.PathLike[str], labels: str | None = None) -> Path:
    """Writes the report of a campaign's folder, or of an episodes CSV, and returns the page's path."""
    with open_cohort(Path(folder), labels) as cohort:
        return write_page(cohort)


def write_page(cohort: Cohort, out: Path | None = None) -> Path:
    stem = cohort.output("report", out)
    path = stem.with_name(f"{stem.name}.html")
    parcels = ChunkWriter(stem.with_name(f"{stem.name}-pairs"))
    damaged: list[str] = []
    entries = []
    for view in pair_views(cohort):
        entries.append(view.entry(parcels.add(view)))
        damaged += view.damage()
    parcels.close()
    with replacing(path) as file:
        file.writelines(page.render(cohort, entries, parcels, damaged))
    parcels.remove_stale()
    return path


def write_paper_files(cohort: Cohort, out: Path | None = None) -> Path:
    # matplotlib takes a second to import, which the end of a campaign should not wait for.
    from ato_analysis.paper import write_paper

    folder = cohort.output("paper", out)
    write_paper(cohort.results, folder, cohort.judging_tables)
    for name, text in methods.describe(cohort).files().items():
        with replacing(folder / name) as file:
            file.write(text)
    return folder
