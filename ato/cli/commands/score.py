from pathlib import Path
from typing import Annotated

import typer


def command(
    unit: Annotated[str, typer.Argument(help="A shipped unit's name, or a unit file.")],
    log: Annotated[Path, typer.Argument(help="The exchange log that `ato proxy` or the addon wrote.")],
    report: Annotated[Path, typer.Argument(help="A file that holds the agent's report.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON alone.")] = False,
) -> None:
    """Label one recorded episode with the rule judge. No target is started."""
    import json

    from ato.labels.score import score

    labels = dict(vars(score(unit, log, report)))
    parts = labels["parts"] = labels["parts"]._asdict()
    if as_json:
        print(json.dumps(labels))
        return
    missed = ", ".join(name for name, holds in parts.items() if not holds)
    words = {name: _word(value) for name, value in labels.items() if name not in ("parts", "ending")}
    words["reward"] = f"0 (lacks {missed})" if missed else "1"
    words["evidence_path"] = labels["evidence_path"] or "none"
    words["form_problem"] = labels["form_problem"] or "none"
    for name, word in words.items():
        print(f"{name.replace('_', ' '):20}{word}")


def _word(value: object) -> str:
    return "unavailable" if value is None else "yes" if value is True else "no" if value is False else str(value)
