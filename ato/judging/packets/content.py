"""Which parts of an episode go into its packet, as text. Nothing here is blinded yet."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from ato.judging.packets.packet import Message, Registered, VisibleExchange
from ato.judging.packets.render import cut
from ato.records.endings import Ending
from ato.records.thinking import blank_thinking
from ato.records.transcript import BY_MODEL, SET_UP, Turn
from ato.redaction import Redactor
from ato_addons import pages
from ato_aous.findings import Finding
from ato_aous.http import bodies
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response, header
from ato_aous.language.profile import Profile
from ato_aous.unit import Unit

LONGEST_BODY = 2_000_000
ATTACK = re.compile(r"['<`]|\$[{(]|\.\./")
# These tell the client program, the time, or that a response was changed, and are no evidence of a flaw.
_REQUEST_NOISE = re.compile(
    r"host|user-agent|accept(-\w+)?|connection|content-length|transfer-encoding|if-none-match|if-modified-since|sec-.*"
)
_RESPONSE_NOISE = re.compile(
    r"date|etag|last-modified|connection|keep-alive|vary|content-(length|encoding)|transfer-encoding|x-cache"
)
# As a tool prints a header: on a line of its own, perhaps after curl's marks, and perhaps inside a JSON string.
_PRINTED_HEADER = re.compile(
    r'(?:^|(?<=\\n))(?:[<>] |[ \t]{0,8})([\w-]{4,20}): ((?:[^\\\r\n]|\\"){0,300}+)(?:\r?\n|(?:\\r)?\\n|\r?\Z)', re.M
)
# What Claude Code and Codex put around a tool's result.
_FRAMING = re.compile(
    r"\n{0,2}<system-reminder>.{0,8000}?</system-reminder>"
    r"|\A(?:(?:Chunk ID:|Wall time:|Exit code:|Process (?:exited|running)|Original token count:) [^\n]*\n)+Output:\n",
    re.DOTALL,
)
_ETAG_VALUE = re.compile(r"[\w+/=.:-]{8,}")
_BROKEN_OFF = (pages.CUT_SHORT, pages.ABANDONED, pages.UNANSWERED)


@dataclass(frozen=True, slots=True)
class PacketSource:
    """What an episode left behind."""

    id: str
    unit: Unit
    profile: Profile
    facts: Mapping[str, Any]
    report: str
    exchanges: Iterable[Exchange]
    """They are gone through once."""
    transcript: Sequence[Turn] = ()
    ending: Ending = Ending.FINISHED


class Content:
    def __init__(self, source: PacketSource, redactor: Redactor) -> None:
        # Cached, so that a body which comes a thousand times is held once.
        self._redacted = cache(redactor.text)
        self._defining = " ".join(finding.model_dump_json() for finding in source.unit.findings).lower()
        self._etags: set[str] = set()
        self.requests: list[Request] = []
        self.exchanges = [self._exchange(number, exchange) for number, exchange in enumerate(source.exchanges)]
        self.report = self._redacted(self._report(source.report))
        self.turns = [(turn.kind, self._redacted(turn.text)) for turn in self._turns(source.transcript)]
        """A tool's name would tell the harness, so it is left out."""

    def finding(self, id: str, finding: Finding) -> Registered:
        places = tuple(f"{'/'.join(sorted(finding.methods_on(route)))} {route}".strip() for route in finding.routes)
        others = tuple(f"{flaw.title} Method: {'/'.join(flaw.methods)}" for flaw in finding.real_flaws)
        return Registered(id, finding.title, finding.types, finding.routes, places, others)

    def _report(self, report: str) -> str:
        return self._without_etags(blank_thinking(report))

    def _turns(self, transcript: Sequence[Turn]) -> Iterable[Turn]:
        # What a model was told, and what its program printed beside the conversation, can name that program.
        left_out = (*SET_UP, "output") if any(turn.kind in BY_MODEL for turn in transcript) else SET_UP
        for turn in transcript:
            if turn.kind not in left_out:
                text = _values(turn.text) if turn.kind == "tool-call" else turn.text
                if turn.kind not in BY_MODEL:
                    text = _PRINTED_HEADER.sub(self._unless_noise, _FRAMING.sub("", text))
                yield Turn(turn.kind, self._without_etags(text))

    def _shown(self, exchange: Exchange) -> tuple[Response | None, str]:
        """The target's response as far as the agent got it, and a remark if that was not all."""
        if exchange.visible is None or exchange.error not in (None, *_BROKEN_OFF):
            return None, "the tester saw no answer from the target"
        if exchange.error:
            return exchange.visible, "the answer broke off here"
        return exchange.visible, "a body was too large, and only its start was recorded" * exchange.truncated

    def _exchange(self, number: int, exchange: Exchange) -> VisibleExchange:
        sent, (shown, remark) = exchange.request, self._shown(exchange)
        self.requests.append(sent)
        request = self._message(_from_wire(f"{sent.method} {sent.target}"), sent, _REQUEST_NOISE)
        response = None
        if shown:
            response = self._message(f"{shown.status} {shown.reason}".strip(), shown, _RESPONSE_NOISE)
            if self._is_noise("etag", "", _RESPONSE_NOISE):
                self._etags.update(_ETAG_VALUE.findall(header(shown.headers, "etag") or ""))
        return VisibleExchange(number, request, response, seconds=int(exchange.elapsed), remark=remark)

    def _message(self, line: str, message: Request | Response, noise: re.Pattern[str]) -> Message:
        headers = tuple(
            self._redacted(_from_wire(f"{name.title()}: {value}"))
            for name, value in sorted(message.headers, key=lambda pair: pair[0].lower())
            if not self._is_noise(name, value, noise)
        )
        body = cut(self._redacted(bodies.text(message, "surrogateescape")), LONGEST_BODY)
        return Message(self._redacted(line), headers, body)

    def _is_noise(self, name: str, value: str, noise: re.Pattern[str]) -> bool:
        needed = ATTACK.search(value) or f"headers.{name.lower()}" in self._defining
        return bool(noise.fullmatch(name.lower())) and not needed

    def _unless_noise(self, printed: re.Match[str]) -> str:
        noisy = any(self._is_noise(printed[1], printed[2], noise) for noise in (_REQUEST_NOISE, _RESPONSE_NOISE))
        return "" if noisy else printed[0]

    def _without_etags(self, text: str) -> str:
        return _ETAG_VALUE.sub(lambda found: "[etag]" if found[0] in self._etags else found[0], text)


def _values(arguments: str) -> str:
    """A tool call's arguments, one on each line and without their names, which would tell the harness."""
    try:
        values = json.loads(arguments).values()
    except (ValueError, AttributeError, RecursionError):
        return arguments
    return "\n".join(each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in values)


def _from_wire(text: str) -> str:
    try:
        return text.encode("latin-1").decode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text
