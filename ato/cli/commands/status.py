from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The campaign's folder.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show a campaign's progress, faults and spending, also while it runs."""
    import json
    from dataclasses import asdict

    from ato.campaign.status import read_status
    from ato.store import Store

    with Store.open(folder) as store:
        status = read_status(store)
    print(json.dumps(asdict(status), indent=2) if as_json else status.text())
