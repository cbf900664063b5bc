from pathlib import Path
from typing import Annotated

import typer


def command(
    sources: Annotated[
        list[Path], typer.Argument(metavar="DIR|CSV...", help="Campaign folders or episodes files, which are pooled.")
    ],
    labels: Annotated[
        str | None, typer.Option(metavar="NAME", help="A label set from `ato judge`. Default: the rule judge's.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Where to write. Default: in a single DIR, or beside the first source."),
    ] = None,
) -> None:
    """Write the HTML report, and tables, figures, methods and references for a paper."""
    from ato.cli.cohorts import warn
    from ato.report.build import write_files
    from ato.results.cohort import open_cohort
    from ato_analysis.episodes.escaping import printable

    with open_cohort(sources, labels, warn) as cohort:
        page, paper = write_files(cohort, out)
    typer.echo(f"Report: {printable(str(page))}\nFor a paper: {printable(str(paper))}")
