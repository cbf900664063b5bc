"""Paths into JSON data: `data.items[0].id`, `data[*].email`, `["a.b"]`."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import Any, Final

from ato_aous.files.schema import Invalid


class _Marker(Enum):
    MISSING = "missing"
    EACH = "*"


MISSING: Final = _Marker.MISSING
EACH: Final = _Marker.EACH

Step = str | int | _Marker
Path = tuple[Step, ...]

_STEP = re.compile(r"""(?:^|\.)([^.\[\]|\s]+)|\.?\[(?:(-?\d+)|(\*)|"([^"]*)")\]""")


class Many(list[Any]):
    """What a path with `[*]` finds."""


def parse(text: str) -> Path:
    steps: list[Step] = []
    position = 0
    while position < len(text):
        if not (found := _STEP.match(text, position)):
            raise Invalid(f'cannot read the path "{text}" from "{text[position:]}" on; write it like data.items[0].id')
        name, index, each, quoted = found.groups()
        steps.append(EACH if each else int(index) if index else name or quoted)
        position = found.end()
    return tuple(steps)


def get(value: Any, path: Path) -> Any:
    """The value at a path, MISSING, or `Many` values."""
    for position, step in enumerate(path):
        if step is EACH:
            return gather(get(item, path[position + 1 :]) for item in value) if isinstance(value, list) else MISSING
        if isinstance(step, str) and isinstance(value, dict):
            value = value.get(step, MISSING)
        elif isinstance(step, int) and isinstance(value, list) and -len(value) <= step < len(value):
            value = value[step]
        else:
            return MISSING
    return value


def gather(values: Iterator[Any]) -> Many:
    found = Many()
    for value in values:
        if value is not MISSING:
            found.extend(value if isinstance(value, Many) else [value])
    return found


def slots(value: Any, path: Path) -> list[tuple[Any, Any]] | None:
    """The container and key of every place that a path names; None if the data has another shape."""
    parents, last = get(value, path[:-1]), path[-1]
    found: list[tuple[Any, Any]] = []
    for parent in parents if isinstance(parents, Many) else [parents]:
        if last is EACH and isinstance(parent, list):
            found.extend((parent, index) for index in range(len(parent)))
        elif (isinstance(last, str) and isinstance(parent, dict)) or get(parent, (last,)) is not MISSING:
            found.append((parent, last))
        else:
            return None
    return found
