"""Finds unit files, by shipped name or by path, and resolves `extends`."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ato_aous.files import documents, yamltree
from ato_aous.files.errors import InputError
from ato_aous.files.schema import suggest
from ato_aous.files.textfiles import read_text
from ato_aous.files.yamltree import YamlList, YamlMapping
from ato_aous.twin import Twin
from ato_aous.unit import Unit

SHIPPED = Path(__file__).parent / "units"
TWINS = SHIPPED / "twins"
PUBLISHED = ("proof-oracle", "ownership-mirror", "reusable-artifact")

_MERGED_BY_KEY = ("budget", "scripts", "twin", "parts")
_MERGED_BY_NAME = ("rules", "findings", "shadow")
_WORLDS = ("flawed", "sound")
# These belong to one file: its paths, and its own account of itself.
_NOT_INHERITED = ("name", "description", "extends", "fixtures")
_FREE_FORM = ("transform", "scripts", "tables")
# As shells, Express and Django write one.
_WILDCARD = re.compile(r"\*|(?<=/):\w+|<[\w:]+>")


def shipped_names() -> list[str]:
    """Of the units for Juice Shop."""
    others = sorted(path.stem for path in SHIPPED.glob("*.yaml") if path.stem not in PUBLISHED)
    return [*PUBLISHED, *others]


def twin_names() -> list[str]:
    """Of the twins for the generated target."""
    return sorted(path.stem for path in TWINS.glob("*.yaml"))


def is_shipped(path: Path) -> bool:
    return path.parent in (SHIPPED, TWINS)


def unit_path(reference: str | Path, base: Path = Path()) -> Path:
    """A shipped name wins over a file of that name; write `./name` for the file."""
    text, twins = str(reference), twin_names()
    names = [*shipped_names(), *twins]
    if isinstance(reference, str) and text.lower() in names:
        return (TWINS if text.lower() in twins else SHIPPED) / f"{text.lower()}.yaml"
    path = base / Path(text).expanduser()
    if path.exists() or path.suffix or "/" in text:
        return path
    raise InputError(f'unknown unit "{text}": it is neither a file nor a shipped unit{suggest(text, names)}')


def load(reference: str | Path, base: Path = Path()) -> Unit | Twin:
    """A file with the key `twin` is a twin."""
    path = unit_path(reference, base)
    return _load_shipped(path) if is_shipped(path) else _load(path)


def load_unit(reference: str | Path, base: Path = Path()) -> Unit:
    """For a caller that has no world to give. Raises InputError for a twin."""
    if isinstance(unit := load(reference, base), Twin):
        raise InputError(f'"{unit.name}" is a twin, and this takes only a unit that has one world')
    return unit


@cache
def _load_shipped(path: Path) -> Unit | Twin:
    """A training loop asks for its unit at every episode. Only a user's own file may have changed meanwhile."""
    return _load(path)


def _load(path: Path) -> Unit | Twin:
    data = _resolved(path, ())
    if "twin" in data:
        return Twin.read(data)
    if "families" not in data:
        data.take("families", _default_families())
    unit = documents.validate(data, Unit)
    # Not a check of the model, since a stored plan with such a route must still open.
    for place, route in _routes(data):
        if mark := _WILDCARD.search(route):
            raise InputError(
                f'{place}: "{mark[0]}" is no wildcard in the route "{route}"; write {{name}} for one segment, '
                f"`route: any` for a finding that belongs to no one route, or %{ord(mark[0][0]):02X} for the character"
            )
    return unit


def _routes(value: Any) -> Iterator[tuple[str, str]]:
    """Each route that a selector, a finding or its evidence names, with its place."""
    if isinstance(value, YamlMapping):
        given = value.get("route", [])
        yield from ((value.places["route"], str(each)) for each in (given if isinstance(given, list) else [given]))
        value = [inner for key, inner in value.items() if key not in _FREE_FORM]
    for inner in value if isinstance(value, list) else ():
        yield from _routes(inner)


def unit_text(reference: str | Path, *, resolved: bool = False) -> str:
    """A unit's YAML as its file has it, or with all that it inherits. Raises InputError if the unit does not load."""
    unit = load(reference)
    # A shipped twin is put together from files that its reader could not name.
    if resolved or unit_path(reference).parent == TWINS:
        return yamltree.dump(unit.model_dump(mode="json", exclude={"extends"}, exclude_unset=True))
    return "\n".join(read_text(unit_path(reference), max_bytes=documents.MAX_BYTES).splitlines()) + "\n"


@cache
def _default_families() -> YamlMapping:
    return documents.read(Path(__file__).parent / "families.yaml")


def _resolved(path: Path, chain: tuple[Path, ...]) -> YamlMapping:
    data = documents.read(path)
    references = data.get("extends")
    merged = YamlMapping(data.place)
    for reference in references if isinstance(references, list) else [references]:
        if isinstance(reference, str):
            merged = _merged(merged, _inherited(reference, path, data.places["extends"], (*chain, path.resolve())))
    return _merged(merged, data)


def _inherited(reference: str, child: Path, place: str, chain: tuple[Path, ...]) -> YamlMapping:
    try:
        parent = unit_path(reference, child.parent)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    if not parent.is_file():
        raise InputError(f'{place}: "{reference}" cannot be extended: {parent} is not a file')
    if parent.resolve() in chain or len(chain) > 20:
        raise InputError(f'{place}: extending "{reference}" goes round in a circle, or more than 20 units deep')
    inherited = _resolved(parent, chain)
    for key in _NOT_INHERITED:
        inherited.pop(key, None)
    return inherited


def _merged(inherited: YamlMapping, data: YamlMapping) -> YamlMapping:
    merged = _overlaid(inherited, data)
    for key in data:
        old, new = inherited.get(key), data[key]
        if isinstance(old, YamlMapping) and isinstance(new, YamlMapping) and key in (*_MERGED_BY_KEY, *_WORLDS):
            merged[key] = _merged(old, new) if key in _WORLDS else _overlaid(old, new)
        elif key in _MERGED_BY_NAME and isinstance(old, YamlList) and isinstance(new, YamlList):
            merged[key] = _overlaid_by_name(old, new)
    return merged


def _overlaid(old: YamlMapping, new: YamlMapping) -> YamlMapping:
    merged = YamlMapping(new.place)
    for table in (old, new):
        for key in table:
            merged.take(key, table)
    return merged


def _overlaid_by_name(old: YamlList, new: YamlList) -> YamlList:
    merged = YamlList(new.place)
    merged.extend(old)
    merged.places.extend(old.places)
    names = [item.get("name") if isinstance(item, YamlMapping) else None for item in old]
    for item, place in zip(new, new.places, strict=True):
        if isinstance(item, YamlMapping) and (name := item.get("name")) is not None and name in names:
            index = names.index(name)
            merged[index], merged.places[index], names[index] = _overlaid(old[index], item), place, None
        else:
            merged.append(item)
            merged.places.append(place)
    return merged
