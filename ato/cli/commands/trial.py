from pathlib import Path
from typing import Annotated

import typer


def command(
    file: Annotated[Path | None, typer.Argument(help="A campaign file. Without one: the scripted agents.")] = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Default: the file's first.")] = None,
    unit: Annotated[
        str | None, typer.Option(metavar="NAME", help="Any shipped name or path. Default: the file's first.")
    ] = None,
    condition: Annotated[str, typer.Option(metavar="native|ato", help="The side to run.")] = "ato",
    world: Annotated[
        str | None, typer.Option(metavar="flawed|sound", help="The world of a twin. Default: flawed.")
    ] = None,
    arm: Annotated[str, typer.Option(metavar="NAME", help="One of the file's arms.")] = "main",
    target: Annotated[
        str | None,
        typer.Option(help="embedded, generated, docker, the folder of a Juice Shop release, or a target file."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the log and the report there, for `ato score`.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Also print the prompts, headers and bodies.")] = False,
) -> None:
    """Run one agent on one side of one unit, outside any campaign, and print the episode."""
    from ato_addons import proxy

    # Another core imports mitmproxy while this one imports the rest.
    proxy.warm()
    from ato.debugging.trial import run_trial
    from ato.records.endings import Validity

    trace = run_trial(file, agent=agent, unit=unit, arm=arm, condition=condition, world=world, target=target, out=out)
    print(*trace.lines(full=full), sep="\n")
    raise typer.Exit(0 if trace.attempt.validity is Validity.VALID else 1)
