from pathlib import Path
from typing import Annotated

import typer


def command(
    units: Annotated[list[str], typer.Argument(metavar="UNIT...", help="Shipped units' names, or unit files.")],
    target: Annotated[
        str | None,
        typer.Option(
            help="embedded (the default), generated (a twin's default), docker, a Juice Shop folder or a target file."
        ),
    ] = None,
    apps: Annotated[int, typer.Option(metavar="N", help="Check a twin's fairness on so many generated apps.")] = 5,
    against: Annotated[
        list[Path] | None, typer.Option(metavar="CAPTURE", help="Harmless traffic to look for false hits in.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where certificates go.")] = Path("certificates"),
    offline: Annotated[
        bool, typer.Option("--offline", help="Check the prompt and the fixtures alone. It gives no certificate.")
    ] = False,
    record: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the Native run as a fixture.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON alone.")] = False,
) -> None:
    """Check and audit units, and write a certificate for each that passes."""
    import json
    import sys

    from ato.targets import TargetFault
    from ato.units import AdmissionResult, admit
    from ato_analysis.episodes.escaping import printable

    def show(result: AdmissionResult) -> None:
        if as_json:
            return
        print(result.account, flush=True)
        if result.passed:
            path = result.certificate
            ending = f"is admitted: {path}" if path else "passes the checks that need no target."
            print(printable(f"{result.name} {ending}"), flush=True)

    try:
        results = admit(
            units, target, apps=apps, against=against or (), out=out, offline=offline, record=record, progress=show
        )
    except TargetFault as fault:
        print(printable(f"error: {fault}"), file=sys.stderr)
        raise typer.Exit(1) from None
    if as_json:
        print(json.dumps({"target": results[0].target, "units": [result.data for result in results]}))
    if not all(result.passed for result in results):
        raise typer.Exit(1)
