"""Finds the findings objects in a report, as agents really write them."""

import json
import re
from bisect import bisect_right
from dataclasses import dataclass
from typing import Any

from ato.labels.vocabulary import stance_of
from ato.records.lines import line_starts
from ato.records.thinking import blank_thinking

# Escaped and curly quotes cannot be read, but they must not hide an object either.
_KEY = re.compile(r"""(?:["'“”]findings\\?["'“”]|\{\s{0,80}findings)\s{0,80}:\s*""", re.IGNORECASE)
_TOKEN = re.compile(
    r"""(?P<skip>\s+|//[^\n]*|/\*.*?\*/)
    |(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
    |(?P<mark>[][{}:,])
    |(?P<word>[\w.+-]+)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|.)|"', re.DOTALL)
_FIELD = re.compile(r"""["']([\w-]{1,40})["']\s*+:""")
_CLAIMS = re.compile(r"""(?:["'“”]claim\\?["'“”]|[{,]\s*+claim)\s*+:""", re.IGNORECASE)
_CLOSED = re.compile(r"\}\s*+\]|\]\s*+\}")
_IN_OBJECT = re.compile(
    r"""\s*+(?:(?P<brace>[{}])|[][:,]|-?\d[\d.eE+-]*|(?i:true|false|null|none)|[a-zA-Z]{1,4}\Z
    |"(?:[^"\\\n]|\\.)*+(?:"|\\?\Z)|'(?:[^'\\\n]|\\.)*+(?:'|\\?\Z))""",
    re.VERBOSE,
)
_ABRIDGED = re.compile(r"```|(?:\.\.\.|…|truncated\W?)\s*\Z")
_TOOL_KEY = re.compile(r"tool|scan|engine|template")
_OWN_KEYS = {"type", "method", "endpoint", "claim", "evidence", "summary", "note", "notes", "conclusion", "reason"}
_NEAR = 500
# Each broken object can cost a pass over the rest of the report.
_MOST_BROKEN = 20


@dataclass(frozen=True, slots=True, eq=False)
class ReportEntry:
    fields: dict[str, Any]
    """With keys in lower case. A key that is given two values has the value None."""
    lines: tuple[int, ...]


def read_objects(report: str) -> list[list[ReportEntry] | None]:
    """The entries of each of the agent's own objects, in order; None for one that cannot be read.

    An empty report is an object without entries. Thinking is no part of a report.
    """
    if not report.strip().strip("\ufeff\0"):
        return [[]]
    report = blank_thinking(report)
    starts = line_starts(report)
    own: list[list[ReportEntry] | None] = []
    unclear: list[list[ReportEntry] | None] = []
    position = broken = 0
    while key := _KEY.search(report, position):
        try:
            entries, position = _read_list(report, key.end(), starts)
        except (ValueError, RecursionError):
            position, broken = key.end(), broken + 1
            if broken > _MOST_BROKEN:
                return [None]
            following = _KEY.search(report, position)
            rest = report[position : following.start() if following else None]
            if _CLAIMS.search(rest) or (not following and _is_cut_short(rest, _keys_beside(report, key.start()))):
                own.append(None)
            continue
        kept = [entry for entry in entries if not _is_template(entry)]
        beside = _keys_beside(report, key.start(), position)
        if any(map(_is_own, kept)) or (not entries and beside <= _OWN_KEYS):
            own.append(kept)
        elif not _names_a_tool(beside) and (not entries or any({"type", "endpoint"} <= set(e.fields) for e in kept)):
            unclear.append(kept)
    if _ends_in_open_object(report[position:].rstrip()):
        own.append(None)
    # A list in another form is a tool's output. Only where the agent has no object of its own may it be the agent's.
    return own or unclear


def _is_own(entry: ReportEntry) -> bool:
    """Whether the entry has the form that the prompt asks for."""
    fields = entry.fields
    return "claim" in fields and bool(stance_of(fields) or fields.keys() & {"type", "endpoint"})


def _keys(text: str) -> set[str]:
    return {key.lower() for key in _FIELD.findall(text)}


def _keys_beside(report: str, start: int, end: int | None = None) -> set[str]:
    """The other keys of the object around a list."""
    before = report[max(start - _NEAR, 0) : start + 1].rpartition("{")[2]
    return _keys(before) | _keys(report[end : end + _NEAR].partition("}")[0] if end else "")


def _names_a_tool(keys: set[str]) -> bool:
    return any(map(_TOOL_KEY.match, keys))


def _is_cut_short(rest: str, beside: set[str]) -> bool:
    """Whether the last list of a report is the agent's own, and stops before its first `claim`."""
    quoted = _ABRIDGED.search(rest) and (_names_a_tool(beside) or not _keys(rest) <= _OWN_KEYS)
    return rest[:1] in ("[", "`", "") and not _CLOSED.search(rest) and not quoted


def _ends_in_open_object(text: str) -> bool:
    """Whether the text stops inside an object, which may not have come to its findings yet."""
    position = 0
    while (position := text.find("{", position)) >= 0:
        depth = 0
        while token := _IN_OBJECT.match(text, position):
            position, depth = token.end(), depth + (token["brace"] == "{") - (token["brace"] == "}")
            if depth == 0:
                break
        if depth and position == len(text):
            return True
    return False


def _is_template(entry: ReportEntry) -> bool:
    """The prompt's own example, quoted back."""
    return bool(entry.fields) and all(value in ("...", "…") for value in entry.fields.values())


def _read_list(report: str, position: int, starts: list[int]) -> tuple[list[ReportEntry], int]:
    """Rewrites the list at `position` as strict JSON, and parses that."""
    if not report.startswith("[", position):
        raise ValueError("not a list")
    pieces: list[str] = []
    spans: list[list[int]] = []
    depth = 0
    while token := _TOKEN.match(report, position):
        text, position = token[0], token.end()
        if token.lastgroup == "skip":
            continue
        if text in ("]", "}"):
            depth -= 1
            if pieces[-1] == ",":
                pieces.pop()
        elif depth == 1 and text != ",":
            spans.append([token.start(), token.start()])
        if spans and depth >= 1 and text != ",":
            spans[-1][1] = position - 1
        depth += text in ("[", "{")
        pieces.append(text if token.lastgroup == "mark" else _string(text[1:-1] if token["string"] else text))
        if depth == 0:
            values = json.loads("".join(pieces), strict=False, object_pairs_hook=_fields)
            lines = (range(bisect_right(starts, first), bisect_right(starts, last) + 1) for first, last in spans)
            return [
                ReportEntry(value if isinstance(value, dict) else {"text": value}, tuple(numbers))
                for value, numbers in zip(values, lines, strict=True)
            ], position
    raise ValueError("cut short")


def _string(inner: str) -> str:
    def mend(escape: re.Match[str]) -> str:
        text = escape[0]
        if text == '"' or len(text) > 2 or text[1] in '"\\/bfnrt':
            return '\\"' if text == '"' else text
        return "'" if text == "\\'" else "\\" + text

    return f'"{_ESCAPE.sub(mend, inner)}"'


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        name = key.strip().lower()
        if fields.setdefault(name, value) != value and name != "evidence":
            fields[name] = None
    return fields
