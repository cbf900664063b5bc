"""A campaign that is given in Python, in the form of one that was read from a file."""

import os
from collections.abc import Mapping
from typing import Any

from ato_aous.errors import InputError
from ato_aous.yamltree import MAX_DEPTH, YamlList, YamlMapping


def as_document(values: Mapping[Any, Any], place: str, depth: int = 0) -> YamlMapping:
    """`place` stands in errors where a file's name and line would."""
    if depth > MAX_DEPTH:
        raise InputError(f"{place}: values are nested more than {MAX_DEPTH} deep")
    document = YamlMapping(place)
    for key, value in values.items():
        document[str(key)], document.places[str(key)] = _value(value, place, depth + 1), place
    return document


def _value(value: Any, place: str, depth: int) -> Any:
    if isinstance(value, Mapping):
        return as_document(value, place, depth)
    if isinstance(value, list | tuple):
        items = YamlList(place)
        items.extend(as_document(dict(enumerate(value)), place, depth).values())
        items.places = [place] * len(items)
        return items
    return os.fspath(value) if isinstance(value, os.PathLike) else value
