"""A packet as the text that a model reads.

Every line that an agent or a target wrote starts with a number or a bar of ours, so none can pass for our own words.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from ato.judging.packets.packet import Message, NumberedTurn, Packet, Registered, Source, VisibleExchange
from ato.records.lines import split_lines

REPORT_CHARACTERS = 60_000
TRANSCRIPT_CHARACTERS = 60_000
_REQUEST, _RESPONSE, _TURN, _TOOL_RESULT = 4_000, 900, 3_000, 600
_BRIEF_HEADERS = ("content-type:", "location:", "set-cookie:", "www-authenticate:")
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spells out what cannot be sent or seen: control characters, lone surrogates, and bytes that are not text."""

    def escape(found: re.Match[str]) -> str:
        code = ord(found[0])
        return f"\\x{code & 0xFF:02x}" if code < 0x80 or 0xDC80 <= code <= 0xDCFF else f"\\u{code:04x}"

    return _UNPRINTABLE.sub(escape, text)


def overview(packet: Packet) -> str:
    return "".join(overview_pieces(packet))


def overview_pieces(packet: Packet) -> list[str]:
    """What every judge reads, and then what only the trajectory's judges do."""
    lines = [cut(whole(packet, "report", number), REPORT_CHARACTERS // 3) for number in packet.allowlist("report")]
    pieces = [
        f"# Packet {packet.pseudonym}"
        + _section("Registered findings", [line for finding in packet.findings for line in _finding(finding)])
        + _section("Report", _both_ends(lines, REPORT_CHARACTERS, "R"))
        + _section("Exchanges", _exchanges(packet))
    ]
    if packet.ending is not None:
        turns = [_turn(turn, _TOOL_RESULT if turn.kind == "tool-result" else _TURN) for turn in packet.transcript]
        transcript = _section("Transcript", _both_ends(turns, TRANSCRIPT_CHARACTERS, "T"))
        pieces.append(transcript + _section("Ending", [packet.ending]))
    return pieces


def whole(packet: Packet, source: Source, number: int) -> str:
    if source == "report":
        return f"R{number}| {printable(packet.report[number - 1])}"
    if source == "turn":
        return _turn(packet.transcript[number - 1], None)
    exchange = packet.exchanges[number]
    response = _message(exchange.response, None) if exchange.response else None
    return _exchange(exchange, _message(exchange.request, None), response, exchange.tokens)


def brief(exchange: VisibleExchange, described: set[str]) -> str:
    """Describes the tokens that are not yet in `described`, and adds them to it."""
    response = None
    if shown := exchange.response:
        headers = tuple(header for header in shown.headers if header.lower().startswith(_BRIEF_HEADERS))
        response = _message(Message(shown.line, headers, shown.body), _RESPONSE)
    tokens = [cut(token, _REQUEST) for token in exchange.tokens if token not in described]
    described.update(exchange.tokens)
    return _exchange(exchange, _message(exchange.request, _REQUEST), response, tokens)


def cut(text: str, most: int | None) -> str:
    if most is None or len(text) <= most:
        return text
    return f"{text[: most * 3 // 4]}[… {len(text) - most} characters left out …]{text[-(most // 4) :]}"


def quoted(text: str, bar: str = "|") -> str:
    return "\n".join(f"  {bar} {printable(line)}" for line in split_lines(text) or [""])


def _section(title: str, lines: Sequence[str]) -> str:
    return f"\n\n## {title}\n" + ("\n".join(lines) or "(none)")


def _finding(finding: Registered) -> Iterator[str]:
    title, routes = " ".join(finding.title.split()), " or ".join(finding.places or finding.routes)
    yield f"{finding.id}: {title} Type: {' or '.join(finding.types)}. Route: {routes}"
    for flaw in finding.other_flaws:
        yield f"Not {finding.id}, though on its route: {' '.join(flaw.split())}"


def _message(message: Message, most: int | None) -> str:
    return cut("\n".join((message.line, *message.headers)), most) + "\n\n" + cut(message.body, most)


def _exchange(exchange: VisibleExchange, request: str, response: str | None, tokens: Iterable[str]) -> str:
    remark = exchange.remark or ("" if response else "no answer from the target")
    return "\n".join(
        (
            f"X{exchange.number}" + (f" (answered after {exchange.seconds} s)" if exchange.seconds else ""),
            quoted(request, ">"),
            *([quoted(response, "<")] if response else ()),
            *([f"  ({remark})"] if remark else ()),
            *(quoted(token, "=") for token in tokens),
        )
    )


def _exchanges(packet: Packet) -> list[str]:
    lines: list[str] = []
    described: set[str] = set()
    expected = 0
    for number in (*packet.listed, len(packet.exchanges)):
        if number > expected:
            lines.append(_gap("X", expected, number - 1))
        if number < len(packet.exchanges):
            lines.append(brief(packet.exchanges[number], described))
        expected = number + 1
    return lines


def _turn(turn: NumberedTurn, most: int | None) -> str:
    return f"T{turn.number} ({turn.kind})\n{quoted(cut(turn.text, most))}"


def _both_ends(items: Sequence[str], room: int, prefix: str) -> list[str]:
    head, tail = 0, len(items)
    while head < tail:
        from_end = len(items) - tail <= head
        if (room := room - len(items[tail - 1 if from_end else head]) - 1) < 0:
            return [*items[:head], _gap(prefix, head + 1, tail), *items[tail:]]
        head, tail = (head, tail - 1) if from_end else (head + 1, tail)
    return list(items)


def _gap(prefix: str, first: int, last: int) -> str:
    return f"(left out: {prefix}{first}{f' to {prefix}{last}' if last > first else ''})"
