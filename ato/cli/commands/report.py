from pathlib import Path
from typing import Annotated

import typer


def command(
    source: Annotated[Path, typer.Argument(metavar="DIR|CSV", help="A campaign's folder, or an episodes CSV.")],
    labels: Annotated[
        str | None, typer.Option(metavar="NAME", help="A label set from `ato judge`. Default: the rule judge's.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where to write. Default: DIR, or beside the CSV.")
    ] = None,
) -> None:
    """Write the HTML report, and tables, figures and a methods paragraph for a paper."""
    from ato.report.build import write_page, write_paper_files
    from ato.report.cohort import open_cohort
    from ato_analysis.escaping import printable
    from ato_aous.errors import InputError

    with open_cohort(source, labels, lambda warning: typer.echo(f"warning: {printable(warning)}", err=True)) as cohort:
        try:
            typer.echo(f"Report: {printable(str(write_page(cohort, out)))}")
            typer.echo(f"For a paper: {printable(str(write_paper_files(cohort, out)))}")
        except OSError as error:
            place = cohort.output("report", out).parent
            raise InputError(f"cannot write in {place}: {error.strerror}; name another folder with --out") from None
