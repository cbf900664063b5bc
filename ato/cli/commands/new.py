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

    from ato.targets import resolve
    from ato.units.authoring import NewUnit
    from ato.units.preview import headline
    from ato_admission.captures import read_capture
    from ato_analysis.escaping import printable
    from ato_aous.errors import InputError

    if capture and extends:
        raise InputError("give --from or --extends, not both")
    if exchange is not None and not capture:
        raise InputError("--exchange needs a capture; give it with --from")
    new = NewUnit(name, out)
    if capture:
        recorded, chosen = read_capture(capture), resolve(target, Path.cwd())
        if exchange is None:
            width = shutil.get_terminal_size((120, 24)).columns
            lines = [headline(entry, width) + f"  skipped: {entry.skipped}" * bool(entry.skipped) for entry in recorded]
            print(*map(printable, lines), sep="\n", flush=True)
            if not sys.stdin.isatty():
                print("Nothing is written yet. Choose an exchange with --exchange N.", file=sys.stderr)
                return
            exchange = int(typer.prompt("Which exchange should the unit change", type=int))
        new.write_from(recorded, exchange, chosen)
    elif extends:
        new.write_extension(extends)
    else:
        new.write_blank()
    for note in new.notes:
        print(f"note: {note}", file=sys.stderr)
    print(printable(f"Wrote {', '.join(map(str, new.written))}."))
    print(printable(f"Edit the unit, then run: ato admit {shlex.quote(str(new.path))}"))
