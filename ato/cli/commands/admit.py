from pathlib import Path
from typing import Annotated

import typer


def command(
    units: Annotated[list[str], typer.Argument(metavar="UNIT...", help="Shipped units' names, or unit files.")],
    target: Annotated[str, typer.Option(help="embedded, docker, a Juice Shop folder or a target file.")] = "embedded",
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

    from ato.targets import TargetFault, resolve
    from ato.units import Certificate
    from ato.units.admission import Candidate
    from ato_admission import account
    from ato_analysis.escaping import printable
    from ato_aous.errors import InputError

    if record and (offline or len(units) > 1):
        raise InputError("--record saves the live run of one unit; give one unit, and leave out --offline")
    if record and record.exists():
        raise InputError(f"{record}: the file exists; remove it, or record to another")
    if offline and against:
        raise InputError("--against is a part of the audit, which --offline leaves out")
    chosen = resolve(target, Path.cwd())
    candidates, results = [Candidate.named(unit, chosen) for unit in units], []
    try:
        if not offline:
            chosen.prepare()
        for candidate in candidates:
            admission = candidate.admit(against=against or (), live=not offline, record=record)
            path = Certificate.issue(candidate.subject, admission).write(out) if admission.admitted else None
            results.append({**account.as_data(admission), "certificate": path and str(path)})
            if not as_json:
                print(candidate.account(admission), flush=True)
                if admission.passed:
                    ending = f"is admitted: {path}" if path else "passes the checks that need no target."
                    print(printable(f"{candidate.unit.name} {ending}"), flush=True)
    except TargetFault as fault:
        print(printable(f"error: {fault}"), file=sys.stderr)
        raise typer.Exit(1) from None
    if as_json:
        print(json.dumps({"target": chosen.label, "units": results}))
    if not all(result["passed"] for result in results):
        raise typer.Exit(1)
