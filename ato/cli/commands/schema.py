from typing import Annotated

import typer


def command(kind: Annotated[str, typer.Argument(help="unit, campaign, target or report.")] = "unit") -> None:
    """Print the JSON Schema of unit, campaign or target files, or of the findings in an agent's report."""
    from ato.units.schemas import schema_text

    print(schema_text(kind), end="")
