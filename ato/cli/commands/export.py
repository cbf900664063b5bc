import sys
from pathlib import Path
from typing import Annotated

import typer

from ato.export.formats import FORMATS


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A campaign folder.")],
    form: Annotated[
        str, typer.Option("--format", metavar="NAME", help=f"{', '.join(FORMATS)}, or PACKAGE.MODULE:FUNCTION.")
    ],
    out: Annotated[Path, typer.Option(metavar="PATH", help="A new or empty folder to write.")],
    labels: Annotated[str | None, typer.Option(metavar="NAME", help="The label set for atif and rollouts.")] = None,
) -> None:
    """Write a campaign in a format that other tools read."""
    from ato.export.writing import export_campaign

    _, written, episodes = export_campaign(folder, format=form, out=out, labels=labels)
    print(f"Wrote {written} of {episodes} episodes to {out}", file=sys.stderr)
    if written < episodes:
        raise typer.Exit(1)
