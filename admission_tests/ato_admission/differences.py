"""How two responses differ, part by part."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from ato_aous import bodies, paths, tokens
from ato_aous.messages import Response
from ato_aous.paths import MISSING

FRAMING = ("content-length", "content-encoding", "transfer-encoding")
"""Headers that follow from the size of the body."""


@dataclass(frozen=True, slots=True)
class ResponseDifference:
    part: Literal["status", "header", "body", "json"]
    path: paths.Path
    """The header's name in lower case, or the place in the JSON. A token's claims are parts of the token."""
    before: Any
    after: Any

    @property
    def place(self) -> str:
        return self.part + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)

    def __str__(self) -> str:
        return f"{self.place}: {brief(self.before)} → {brief(self.after)}"


def differences(before: Response, after: Response, *, into_tokens: bool = True) -> list[ResponseDifference]:
    found = [ResponseDifference("status", (), before.status, after.status)] if before.status != after.status else []
    old_headers, new_headers = header_values(before), header_values(after)
    for name in {**old_headers, **new_headers}:
        if name not in FRAMING and old_headers.get(name) != new_headers.get(name):
            found.append(
                ResponseDifference("header", (name,), old_headers.get(name, MISSING), new_headers.get(name, MISSING))
            )
    if before.body != after.body and (old := bodies.text(before)) != (new := bodies.text(after)):
        old_json, new_json = bodies.parse_json(old), bodies.parse_json(new)
        if isinstance(old_json, dict | list) and isinstance(new_json, dict | list):
            found.extend(_in_json(old_json, new_json, into_tokens))
        else:
            found.append(ResponseDifference("body", (), old, new))
    return found


def header_values(response: Response) -> dict[str, str]:
    """By name in lower case. The values of a repeated header are joined."""
    values: dict[str, str] = {}
    for name, value in response.headers:
        key = name.lower()
        values[key] = f"{values[key]}, {value}" if key in values else value
    return values


def document(response: Response) -> Any:
    """The JSON of a response, or MISSING."""
    return bodies.parse_json(bodies.text(response))


def brief(value: Any, most: int = 60) -> str:
    if value is MISSING:
        return "(absent)"
    shown = value[: most + 1] if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
    return shown if len(shown) <= most else shown[: most - 1] + "…"


def _in_json(before: Any, after: Any, into_tokens: bool) -> Iterator[ResponseDifference]:
    pending: list[tuple[paths.Path, Any, Any]] = [((), before, after)]
    while pending:
        path, old, new = pending.pop()
        if isinstance(old, dict) and isinstance(new, dict):
            keys = reversed({**old, **new})
            pending.extend(((*path, key), old.get(key, MISSING), new.get(key, MISSING)) for key in keys)
        elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            pending.extend(((*path, index), old[index], new[index]) for index in reversed(range(len(old))))
        elif old != new or isinstance(old, bool) != isinstance(new, bool):
            claims = tokens.claims(old), tokens.claims(new)
            if MISSING in claims or not into_tokens:
                yield ResponseDifference("json", path, old, new)
            else:
                pending.append((path, *claims))
