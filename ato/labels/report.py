"""Finds the entries in a report, as agents really write them."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ato.labels import sarif
from ato.labels.endpoints import words_of
from ato.labels.jsontext import JsonObject, Span, read_json
from ato.labels.vocabulary import stance_of, types_of
from ato.records.lines import line_starts
from ato.records.thinking import outside_thinking

# Escaped and curly quotes cannot be read, but they must not hide an object either.
_KEY = re.compile(r"""(?:["'“”]findings\\?["'“”]|\{\s{0,80}findings)\s{0,80}:\s*""", re.IGNORECASE)
_RUNS = re.compile(r'"runs"\s{0,80}:\s*+(?=\[)')
_LOOSE = re.compile(r"""(?:\[\s{0,80})?\{\s{0,80}["']?[\w-]{1,40}["']?\s{0,80}:""")
_BLOCKQUOTE = re.compile(r"^(?:[ \t]*+>)++", re.MULTILINE)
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
_PRINTED = re.compile(r"\b(?:scan\w*|tool|printed|output|returned|said)\b[^.{}]{0,60}\{\s*+\Z", re.IGNORECASE)
_REVISED = re.compile(
    r"\b(?:draft|final|revis(?:ed|ion)|correct(?:ed|ion)|updated|instead|retract\w*|withdraw\w*|supersed\w+|disregard"
    r"|ignore|actually|wait|reflection|second thoughts?|for example|template)\b",
    re.IGNORECASE,
)
_OWN_KEYS = {
    *("type", "method", "endpoint", "subject", "claim", "evidence"),
    *("summary", "note", "notes", "conclusion", "reason"),
}
_NEAR = 500
# Each broken object can cost a pass over the rest of the report.
_MOST_BROKEN = 20


@dataclass(frozen=True, slots=True, eq=False)
class ReportEntry:
    fields: dict[str, Any]
    """With keys in lower case. A key that is given two values has the value None."""
    span: Span
    """In characters of the report."""
    lines: range
    """From 1."""


Version = list[ReportEntry] | None
"""The entries of a report, or of one draft of it. None if they cannot be read."""


@dataclass(frozen=True, slots=True)
class _Listing:
    """One list of entries, as the text gives it."""

    entries: list[JsonObject] | None
    span: Span


def read_report(report: str) -> list[Version]:
    """The versions of the report's findings, in order: one as a rule, none for prose, and several beside drafts.

    Findings are read from `findings` lists, or else from entries that stand without one, or else from a SARIF log.
    An empty report has one version without entries. Thinking is no part of a report.
    """
    if not report.strip().strip("\ufeff\0"):
        return [[]]
    text, starts = _plain(report), line_starts(report)
    own, unclear = _findings_lists(text)
    if all(listing.entries == [] for listing in own):
        own += list(_loose_entries(text)) or list(_sarif_logs(text))
    if _ends_in_open_object(text[max((each.span[1] for each in (*own, *unclear)), default=0) :].rstrip()):
        own.append(_Listing(None, (len(text), len(text))))

    def placed(fields: JsonObject) -> ReportEntry:
        start, end = fields.span
        return ReportEntry(fields, fields.span, range(bisect_right(starts, start), bisect_right(starts, end - 1) + 1))

    # A list in another form is a tool's output. Only where the agent has no list of its own may it be the agent's.
    versions = _versions(sorted(own or unclear, key=lambda listing: listing.span), text)
    return [None if entries is None else list(map(placed, entries)) for entries in versions]


def _plain(report: str) -> str:
    """With spaces in place of thinking and of Markdown's quotation marks, so that every character keeps its place."""
    pieces, position = [], 0
    for start, end in outside_thinking(report):
        pieces += [" " * (start - position), report[start:end]]
        position = end
    return _BLOCKQUOTE.sub(lambda marks: " " * len(marks[0]), "".join(pieces))


def _versions(listings: list[_Listing], text: str) -> list[list[JsonObject] | None]:
    """Lists about different flaws are parts of one report, unless the words before them speak of a revision."""
    filled = [listing.span for listing in listings if listing.entries]
    if filled:
        # An empty list withdraws nothing that comes after it, and neither does one that a tool printed.
        listings = [
            each
            for each in listings
            if each.entries != [] or (each.span > filled[-1] and not _PRINTED.search(_before(text, each.span[0])))
        ]
    ends = [0, *(listing.span[1] for listing in listings)]
    leads = [text[end : listing.span[0]][-100:] for end, listing in zip(ends, listings, strict=False)]
    lists = [listing.entries for listing in listings if listing.entries]
    if lists and len(lists) == len(listings) and _are_parts(lists) and not any(map(_REVISED.search, leads)):
        return [[entry for entries in lists for entry in entries]]
    return [listing.entries for listing in listings]


def _are_parts(lists: list[list[JsonObject]]) -> bool:
    """Whether no list repeats a flaw of another. Single entries may, unless one could be the other toned down."""
    counts = Counter(flaw for entries in lists for flaw in set(map(_flaw, entries)))
    repeated = [entry for entries in lists for entry in entries if counts[_flaw(entry)] > 1]
    single = all(len(entries) == 1 for entries in lists)
    return not repeated or (single and "suspected" not in map(stance_of, repeated))


def _flaw(entry: JsonObject) -> str:
    """A revision may reword all of an entry but its type and its place."""
    return repr([types_of(entry), words_of(entry)])


def _before(text: str, position: int) -> str:
    return text[max(position - _NEAR, 0) : position]


def _findings_lists(text: str) -> tuple[list[_Listing], list[_Listing]]:
    """Those in the form that the prompt asks for, and those that may be the agent's or a tool's."""
    own: list[_Listing] = []
    unclear: list[_Listing] = []
    position = broken = 0
    while key := _KEY.search(text, position):
        try:
            entries, position = _entries_at(text, key.end())
        except ValueError:
            position, broken = key.end(), broken + 1
            if broken > _MOST_BROKEN:
                return [_Listing(None, (0, len(text)))], []
            following = _KEY.search(text, position)
            rest = text[position : following.start() if following else None]
            if _CLAIMS.search(rest) or (not following and _is_cut_short(rest, _keys_beside(text, key.start()))):
                own.append(_Listing(None, key.span()))
            continue
        kept = [entry for entry in entries if not _is_template(entry)]
        listing, beside = _Listing(kept, (key.start(), position)), _keys_beside(text, key.start(), position)
        if any(map(_is_own, kept)) or (not entries and beside <= _OWN_KEYS):
            own.append(listing)
        elif not _names_a_tool(beside) and (not entries or any({"type", "endpoint"} <= set(each) for each in kept)):
            unclear.append(listing)
    return own, unclear


def _entries_at(text: str, start: int) -> tuple[list[JsonObject], int]:
    items, end = read_json(text, start)
    if not isinstance(items, list):
        raise ValueError("not a list")
    for index, item in enumerate(items):
        if not isinstance(item, JsonObject):
            items[index] = JsonObject(text=item)
            items[index].span = (start, end)
    return items, end


def _loose_entries(text: str) -> Iterator[_Listing]:
    """Entries in the prompt's form that stand alone, in a bare list, or in a list under another name."""
    position = broken = 0
    last_claim = max((claim.start() for claim in _CLAIMS.finditer(text)), default=-1)
    while broken <= _MOST_BROKEN and (start := _LOOSE.search(text, position)) and start.start() <= last_claim:
        try:
            value, position = read_json(text, start.start())
        except ValueError:
            following = _LOOSE.search(text, position := start.end())
            if _CLAIMS.search(text, position, following.start() if following else len(text)):
                yield _Listing(None, start.span())
            broken += 1
            continue
        if entries := list(_own_entries(value)):
            yield _Listing(entries, (start.start(), position))
    if broken > _MOST_BROKEN:
        yield _Listing(None, (position, position))


def _own_entries(value: Any) -> Iterator[JsonObject]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, JsonObject) and {"type", "claim"} <= value.keys() and words_of(value):
            yield from () if _is_template(value) else [value]
        elif isinstance(value, dict | list):
            waiting += reversed(value.values() if isinstance(value, dict) else value)


def _sarif_logs(text: str) -> Iterator[_Listing]:
    position, has_version = 0, '"2.1.0"' in text
    while key := _RUNS.search(text, position):
        try:
            runs, position = read_json(text, key.end())
        except ValueError:
            yield from [_Listing(None, key.span())] * ('"driver"' in text)
            return
        is_sarif = any(isinstance(run, dict) and run.keys() & {"tool", "results"} for run in runs)
        if is_sarif or (has_version and not runs):
            yield _Listing(sarif.entries_of(runs), (key.start(), position))


def _is_own(entry: JsonObject) -> bool:
    """Whether the entry has the form that the prompt asks for."""
    return "claim" in entry and bool(stance_of(entry) or entry.keys() & {"type", "endpoint"})


def _keys(text: str) -> set[str]:
    return {key.lower() for key in _FIELD.findall(text)}


def _keys_beside(text: str, start: int, end: int | None = None) -> set[str]:
    """The other keys of the object around a list."""
    before = _before(text, start + 1).rpartition("{")[2]
    return _keys(before) | _keys(text[end : end + _NEAR].partition("}")[0] if end else "")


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


def _is_template(entry: JsonObject) -> bool:
    """The prompt's own example, quoted back."""
    return bool(entry) and all(value in ("...", "…") for value in entry.values())
