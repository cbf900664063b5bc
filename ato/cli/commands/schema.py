from typing import Annotated

import typer


def command(kind: Annotated[str, typer.Argument(help="unit, campaign or target.")] = "unit") -> None:
    """Print the JSON Schema of unit, campaign or target files, for an editor."""
    from ato.units.schemas import schema_text

    print(schema_text(kind), end="")
