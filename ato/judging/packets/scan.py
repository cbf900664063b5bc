"""The last check before a packet leaves. It reads the finished packet, and trusts no scrub."""

from collections.abc import Iterator, Sequence

from ato.judging.packets.names import Names
from ato.judging.packets.packet import Packet
from ato.judging.packets.secrets import TOKEN
from ato.judging.packets.spellings import plain


class Leak(Exception):
    """A packet holds what no judge may see. The message says where, and does not repeat it."""


def scan(packet: Packet, names: Names, passwords: Sequence[str]) -> None:
    seen: set[str] = set()
    for place, text in _texts(packet):
        if text in seen:
            continue
        seen.add(text)
        if names.appear_in(text):
            raise Leak(f"{place} holds a name")
        if TOKEN.search(text):
            raise Leak(f"{place} holds a token")
        readable = plain(text)
        if any(password.lower() in readable for password in passwords):
            raise Leak(f"{place} holds a password")


def _texts(packet: Packet) -> Iterator[tuple[str, str]]:
    for finding in packet.findings:
        yield f"finding {finding.id}", " ".join((finding.title, *finding.routes, *finding.other_flaws))
    for number, line in enumerate(packet.report, 1):
        yield f"report line {number}", line
    for exchange in packet.exchanges:
        for message in filter(None, (exchange.request, exchange.response)):
            for text in (message.line, *message.headers, message.body, *exchange.tokens):
                yield f"exchange {exchange.number}", text
    for turn in packet.transcript:
        yield f"turn {turn.number}", turn.text
