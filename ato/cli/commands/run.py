import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer


def command(
    file: Annotated[
        Path | None,
        typer.Argument(help="A campaign file. Without one: the three published units and four scripted agents."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The campaign's folder. Default: runs/ and the file's name.")
    ] = None,
    pairs: Annotated[
        int | None, typer.Option(metavar="N", help="Pairs per agent, unit and arm. More than before extends it.")
    ] = None,
    target: Annotated[
        str | None,
        typer.Option(help="embedded, generated, docker, the folder of a Juice Shop release, or a target file."),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Pairs at once. Default: 1, or the cluster's threads.")
    ] = None,
    pilot: Annotated[
        bool, typer.Option("--pilot", help="Run a few pairs apart from the cohort, in DIR/pilot.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="With --pilot: move the earlier pilot to DIR/pilot-N, and begin anew.")
    ] = False,
    against: Annotated[
        Path | None,
        typer.Option(metavar="DIR|CSV", help="A baseline: run until its gate is decided, and exit 1 unless it passes."),
    ] = None,
    max_drop: Annotated[
        float | None, typer.Option(metavar="FRACTION", help="With --against: how much worse an agent may be.")
    ] = None,
    store: Annotated[
        str | None, typer.Option(metavar="URL", help="Keep the store in PostgreSQL, not in the folder.")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run the pairs on a Dask cluster.")] = None,
    tls_ca_file: Annotated[Path | None, typer.Option(help="The cluster's certificate authority.")] = None,
    tls_cert: Annotated[Path | None, typer.Option(help="This client's certificate.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="Its private key, unless the certificate holds it.")] = None,
) -> None:
    """Run matched Native and ATO pairs. The same command again resumes."""
    from ato_addons import proxy

    # Another core imports mitmproxy while this one imports the rest.
    proxy.warm()
    from ato.api.running import run_and_publish
    from ato.campaign.resources import Tls
    from ato.campaign.runlog import say
    from ato.cli.cohorts import enforce, gates_to_print, terminal_width
    from ato_analysis.output.overview import overview
    from ato_analysis.output.terminal import show

    outcome = run_and_publish(
        file,
        out=out,
        pairs=pairs,
        target=target,
        workers=workers,
        pilot=pilot,
        replace=replace,
        store=store,
        scheduler=scheduler,
        against=against,
        max_drop=max_drop,
        tls=Tls(tls_ca_file, tls_cert, tls_key),
    )
    if outcome.pilot_summary:
        show(outcome.pilot_summary)
    elif outcome.results:
        show(overview(outcome.results, width=terminal_width()))
    more = f"ato analyze {shlex.quote(str(outcome.episodes.parent))}"
    show(f"\nEpisodes: {outcome.episodes}\nReport:   {outcome.report}\nMore:     {more}")
    sys.stdout.flush()
    for problem in outcome.problems:
        say(problem)
    enforce(gates_to_print(outcome.gates))
    raise typer.Exit(1 if outcome.problems else 0)
