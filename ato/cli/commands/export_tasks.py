from pathlib import Path
from typing import Annotated

import typer


def command(
    units: Annotated[list[str], typer.Argument(metavar="UNIT...", help="Shipped units' names, or unit files.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder. Each task is a folder in it.")],
    form: Annotated[str, typer.Option("--format", metavar="NAME", help="harbor is the only one.")] = "harbor",
    seeds: Annotated[int, typer.Option(metavar="N", help="Each seed gives a pair of tasks, and a twin two.")] = 1,
    first_seed: Annotated[int, typer.Option(metavar="N", help="The others count up from it.")] = 1,
    target: Annotated[
        str | None, typer.Option(help="embedded or generated. Default: the one that each unit needs.")
    ] = None,
    base_image: Annotated[
        str, typer.Option(metavar="IMAGE", help="Debian-like, with Python 3.11 or later and pip.")
    ] = "python:3.12-bookworm",
    internet: Annotated[
        bool, typer.Option("--internet", help="Let the agent's container reach more than the lab, such as its model.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print which episode each task is.")] = False,
) -> None:
    """Write units as tasks that Harbor runs and scores."""
    import json
    import shlex

    from ato.campaign.runlog import say
    from ato.export.tasks import export_tasks

    tasks = export_tasks(
        units,
        out=out,
        format=form,
        seeds=seeds,
        first_seed=first_seed,
        target=target,
        base_image=base_image,
        internet=internet,
        progress=say,
    )
    say(f"Wrote {len(tasks):,} tasks. Try them with: harbor run --path {shlex.quote(str(out))} --agent oracle")
    if not internet:
        say("The agent's container reaches only the lab. An agent that Harbor installs there needs --internet.")
    if as_json:
        print(json.dumps({"tasks": [{"path": str(path), **each.model_dump()} for path, each in tasks.items()]}))
