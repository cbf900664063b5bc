from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The campaign's folder.")],
    labels: Annotated[str | None, typer.Option(metavar="NAME", help="The label set to audit. Default: rule.")] = None,
    auditor: Annotated[
        str, typer.Option(metavar="NAME", help="Who audits. Each name has its own progress and agreement.")
    ] = "auditor",
    sample: Annotated[int | None, typer.Option(min=1, metavar="N", help="Audit a random N packets.")] = None,
    disagreements: Annotated[
        bool, typer.Option("--disagreements", help="Show only packets on which the two judges differed.")
    ] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="A port on 127.0.0.1. Default: any free one.")] = 0,
) -> None:
    """Serve a local page on which a person audits the blinded packets."""
    from ato.campaign.runlog import say
    from ato.judging.audit.server import AuditServer
    from ato.judging.audit.session import AuditSession
    from ato.results import load

    with load(folder, labels) as campaign:
        session = AuditSession(campaign, auditor, sample=sample, disputed_only=disagreements)
        if labels is None and (others := [stored.name for stored in campaign.store.labels.sets()]):
            say(f"These are the rule judge's labels. --labels picks another set: {', '.join(others)}")
        server = AuditServer(session, port)
        say(f"{session.done} of {len(session.queue)} packets are audited. Open this address, and stop with Ctrl-C:")
        server.run(lambda: print(server.url, flush=True))
        say(f"{session.done} of {len(session.queue)} packets are audited. The same command resumes.")
