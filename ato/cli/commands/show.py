from typing import Annotated

import typer


def command(
    unit: Annotated[str, typer.Argument(metavar="UNIT", help="A shipped unit's name, or a path.")],
    resolved: Annotated[bool, typer.Option("--resolved", help="Include what the unit inherits.")] = False,
) -> None:
    """Check a unit and print its YAML."""
    from ato_aous.catalog import unit_text

    print(unit_text(unit, resolved=resolved), end="")
