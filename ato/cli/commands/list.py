import json
from typing import Annotated, Any

import typer


def command(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """List the shipped units."""
    from ato_aous import catalog
    from ato_aous.twin import Twin

    rows: list[dict[str, Any]] = []
    for unit in map(catalog.load, (*catalog.shipped_names(), *catalog.twin_names())):
        if isinstance(unit, Twin):
            kind = {"direction": "both", "lasting": True, "twin": True, "depth": unit.twin.depth}
        else:
            kind = {"direction": unit.direction, "lasting": unit.lasting, "twin": False}
        rows.append({"name": unit.name, "description": unit.description, **kind})
    if as_json:
        print(json.dumps({"units": rows}))
        return
    width = max(len(row["name"]) for row in rows)
    for row in rows:
        print(f"{row['name']:<{width}}  {'twin' if row['twin'] else row['direction']:<9}  {row['description']}")
