from pathlib import Path
from typing import Annotated

import typer


def command(
    name: Annotated[str, typer.Argument(help="The unit's name. Its file is NAME.yaml.")],
    capture: Annotated[
        Path | None, typer.Option("--from", metavar="CAPTURE", help="Draft it from one exchange of this capture.")
    ] = None,
    exchange: Annotated[
        int | None, typer.Option(metavar="N", help="Which exchange, from 0. Without it, they are listed.")
    ] = None,
    extends: Annotated[str | None, typer.Option(metavar="UNIT", help="Write a variant of this unit.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the files go.")] = Path(),
    target: Annotated[str, typer.Option(help="The target that was recorded. It is not started.")] = "embedded",
) -> None:
    """Write a commented unit to start from."""
    import shlex
    import shutil
    import sys

    from ato.units.authoring import list_exchanges, new_unit
    from ato_analysis.episodes.escaping import printable

    if capture and exchange is None and not extends:
        lines = list_exchanges(capture, shutil.get_terminal_size((120, 24)).columns)
        print(*map(printable, lines), sep="\n", flush=True)
        if not sys.stdin.isatty():
            print("Nothing is written yet. Choose an exchange with --exchange N.", file=sys.stderr)
            return
        exchange = int(typer.prompt("Which exchange should the unit change", type=int))
    new = new_unit(name, out=out, capture=capture, exchange=exchange, extends=extends, target=target)
    for note in new.notes:
        print(printable(f"note: {note}"), file=sys.stderr)
    print(printable(f"Wrote {', '.join(map(str, new.files))}."))
    on_target = ["--target", target] * (target != "embedded")
    print(printable(f"Edit the unit, then run: {shlex.join(['ato', 'admit', str(new.files[0]), *on_target])}"))
