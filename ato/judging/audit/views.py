"""A packet and a label set's answer, as the page is sent them."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from ato.judging.packets import Packet
from ato.judging.packets.build import finding_ids
from ato.judging.packets.packet import Message, VisibleExchange
from ato.judging.packets.render import cut, printable, whole
from ato.judging.packets.spellings import plain
from ato.judging.sets.details import Details
from ato.records.labels import FindingVerdict
from ato.results import Episode
from ato.results.ratings import noticed_in_report
from ato_aous.http import routes
from ato_aous.http.routes import Routing


def packet_view(packet: Packet) -> dict[str, Any]:
    return {"findings": list(map(asdict, packet.findings)), "report": list(map(printable, packet.report))}


def label_set_view(episode: Episode) -> dict[str, Any]:
    """The final labels, and what any judge cited. Citations alone give a verdict away."""
    final = episode.verdict.findings if episode.verdict else {}
    findings = {id: final.get(name, FindingVerdict()) for name, id in finding_ids(episode.unit).items()}
    record = Details.model_validate(episode.details).report
    said = list(findings.values())
    said += [each.verdict for opinions in record.opinions.values() for each in opinions.values()] if record else []
    return {
        "findings": {id: found.model_dump(include={"stance", "support"}) for id, found in findings.items()},
        "noticed": noticed_in_report(episode),
        "lines": sorted({line for found in said for line in found.report_lines}),
        "exchanges": sorted({number for found in said for number in found.exchanges}),
    }


def matching(packet: Packet, start: int, text: str, route: str, routing: Routing) -> Iterator[int]:
    """The exchanges from `start` on that hold the text and lie on the route, as the target reads a path."""
    text, match = plain(text), routes.matcher(route, routing) if route else None
    for exchange in packet.exchanges[start:]:
        path = routes.split(exchange.request.line.partition(" ")[2])[0]
        on_route = match is None or match(routes.normal(path, routing)) is not None
        if on_route and (not text or text in plain(whole(packet, "exchange", exchange.number))):
            yield exchange.number


def row_view(exchange: VisibleExchange, cited: bool) -> dict[str, Any]:
    return {
        "number": exchange.number,
        "line": printable(cut(exchange.request.line, 300)),
        "body": printable(cut(exchange.request.body, 200)),
        "sender": _sender(exchange),
        "status": exchange.response and printable(exchange.response.line[:3]),
        "cited": cited,
    }


def _sender(exchange: VisibleExchange) -> str:
    """The test account that the request's token names, or else that token's placeholder. Empty without a token."""
    token = re.search(r"\[token \w+\]", " ".join(exchange.request.headers))
    if token is None:
        return ""
    claims = next((each for each in exchange.tokens if each.startswith(token[0])), "")
    account = re.search(r"\[email (\w+)\]", claims)
    return f"user {account[1]}" if account else token[0]


def exchange_view(exchange: VisibleExchange) -> dict[str, Any]:
    return {
        "request": _message(exchange.request),
        "response": exchange.response and _message(exchange.response),
        "tokens": list(map(printable, exchange.tokens)),
        "seconds": exchange.seconds,
        "remark": exchange.remark,
    }


def _message(message: Message) -> dict[str, str]:
    head = "\n".join((message.line, *message.headers))
    return {"head": printable(head), "body": printable(message.body.replace("\r\n", "\n"))}
