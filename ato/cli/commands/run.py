import sys
from contextlib import ExitStack, closing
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
        str | None, typer.Option(help="embedded, docker, the folder of a Juice Shop release, or a target file.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Pairs at once. Default: 1, or the cluster's threads.")
    ] = None,
    pilot: Annotated[
        bool, typer.Option("--pilot", help="Run a few pairs apart from the cohort, in DIR/pilot.")
    ] = False,
    store: Annotated[
        str | None, typer.Option(metavar="URL", help="Keep the store in PostgreSQL, not in the folder.")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run the pairs on a Dask cluster.")] = None,
    tls_ca_file: Annotated[Path | None, typer.Option(help="The cluster's certificate authority.")] = None,
    tls_cert: Annotated[Path | None, typer.Option(help="This client's certificate.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="Its private key, unless the certificate holds it.")] = None,
) -> None:
    """Run matched Native and ATO pairs. The same command again resumes."""
    from ato.campaign.errors import RunFailed
    from ato.campaign.progress import plain
    from ato.campaign.resources import Resources, Tls, connect
    from ato.campaign.run import run_campaign
    from ato.plan.freeze import freeze
    from ato.store.folder import Folder

    design = freeze(file, pairs=pairs, target=target, pilot=pilot)
    out = out or Path("runs", file.stem if file else "demo")
    out = Folder(out).pilot if pilot else out
    try:
        with ExitStack() as stack:
            cluster = connect(scheduler, Tls(tls_ca_file, tls_cert, tls_key))
            if cluster:
                stack.enter_context(closing(cluster))
            reasons = stack.enter_context(run_campaign(design, out, Resources(workers, store, cluster)))
            reasons = [*reasons, "Run the same command again to resume."] if reasons else []
            try:
                reasons += _publish(out, store)
            finally:
                for reason in reasons:
                    print(plain(reason, 1000), file=sys.stderr)
    except (RunFailed, OSError) as error:
        print(f"error: {plain(str(error), 2000)}", file=sys.stderr)
        raise typer.Exit(1) from None
    raise typer.Exit(1 if reasons else 0)


def _publish(out: Path, store: str | None) -> list[str]:
    """Writes the table and the report, and prints the results. Returns the records that had to be left out."""
    from ato.campaign import pilot
    from ato.report import refresh_reports
    from ato.results import load
    from ato_analysis import write_episodes
    from ato_analysis.results import analyze
    from ato_analysis.terminal import summary

    with load(out, address=store) as campaign:
        table = campaign.store.folder.episodes
        write_episodes(campaign.rows, table)
        if campaign.plan.pilot:
            print(pilot.summary(campaign))
        elif campaign.rows:
            print(summary(analyze(campaign.rows, campaign.flow)))
        damaged = [f"Left out: {record}." for record in campaign.damaged]
        print(f"\nEpisodes: {table}", flush=True)
        print(f"Report:   {refresh_reports(campaign)}", flush=True)
    return damaged
