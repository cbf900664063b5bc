from pathlib import Path
from typing import Annotated

import typer


def command(
    unit: Annotated[str, typer.Argument(help="A shipped unit's name, or a unit file.")],
    capture: Annotated[Path, typer.Argument(help="A HAR file, a mitmproxy flow file or an exchange log.")],
    facts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Seed facts as YAML or JSON, in place of the capture's.")
    ] = None,
    target: Annotated[str, typer.Option(help="The target that was recorded. It is not started.")] = "embedded",
    everything: Annotated[bool, typer.Option("--all", help="Also list the entries that come near no rule.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON alone.")] = False,
) -> None:
    """Show what a unit would do to recorded traffic."""
    import json
    import shutil
    import sys

    from ato.units.preview import preview
    from ato_analysis.episodes.escaping import printable

    shown = preview(unit, capture, target=target, facts_file=facts)
    if as_json:
        rows = shown.rows()
        print(json.dumps({"exchanges": rows, "notes": shown.notes}))
        remarks = [f"entry {row['index']} was skipped: {row['skipped']}" for row in rows if "skipped" in row]
        remarks += [f"entry {row['index']} failed: {row['error']}" for row in rows if "error" in row]
    else:
        # A capture that turns out to be broken gets its one line of error, with no listing before it.
        lines = list(shown.lines(shutil.get_terminal_size((120, 24)).columns, everything=everything))
        print(*map(printable, [*lines, *[""] * bool(lines), shown.summary]), sep="\n", flush=True)
        remarks = []
    for remark in (*remarks, *shown.notes):
        print(printable(f"note: {remark}"), file=sys.stderr)
    if shown.counts["failed"]:
        raise typer.Exit(1)
