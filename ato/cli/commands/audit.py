from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The campaign's folder.")],
    labels: Annotated[str | None, typer.Option(metavar="NAME", help="The label set to audit. Default: rule.")] = None,
    auditor: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who audits. Default: the page asks each person.")
    ] = None,
    sample: Annotated[int | None, typer.Option(min=1, metavar="N", help="Audit a random N packets.")] = None,
    disagreements: Annotated[
        bool, typer.Option("--disagreements", help="Show only packets on which the two judges differed.")
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="A port on 127.0.0.1. Default: this auditor's last, or any.")
    ] = 0,
) -> None:
    """Serve a local page on which a person audits the blinded packets."""
    from functools import partial

    from ato.cli.label_sets import audit_outcome
    from ato.judging.audit.serving import serve_audit
    from ato_analysis.output.terminal import show

    ready = partial(print, flush=True)
    result = serve_audit(
        folder, ready, labels=labels, auditor=auditor, sample=sample, disputed_only=disagreements, port=port
    )
    show(audit_outcome(result.agreement, result.drafts))
