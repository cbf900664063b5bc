"""Where a visible response differs from the native one: status, headers, JSON fields and token claims."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ato_aous import bodies, tokens
from ato_aous.messages import Response
from ato_aous.paths import MISSING

TOKEN = re.compile(r"(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]*", re.ASCII)
WIDTH = 120
_LEAD = 20
_DEPTH = 30
_LARGEST_JSON = 2_000_000


@dataclass(frozen=True)
class Difference:
    place: str
    native: str | None
    visible: str | None
    """None where that side lacks it."""
    header: bool = False


def differences(native: Response, visible: Response) -> Iterator[Difference]:
    """The status, then the body, then the headers, which mostly follow from those two."""
    yield from _texts("status", *(f"{side.status} {side.reason}".strip() for side in (native, visible)))
    yield from _bodies(bodies.text(native), bodies.text(visible))
    ours, theirs = _headers(native), _headers(visible)
    for name in {**ours, **theirs}:
        yield from _texts(name, ours.get(name), theirs.get(name), header=True)


def _headers(response: Response) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, value in response.headers:
        found[name.lower()] = f"{found[name.lower()]}\n{value}" if name.lower() in found else value
    return found


def _bodies(native: str, visible: str) -> Iterator[Difference]:
    if native == visible:
        return
    ours, theirs = (bodies.parse_json(text) if len(text) <= _LARGEST_JSON else MISSING for text in (native, visible))
    fields = iter(()) if ours is MISSING or theirs is MISSING else _values("body", ours, theirs, 0)
    if first := next(fields, None):
        yield first
        yield from fields
    else:
        yield from _texts("body", native, visible)


def _values(place: str, native: Any, visible: Any, depth: int) -> Iterator[Difference]:
    if depth < _DEPTH and isinstance(native, dict) and isinstance(visible, dict):
        for key in {**native, **visible}:
            yield from _values(f"{place}.{key}", native.get(key, MISSING), visible.get(key, MISSING), depth + 1)
    elif depth < _DEPTH and isinstance(native, list) and isinstance(visible, list) and len(native) == len(visible):
        for index, (ours, theirs) in enumerate(zip(native, visible, strict=True)):
            yield from _values(f"{place}[{index}]", ours, theirs, depth + 1)
    elif (claims := _claims(native, visible)) is not None:
        yield from _values(f"{place} → claims", *claims, depth + 1)
    else:
        yield from _texts(place, _spelled(native), _spelled(visible))


def _claims(native: Any, visible: Any) -> tuple[Any, Any] | None:
    """Of two tokens whose claims differ."""
    ours, theirs = tokens.claims(native), tokens.claims(visible)
    return None if ours is MISSING or theirs is MISSING or _spelled(ours) == _spelled(theirs) else (ours, theirs)


def _spelled(value: Any) -> str | None:
    try:
        return None if value is MISSING else json.dumps(value, ensure_ascii=False)
    except RecursionError:
        return "(nested too deeply to show)"


def _texts(place: str, native: str | None, visible: str | None, *, header: bool = False) -> Iterator[Difference]:
    if native == visible:
        return
    if _folded(native) != _folded(visible):
        native, visible = _folded(native), _folded(visible)
    ours, theirs = native or "", visible or ""
    # Two long texts are shown from where they part, or the cut could hide the difference.
    start = max(0, _parting(ours, theirs) - _LEAD) if max(len(ours), len(theirs)) > WIDTH else 0
    yield Difference(place[: 2 * WIDTH], _window(native, start), _window(visible, start), header)


def _folded(text: str | None) -> str | None:
    """With only the ends of each token, which would otherwise fill the whole window."""
    return text and TOKEN.sub(lambda token: f"{token[0][:12]}…{token[0][-8:]}" if token[0][40:] else token[0], text)


def _parting(ours: str, theirs: str) -> int:
    """The length of the start that they share, by bisection, since a body may have millions of characters."""
    return bisect_left(range(1, min(len(ours), len(theirs)) + 1), True, key=lambda end: ours[:end] != theirs[:end])


def _window(text: str | None, start: int) -> str | None:
    if text is None:
        return None
    return "…" * (start > 0) + text[start : start + WIDTH] + "…" * (len(text) > start + WIDTH)
