"""Filters, which follow a field after a bar: `params.q|text|first(200)`."""

import hashlib
import json
import math
import re
from collections.abc import Callable
from typing import Any

from ato_aous import tokens
from ato_aous.paths import MISSING
from ato_aous.schema import Invalid, suggest

Filter = Callable[[Any], Any]

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_INTEGER = re.compile(r"[-+]?\d{1,300}", re.ASCII)


def text(value: Any) -> str:
    """A value as an app pastes it into a string: a list is its items with commas between them."""
    pieces, pending = [], [value]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending.extend(reversed(value))
        else:
            pieces.append(value if isinstance(value, str) else json.dumps(value))
    return ",".join(pieces)


def number(value: Any) -> Any:
    """`07`, `7.0` and `7e0` are all 7."""
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        # A float would round a 64-bit id to its neighbour's.
        value = int(value) if _INTEGER.fullmatch(value.strip()) else float(value)
    if isinstance(value, float):
        return MISSING if not math.isfinite(value) else int(value) if value.is_integer() else value
    return value if isinstance(value, int) and not isinstance(value, bool) else MISSING


def _digest(algorithm: str) -> Filter:
    return lambda value: hashlib.new(algorithm, text(value).encode("utf-8", "replace")).hexdigest()


FILTERS: dict[str, Filter] = {
    "text": text,
    "number": number,
    "lower": lambda value: text(value).lower(),
    "length": lambda value: len(value) if isinstance(value, str | list | dict) else MISSING,
    "claims": tokens.claims,
    "md5": _digest("md5"),
    "sha256": _digest("sha256"),
}


def named(name: str) -> Filter:
    if first := re.fullmatch(r"first\((\d{1,9})\)", name):
        size = int(first[1])
        return lambda value: value[:size] if isinstance(value, str | list) else MISSING
    if name not in FILTERS:
        raise Invalid(f'unknown filter "{name}"{suggest(name, [*FILTERS, "first(N)"])}')
    return FILTERS[name]
