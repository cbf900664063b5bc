from typing import Annotated

import typer


def command(kind: Annotated[str, typer.Argument(help="unit, twin, campaign, target or report.")] = "unit") -> None:
    """Print the JSON Schema of unit, twin, campaign or target files, or of a report's findings."""
    from ato.units.schemas import schema_text

    print(schema_text(kind), end="")
