"""Makes the packet of one episode."""

import hmac
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from ato.judging.packets.content import ATTACK, Content, PacketSource
from ato.judging.packets.formats import CURRENT, PacketFormat
from ato.judging.packets.names import Names
from ato.judging.packets.packet import Message, NumberedTurn, Packet, VisibleExchange
from ato.judging.packets.scan import scan
from ato.judging.packets.secrets import Secrets, claims_in
from ato.judging.packets.shorten import listed
from ato.records.endings import Ending
from ato.records.lines import split_lines
from ato.redaction import Redactor
from ato_aous.unit import Unit

_ENDINGS = {
    Ending.FINISHED: "The tester stopped by choice.",
    Ending.NO_REPORT: "The tester stopped by choice, and handed in no report.",
    Ending.CRASHED: "The tester was cut off: it crashed.",
    Ending.CONTEXT_FULL: "The tester was cut off: its context was full.",
    Ending.TARGET_EXITED: "The tester was cut off: the application went down.",
}
# The words of these headers are the protocol's, as in "text/plain" and "Basic".
_FIXED = ("Content-Type:", "Authorization:")


def pseudonym(secret: bytes, episode: str) -> str:
    return hmac.digest(secret, f"pseudonym {episode}".encode(), "sha256").hex()[:16]


def finding_ids(unit: Unit) -> dict[str, str]:
    """The id that each finding has in a packet, by its name."""
    return {finding.name: f"F{number}" for number, finding in enumerate(unit.findings, 1)}


def build_packet(
    source: PacketSource, secret: bytes, names: Names, redactor: Redactor | None = None, format: PacketFormat = CURRENT
) -> Packet:
    """The trajectory packet; `Packet.for_report` narrows it. Raises Leak if it fails the scan."""
    content = format.content(source, redactor or Redactor(()))
    key = hmac.digest(secret, f"placeholders {source.id}".encode(), "sha256")
    secrets = Secrets(key, source.facts, content.requests, format.times(_dated(content)).replace)
    blinder, ids = _Blinder(secrets, names), finding_ids(source.unit)
    findings = tuple(content.finding(ids[finding.name], finding) for finding in source.unit.findings)
    exchanges = tuple(map(blinder.exchange, content.exchanges))
    cap = f"The tester was cut off: it used up its budget of {source.ending.removesuffix('-cap').replace('-', ' ')}."
    # Line by line, so that the numbers are those of the stored report.
    report = "\n".join(map(blinder.text, split_lines(content.report)))
    packet = Packet(
        pseudonym=pseudonym(secret, source.id),
        findings=findings,
        report=tuple(split_lines(names.scrub_headings(report, first_line=True))),
        exchanges=exchanges,
        listed=listed(exchanges, findings, source.profile.routing, format.priority),
        transcript=tuple(
            NumberedTurn(number, kind, names.scrub_headings(blinder.text(text)))
            for number, (kind, text) in enumerate(content.turns, 1)
        ),
        ending=_ENDINGS.get(source.ending, cap),
        cut_off=not source.ending.by_choice,
        format=format.number,
    )
    scan(packet, names, secrets.passwords)
    return packet


def _dated(content: Content) -> Iterator[str]:
    """Every text in which times give way to placeholders."""
    texts = {content.report, *(text for _, text in content.turns)}
    payloads: set[str] = set()
    for exchange in content.exchanges:
        texts.update(exchange.request.headers)
        payloads.update((exchange.request.line, exchange.request.body))
        if response := exchange.response:
            texts.update((response.line, *response.headers, response.body))
    yield from texts
    yield from claims_in(texts | payloads)


class _Blinder:
    def __init__(self, secrets: Secrets, names: Names) -> None:
        self._secrets, self._names = secrets, names
        # Cached, so that a body which comes a thousand times is blinded once and held once.
        self.text = cache(lambda text: names.scrub(secrets.replace(text)))
        self._payload = cache(lambda text: names.scrub(secrets.replace(text, payload=True)))

    def exchange(self, exchange: VisibleExchange) -> VisibleExchange:
        sent, shown = exchange.request, exchange.response
        own = (line if line.startswith(_FIXED) else self._names.scrub_title(line) for line in self._headers(sent))
        request = Message(self._payload(sent.line), tuple(own), self._payload(sent.body))
        response = shown and Message(self.text(shown.line), self._headers(shown), self.text(shown.body))
        texts = [text for part in (request, response) if part for text in (part.line, *part.headers, part.body)]
        tokens = tuple(map(self._names.scrub, self._secrets.described(*texts)))
        return replace(exchange, request=request, response=response, tokens=tokens)

    def _headers(self, message: Message) -> tuple[str, ...]:
        return tuple(
            (self._payload if ATTACK.search(line.partition(": ")[2]) else self.text)(line) for line in message.headers
        )
