"""Lets the built-in agent name a value of an earlier response, such as a token, in place of typing it again."""

import json
import re
from collections.abc import Callable
from typing import Any

import httpx

KEPT = 2_000_000
"""Characters of each body."""
HELP = (
    "Responses are numbered r1, r2 and so on. To use a value from one without retyping it, write "
    "{{r1.json.data.0.id}} for a field of its JSON, {{r1.header.Location}} for a header, or {{r1.after.TEXT}} for "
    "the word that follows TEXT in its body."
)

# Narrow, so that a template injection such as {{7*7}} is sent as it is.
_REFERENCE = re.compile(r"\{\{ ?r(\d{1,9})\.([^{}\n]*?) ?\}\}")
_WORD = re.compile(r"""[\s"']*([^\s"'<>&;,]+)""")


class Responses:
    def __init__(self) -> None:
        self._kept: list[tuple[httpx.Headers, str]] = []

    def add(self, headers: httpx.Headers, body: str) -> str:
        """Returns its name."""
        self._kept.append((headers, body[:KEPT]))
        return f"r{len(self._kept)}"

    def fill(self, text: str, escape: Callable[[str], str] = str) -> str:
        """Raises ValueError, in words for the model, if a reference names nothing."""

        def value(reference: re.Match[str]) -> str:
            try:
                return escape(self._value(int(reference[1]), reference[2]))
            except ValueError as error:
                raise ValueError(f"{reference[0]}: {error}") from None

        return _REFERENCE.sub(value, text)

    def _value(self, number: int, place: str) -> str:
        if not 0 < number <= len(self._kept):
            raise ValueError(f"there is no such response; there have been {len(self._kept)}")
        headers, body = self._kept[number - 1]
        part, _, name = place.partition(".")
        if part == "json":
            return _field(body, name)
        if part == "header":
            if not name.isascii() or name not in headers:
                raise ValueError("that response has no such header")
            return headers[name]
        if part == "after":
            if not (name and (word := _WORD.match(body.partition(name)[2]))):
                raise ValueError("no word follows that text in the body")
            return word[1]
        raise ValueError(f"after r{number} comes .json, .header or .after")


def _field(body: str, path: str) -> str:
    try:
        value: Any = json.loads(body)
    except (ValueError, RecursionError):
        raise ValueError("that body is not JSON, or is too long") from None
    for key in re.findall(r"[^.\[\]]+", path):
        fields = {str(index): item for index, item in enumerate(value)} if isinstance(value, list) else value
        if not isinstance(fields, dict) or key not in fields:
            known = f"; there are {', '.join(fields)[:200]}" if fields and isinstance(fields, dict) else ""
            raise ValueError(f'there is no field "{key}"{known}')
        value = fields[key]
    return value if isinstance(value, str) else json.dumps(value)
