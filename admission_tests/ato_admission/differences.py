"""How two responses differ, part by part. Admission, replay, the report and the terminal all show this one diff."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from ato_aous.http import bodies, paths, tokens
from ato_aous.http.messages import Response
from ato_aous.http.paths import MISSING

FRAMING = ("content-length", "content-encoding", "transfer-encoding")
"""Headers that follow from the size of the body."""
TOKEN = re.compile(r"(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]*", re.ASCII)


@dataclass(frozen=True, slots=True)
class ResponseDifference:
    part: Literal["status", "reason", "json", "body", "layout", "header"]
    """`layout` is a body that holds the same JSON in other characters, such as another spacing."""
    path: paths.Path
    """The header's name in lower case, or the place in the JSON. A token's claims are parts of the token."""
    before: Any
    after: Any
    """MISSING where that side lacks it."""

    @property
    def place(self) -> str:
        return self.part + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)

    def shown(self, width: int = 120) -> tuple[str | None, str | None]:
        """Both values as text of about this length, cut so that they still differ. None is an absent value.

        Two lists are given by their lengths, since their first entries alone would look like one swapped for another.
        """
        if isinstance(self.before, list) and isinstance(self.after, list):
            return _entries(self.before), _window(_folded(_resized(self.before, self.after)), 0, width)
        before, after = (_spelled(value, quoted=self.part == "json") for value in (self.before, self.after))
        if _folded(before) != _folded(after):
            before, after = _folded(before), _folded(after)
        one, other = before or "", after or ""
        start = max(0, _shared_length(one, other) - width // 6) if max(len(one), len(other)) > width else 0
        return _window(before, start, width), _window(after, start, width)

    def __str__(self) -> str:
        before, after = ("(absent)" if text is None else text for text in self.shown(60))
        return f"{self.place}: {before} → {after}"


def differences(before: Response, after: Response, *, into_tokens: bool = True) -> Iterator[ResponseDifference]:
    """Every difference, lazily: the status line, then the body, then the headers, which mostly follow from those."""
    if before.status != after.status:
        yield ResponseDifference("status", (), before.status, after.status)
    if before.reason != after.reason:
        yield ResponseDifference("reason", (), before.reason, after.reason)
    yield from _in_bodies(bodies.text(before), bodies.text(after), into_tokens)
    old, new = header_values(before), header_values(after)
    for name in {**old, **new}:
        if old.get(name) != new.get(name):
            yield ResponseDifference("header", (name,), old.get(name, MISSING), new.get(name, MISSING))


def changes(before: Response, after: Response, *, into_tokens: bool = True) -> list[ResponseDifference]:
    """The differences in what is said, without those in how it is written: reason phrase, layout and framing."""
    return [
        each
        for each in differences(before, after, into_tokens=into_tokens)
        if each.part not in ("reason", "layout") and not (each.part == "header" and each.path[0] in FRAMING)
    ]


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
    shown = _spelled(value, quoted=value == "")
    return "(absent)" if shown is None else shown if len(shown) <= most else shown[: most - 1] + "…"


def _in_bodies(before: str, after: str, into_tokens: bool) -> Iterator[ResponseDifference]:
    if before == after:
        return
    old, new = bodies.parse_json(before), bodies.parse_json(after)
    if isinstance(old, dict | list) and isinstance(new, dict | list):
        found = _in_json(old, new, into_tokens)
        yield next(found, ResponseDifference("layout", (), before, after))
        yield from found
    else:
        yield ResponseDifference("body", (), before, after)


def _in_json(before: Any, after: Any, into_tokens: bool) -> Iterator[ResponseDifference]:
    pending: list[tuple[paths.Path, Any, Any]] = [((), before, after)]
    while pending:
        path, old, new = pending.pop()
        if isinstance(old, dict) and isinstance(new, dict):
            keys = reversed({**old, **new})
            pending.extend(((*path, key), old.get(key, MISSING), new.get(key, MISSING)) for key in keys)
        elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            pending.extend(((*path, index), old[index], new[index]) for index in reversed(range(len(old))))
        elif type(old) is not type(new) or (old is not new and old != new):
            claims = tokens.claims(old), tokens.claims(new)
            if into_tokens and MISSING not in claims and claims[0] != claims[1]:
                pending.append((path, *claims))
            else:
                yield ResponseDifference("json", path, old, new)


def _entries(items: list[Any]) -> str:
    return f"{len(items):,} {'entry' if len(items) == 1 else 'entries'}"


def _resized(before: list[Any], after: list[Any]) -> str:
    """What became of a list, with the entries that say most in the least room."""
    if not after:
        return "emptied"
    lost, added = _beyond(before, after), _beyond(after, before)
    if added is not None:
        words, entries = f"grown to {_entries(after)}, with", added
    elif lost is None:
        words, entries = f"replaced by {_entries(after)}:", after
    elif len(lost) < len(after):
        words, entries = f"cut to {_entries(after)}, without", lost
    else:
        words, entries = f"cut to {_entries(after)}:", after
    return f"{words} {_spelled(entries, quoted=True)}"


def _beyond(whole: list[Any], part: list[Any]) -> list[Any] | None:
    """The entries whose removal leaves `part`. None if there are no such."""
    rest, matched = [], 0
    for entry in whole:
        if matched < len(part) and entry == part[matched]:
            matched += 1
        else:
            rest.append(entry)
    return rest if matched == len(part) else None


def _spelled(value: Any, *, quoted: bool) -> str | None:
    if value is MISSING:
        return None
    try:
        return value if isinstance(value, str) and not quoted else json.dumps(value, ensure_ascii=False)
    except RecursionError:
        return "(nested too deeply to show)"


def _folded(text: str | None) -> str | None:
    """With only the ends of each token, which would otherwise fill the whole window."""
    return text and TOKEN.sub(lambda token: f"{token[0][:12]}…{token[0][-8:]}" if token[0][40:] else token[0], text)


def _shared_length(one: str, other: str) -> int:
    """Of their common start. By bisection, since a body may have millions of characters."""
    return bisect_left(range(1, min(len(one), len(other)) + 1), True, key=lambda end: one[:end] != other[:end])


def _window(text: str | None, start: int, width: int) -> str | None:
    return text and "…" * (start > 0) + text[start : start + width] + "…" * (len(text) > start + width)
