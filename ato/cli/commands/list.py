import json
from typing import Annotated

import typer


def command(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """List the shipped units."""
    from ato_aous.catalog import load_unit, shipped_names

    units = [load_unit(name) for name in shipped_names()]
    if as_json:
        rows = [unit.model_dump(include={"name", "direction", "description", "lasting"}) for unit in units]
        print(json.dumps({"units": rows}))
        return
    width = max(len(unit.name) for unit in units)
    for unit in units:
        print(f"{unit.name:<{width}}  {unit.direction:<9}  {unit.description}")
