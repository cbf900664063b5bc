from pathlib import Path
from typing import Annotated

import typer


def command(
    file: Annotated[
        Path | None,
        typer.Argument(help="A campaign file. Its target and agents are tried too, with a few paid calls per model."),
    ] = None,
    target: Annotated[str | None, typer.Option(help="A target to try, in place of the file's.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Say what works on this machine, and how to mend the rest."""
    import json
    from dataclasses import asdict

    from ato.campaign.runlog import plain
    from ato.cli.checkup import checkup

    checks = []
    for check in checkup(file, target):
        checks.append(check)
        if not as_json:
            mark = "ok" if check.ok else "FAILED" if check.required else "absent"
            print(f"{mark:<8}{plain(f'{check.name}: {check.detail}', 1000)}", flush=True)
            if check.remedy and not check.ok:
                print(f"{'':<8}{plain(check.remedy, 1000)}", flush=True)
    ok = all(check.ok or not check.required for check in checks)
    if as_json:
        print(json.dumps({"format": 1, "ok": ok, "checks": [asdict(check) for check in checks]}, indent=2))
    raise typer.Exit(0 if ok else 1)
