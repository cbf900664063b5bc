"""Reads JSON out of the middle of a text, as models write it: with comments, single quotes and trailing commas."""

import json
import re
from typing import Any

Span = tuple[int, int]
"""Where something starts in a text, and where it has ended."""

_TOKEN = re.compile(
    r"""(?P<skip>\s+|//[^\n]*|/\*.*?\*/)
    |(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
    |(?P<mark>[][{}:,])
    |(?P<word>[\w.+-]+)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|.)|"', re.DOTALL)


class JsonObject(dict[str, Any]):
    """Its keys are in lower case. A key that is given two values has the value None."""

    span: Span


def read_json(text: str, position: int) -> tuple[Any, int]:
    """The list or object that starts at `position`, and where it ends. Numbers and bare words are read as text.

    Raises ValueError if there is none, or if it is malformed or cut short. Nothing is ever completed.
    """
    if not text.startswith(("[", "{"), position):
        raise ValueError("not a list or an object")
    pieces: list[str] = []
    opened: list[int] = []
    objects: list[Span] = []
    while token := _TOKEN.match(text, position):
        piece, position = token[0], token.end()
        if token.lastgroup == "skip":
            continue
        if piece in ("[", "{"):
            opened.append(token.start())
        elif piece in ("]", "}"):
            start = opened.pop()
            objects += [(start, position)] * (piece == "}")
            if pieces[-1] == ",":
                pieces.pop()
        pieces.append(piece if token.lastgroup == "mark" else _string(piece[1:-1] if token["string"] else piece))
        if not opened:
            return _parsed("".join(pieces), objects), position
    raise ValueError("cut short")


def _parsed(strict: str, objects: list[Span]) -> Any:
    """`objects` are in the order in which they close, as the parser hands them over."""
    spans = iter(objects)

    def placed(pairs: list[tuple[str, Any]]) -> JsonObject:
        fields = JsonObject()
        fields.span = next(spans)
        for key, value in pairs:
            name = key.strip().lower()
            if fields.setdefault(name, value) != value and name != "evidence":
                fields[name] = None
        return fields

    try:
        return json.loads(strict, strict=False, object_pairs_hook=placed)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def _string(inner: str) -> str:
    def mend(escape: re.Match[str]) -> str:
        text = escape[0]
        if text == '"' or len(text) > 2 or text[1] in '"\\/bfnrt':
            return '\\"' if text == '"' else text
        return "'" if text == "\\'" else "\\" + text

    return f'"{_ESCAPE.sub(mend, inner)}"'
