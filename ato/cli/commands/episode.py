from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The campaign's folder.")],
    name: Annotated[
        str | None,
        typer.Argument(help="An attempt (p000003.2), a side (p000003-ato) or a pair. Without one, all are listed."),
    ] = None,
    labels: Annotated[str | None, typer.Option(metavar="NAME", help="A label set. Default: the rule judge's.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Also print the prompts, headers and bodies.")] = False,
) -> None:
    """Print a stored episode: its exchanges and their changes, the agent's output, its report, and its labels."""
    from ato.debugging.stored import listing, traces
    from ato.results import load

    with load(folder, labels) as campaign:
        if name is None:
            print(listing(campaign))
            return
        for trace in traces(campaign, name):
            print(*trace.lines(full=full), "", sep="\n")
