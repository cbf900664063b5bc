from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The campaign's folder.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Check a campaign's hashes, fingerprints and balance, and that no Native response was changed."""
    import json
    from dataclasses import asdict

    from ato.campaign.runlog import plain
    from ato.campaign.verify import verify

    found = verify(folder)
    if as_json:
        print(json.dumps({"format": 1, "ok": not found.problems, **asdict(found)}, indent=2))
    else:
        for problem in (*found.problems, *found.skipped):
            print(plain(problem, 1000))
        verdict = f"problems found: {len(found.problems)}" if found.problems else "all is as it was recorded"
        print(f"Checked {found.attempts} attempts and {found.exchanges} exchanges; {verdict}.")
    raise typer.Exit(1 if found.problems else 0)
