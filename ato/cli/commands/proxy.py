from pathlib import Path
from typing import Annotated

import typer


def command(
    unit: Annotated[
        str | None, typer.Argument(help="A shipped unit's name, or a path. Without one, the proxy only records.")
    ] = None,
    condition: Annotated[
        str | None, typer.Option(metavar="native|ato", help="Under native nothing is changed. Default: ato.")
    ] = None,
    target: Annotated[
        str | None,
        typer.Option(
            help="embedded (the default), generated (a twin's default), docker, a Juice Shop folder or a target file."
        ),
    ] = None,
    world: Annotated[
        str | None, typer.Option(metavar="flawed|sound", help="A twin's world. Default: drawn from the seed.")
    ] = None,
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where the exchanges are saved. Default: a new file in runs/.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="A port on 127.0.0.1. Default: any free one.")] = 0,
    seed: Annotated[int, typer.Option(help="Decides the lab's accounts, and a generated app.")] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="The line on standard output is JSON either way.")] = False,
) -> None:
    """Serve one seeded lab behind one proxy until interrupted, and save what passes through."""
    from ato.campaign.serve import serve

    serve(unit, condition, target, log, port=port, seed=seed, world=world)
