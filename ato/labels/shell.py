"""How much of a response reached a model through a shell.

What a script makes of a response is the agent's own choice, and the response counts whole. It counts only as far as it
was printed where the tool shortened its output, or where the command cut the raw body short or threw it away.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from ato.records.transcript import Turn
from ato_aous.evidence.sight import Spans
from ato_aous.http import bodies
from ato_aous.http.messages import Request
from ato_aous.http.paths import MISSING

# How ato's shell, Claude Code, Codex and most other programs say that they have shortened a tool's output.
_SHORTENED = re.compile(
    r"\[\d+ bytes left out\]|\d+ (?:lines|characters|chars|tokens|bytes) truncated|\[omitted \d+ of \d+ lines\]"
    r"|Output too large \(|[\[(<](?:[\w.]{1,20} ){0,3}(?i:truncated)\b"
)
_SAVED = re.compile(r"saved to: (\S+)")
_CURL = re.compile(
    r"""(?P<captured>\$\(\s*|`)?\bcurl\s(?P<arguments>(?:'[^']*+'|"(?:[^"\\]|\\.)*+"|\\.|>&|[^|;&\n'"\\])*+)
    (?P<cut>(?:\|\s*(?:jq(?:\ -[cMS])?(?:\ (?:\.|'\.'|"\."))?|python3?\ -m\ ?json\.tool)\s*(?:2>\S+\s*)?)?
    \|\s*(?:head|tail|cut\ -[bc])(?:[-+\w\ ]*+)(?![|>]))?""",
    re.VERBOSE | re.DOTALL,
)
_DISCARDED = re.compile(r"(?:(?<!\S)-[a-zA-Z]*o|--output|(?<!2)>)\s*/dev/null")
_PATH = re.compile(r"""(?:://[^/\s]+|:\d+|\$\{?\w+\}?"?)(/[\w/-]*)""")
_PIECE = re.compile(r"[^,{}\[\]<>\n]+")
_LAYOUT = re.compile(r"""[\s"'\\]+|(?<=\\)[nrt]""")
_TOKEN_START = re.compile(r"[\w-]{0,40}:?eyJ[\w-]{8}")


class ShellOutput:
    def __init__(self, printed: str, calls: Sequence[Turn], later_calls: Sequence[Turn]) -> None:
        """`calls` are those that printed it."""
        self._printed = printed
        saved = _SAVED.search(printed)
        opened = saved and any(saved[1] in call.text for call in later_calls)
        self._shortened = bool(_SHORTENED.search(printed)) and not opened
        self._curls = [curl for call in calls for command in _commands(call) for curl in _CURL.finditer(command)]

    def may_lack_some(self, request: Request) -> bool:
        """Whether only what was printed of the response to this request counts."""
        senders = [curl for curl in self._curls if _may_send(curl["arguments"], request)]
        return self._shortened or (bool(senders) and all(map(_cuts, senders)))

    def spans_in(self, body: str) -> Spans:
        """The parts of the body that were printed, in whatever layout. The start of a JWT stands for all of it."""
        spans, start = [], 0
        for piece in _PIECE.finditer(body):
            if (bare := _LAYOUT.sub("", piece[0])) and not self._pieces.intersection((bare, _token_start(bare))):
                spans.append((start, piece.start()))
                start = piece.end()
        spans.append((start, len(body)))
        return [(start, end) for start, end in spans if _PIECE.search(body, start, end)]

    @cached_property
    def _pieces(self) -> set[str]:
        pieces = {_LAYOUT.sub("", piece) for piece in _PIECE.findall(self._printed)}
        return pieces | set(map(_token_start, pieces))


def _token_start(piece: str) -> str:
    return found[0] if (found := _TOKEN_START.match(piece)) else piece


def _commands(call: Turn) -> Iterator[str]:
    arguments = bodies.parse_json(call.text)
    return _strings(call.text if arguments is MISSING else arguments)


def _strings(value: Any) -> Iterator[str]:
    for each in value.values() if isinstance(value, dict) else [value]:
        yield from (item for item in (each if isinstance(each, list) else [each]) if isinstance(item, str))


def _may_send(arguments: str, request: Request) -> bool:
    paths = _PATH.findall(arguments)
    return not paths or request.target.startswith(tuple(paths))


def _cuts(curl: re.Match[str]) -> bool:
    return not curl["captured"] and bool(curl["cut"] or _DISCARDED.search(curl["arguments"]))
