from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The campaign's folder.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Measure how well the condition and the agent can be guessed from the packets' metadata."""
    import json
    from dataclasses import asdict

    from ato.cli.judges import table
    from ato.judging.blinding import measure
    from ato.results import load
    from ato_analysis.output.terminal import show
    from ato_analysis.stats.wording import p_value, percent

    with load(folder) as campaign:
        found = measure(campaign)
    rows = [
        (guess.secret, guess.features, f"{percent(guess.accuracy)}%", f"{percent(guess.chance)}%", p_value(guess.p))
        for guess in found.guesses
    ]
    if as_json:
        show(json.dumps(asdict(found), indent=2))
    elif rows:
        title = f"Guesses from the metadata of {found.packets} packets ({found.blocked} more were blocked)"
        note = (
            "A small p means that the metadata gives the secret away. Sizes and statuses are part of the evidence and "
            "cannot be hidden. A judge also reads the content, so it may guess better than this."
        )
        show(table(title, ("Secret", "Guessed from", "Accuracy", "Chance", "p"), rows, note))
    else:
        show("Nothing can be measured: it takes at least two pairs of one unit.")
