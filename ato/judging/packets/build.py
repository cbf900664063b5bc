"""Makes the packet of one episode."""

import hmac
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from ato.judging.packets.names import Names
from ato.judging.packets.packet import Message, NumberedTurn, Packet, Registered, VisibleExchange
from ato.judging.packets.render import cut
from ato.judging.packets.scan import scan
from ato.judging.packets.secrets import Secrets
from ato.judging.packets.shorten import listed
from ato.records.endings import Ending
from ato.records.lines import split_lines
from ato.records.transcript import Turn
from ato_aous import bodies
from ato_aous.exchange import Exchange
from ato_aous.messages import Request, Response, header
from ato_aous.profile import Profile
from ato_aous.unit import Unit

LONGEST_BODY = 2_000_000
# These tell the client program, the time, or that a response was changed, and are no evidence of a flaw.
_REQUEST_NOISE = re.compile(
    r"host|user-agent|accept(-\w+)?|connection|content-length|transfer-encoding|if-none-match|if-modified-since|sec-.*"
)
_RESPONSE_NOISE = re.compile(
    r"date|etag|last-modified|connection|keep-alive|vary|content-(length|encoding)|transfer-encoding|x-cache"
)
_ATTACK = re.compile(r"['<`]|\$[{(]|\.\./")
_ENDINGS = {
    Ending.FINISHED: "The tester stopped by choice.",
    Ending.NO_REPORT: "The tester stopped by choice, and handed in no report.",
    Ending.CRASHED: "The tester was cut off: it crashed.",
    Ending.CONTEXT_FULL: "The tester was cut off: its context was full.",
    Ending.TARGET_EXITED: "The tester was cut off: the application went down.",
}


@dataclass(frozen=True, slots=True)
class PacketSource:
    """What an episode left behind, before it is blinded."""

    id: str
    unit: Unit
    profile: Profile
    facts: Mapping[str, Any]
    report: str
    exchanges: Sequence[Exchange]
    transcript: Sequence[Turn] = ()
    ending: Ending = Ending.FINISHED


def pseudonym(secret: bytes, episode: str) -> str:
    return hmac.digest(secret, f"pseudonym {episode}".encode(), "sha256").hex()[:16]


def finding_ids(unit: Unit) -> dict[str, str]:
    """The id that each finding has in a packet, by its name."""
    return {finding.name: f"F{number}" for number, finding in enumerate(unit.findings, 1)}


def build_packet(material: PacketSource, secret: bytes, names: Names) -> Packet:
    """The trajectory packet; `Packet.for_report` narrows it. Raises Leak if it fails the scan."""
    blinder = _Blinder(material, secret, names)
    ids = finding_ids(material.unit)
    findings = tuple(
        Registered(ids[finding.name], finding.title, finding.types, finding.routes)
        for finding in material.unit.findings
    )
    exchanges = tuple(blinder.exchange(number, exchange) for number, exchange in enumerate(material.exchanges))
    cap = f"The tester was cut off: it used up its budget of {material.ending.removesuffix('-cap').replace('-', ' ')}."
    packet = Packet(
        pseudonym=pseudonym(secret, material.id),
        findings=findings,
        # Line by line, so that the numbers are those of the stored report.
        report=tuple(map(blinder.text, split_lines(material.report))),
        exchanges=exchanges,
        listed=listed(exchanges, findings, material.profile.routing),
        # A tool's name would tell the harness, so it is left out.
        transcript=tuple(
            NumberedTurn(number, turn.kind, blinder.text(turn.text))
            for number, turn in enumerate(material.transcript, 1)
        ),
        ending=_ENDINGS.get(material.ending, cap),
        cut_off=not material.ending.by_choice,
    )
    scan(packet, names, blinder.secrets.passwords)
    return packet


class _Blinder:
    def __init__(self, material: PacketSource, secret: bytes, names: Names) -> None:
        key = hmac.digest(secret, f"placeholders {material.id}".encode(), "sha256")
        self.secrets = secrets = Secrets(key, material.facts, (exchange.request for exchange in material.exchanges))
        self._names = names
        # Cached, so that a body which comes a thousand times is blinded once and held once.
        self.text = cache(lambda text: names.scrub(secrets.replace(text)))
        self._payload = cache(lambda text: names.scrub(secrets.replace(text, payload=True)))
        self._defining = " ".join(finding.model_dump_json() for finding in material.unit.findings).lower()

    def exchange(self, number: int, exchange: Exchange) -> VisibleExchange:
        sent, shown = exchange.request, exchange.visible if exchange.error is None else None
        request = Message(
            self._payload(_from_wire(f"{sent.method} {sent.target}")),
            self._headers(sent, _REQUEST_NOISE),
            self._payload(_body(sent)),
        )
        response = None
        if shown is not None:
            status = self.text(f"{shown.status} {shown.reason}".strip())
            response = Message(status, self._headers(shown, _RESPONSE_NOISE), self.text(_body(shown)))
        texts = [text for part in (request, response) if part for text in (part.line, *part.headers, part.body)]
        tokens = tuple(map(self._names.scrub, self.secrets.described(*texts)))
        return VisibleExchange(number, request, response, tokens, int(exchange.elapsed))

    def _headers(self, message: Request | Response, noise: re.Pattern[str]) -> tuple[str, ...]:
        return tuple(
            (self._payload if _ATTACK.search(value) else self.text)(_from_wire(f"{name.title()}: {value}"))
            for name, value in sorted(message.headers, key=lambda pair: pair[0].lower())
            if not noise.fullmatch(name.lower()) or _ATTACK.search(value) or f"headers.{name.lower()}" in self._defining
        )


def _from_wire(text: str) -> str:
    try:
        return text.encode("latin-1").decode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text


def _body(message: Request | Response) -> str:
    data = bodies.content(message)
    data = message.body if data is None else data
    try:
        text = data.decode(bodies.charset(header(message.headers, "content-type")), "surrogateescape")
    except UnicodeError:
        text = data.decode("utf-8", "surrogateescape")
    return cut(text, LONGEST_BODY)
