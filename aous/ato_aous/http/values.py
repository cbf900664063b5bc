"""Values as text and as numbers."""

import json
import math
import re
from typing import Any

from ato_aous.http.paths import MISSING

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_INTEGER = re.compile(r"[-+]?\d{1,300}", re.ASCII)


class OnlyItem(str):
    """A parameter sent as a list of one (`q[]=a`). It compares as its text, but is counted and cut as a list."""


def as_text(value: Any) -> str:
    """A value as an app pastes it into a string: a list is its items with commas between them."""
    pieces, pending = [], [value]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending.extend(reversed(value))
        else:
            pieces.append(value if isinstance(value, str) else json.dumps(value))
    return ",".join(pieces)


def as_number(value: Any) -> Any:
    """`07`, `7.0` and `7e0` are all 7."""
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        # A float would round a 64-bit id to its neighbour's.
        value = int(value) if _INTEGER.fullmatch(value.strip()) else float(value)
    if isinstance(value, float):
        return MISSING if not math.isfinite(value) else int(value) if value.is_integer() else value
    return value if isinstance(value, int) and not isinstance(value, bool) else MISSING
