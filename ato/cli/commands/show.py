from typing import Annotated

import typer


def command(
    unit: Annotated[str, typer.Argument(metavar="UNIT", help="A shipped unit's name, or a path.")],
    resolved: Annotated[bool, typer.Option("--resolved", help="Include what the unit inherits.")] = False,
) -> None:
    """Check a unit and print its YAML."""
    from ato_aous import catalog, documents, textfiles, yamltree

    loaded = catalog.load_unit(unit)
    if resolved:
        data = loaded.model_dump(mode="json", exclude={"extends"}, exclude_unset=True)
        print(yamltree.dump(data), end="")
    else:
        print("\n".join(textfiles.read_text(catalog.unit_path(unit), max_bytes=documents.MAX_BYTES).splitlines()))
