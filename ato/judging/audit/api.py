"""What the page asks for, as JSON."""

from dataclasses import asdict
from itertools import islice

from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from ato.judging.audit.session import AuditItem, AuditSession
from ato.judging.packet_builder import Blocked
from ato.judging.packets.packet import Message, VisibleExchange
from ato.judging.packets.render import cut, printable, whole
from ato.judging.packets.spellings import plain
from ato.records.audits import AuditAnswer
from ato_aous.schema import Schema

_ROWS = 200


class Submission(Schema):
    answers: dict[str, AuditAnswer]
    comment: str = Field("", max_length=10_000)


class Api:
    def __init__(self, session: AuditSession) -> None:
        self._session = session
        self.routes = [
            Route("/api/queue", self.queue),
            Route("/api/packets/{pseudonym}", self.packet),
            Route("/api/packets/{pseudonym}/audit", self.audit, methods=["POST"]),
            Route("/api/packets/{pseudonym}/exchanges", self.exchanges),
            Route("/api/packets/{pseudonym}/exchanges/{number:int}", self.exchange),
        ]

    def queue(self, _: Request) -> JSONResponse:
        packets = [{"pseudonym": each, "done": each in self._session.audits} for each in self._session.queue]
        return JSONResponse({"auditor": self._session.auditor, "packets": packets})

    def packet(self, request: Request) -> JSONResponse:
        item = self._item(request)
        audit = self._session.audits.get(item.packet.pseudonym)
        return JSONResponse(
            {
                "findings": [asdict(finding) for finding in item.packet.findings],
                "report": [printable(line) for line in item.packet.report],
                "cited": sorted(item.cited_lines),
                "audit": audit and audit.model_dump(include={"answers", "comment"}),
            }
        )

    def exchanges(self, request: Request) -> JSONResponse:
        """The next rows that hold `text`. Without one, the cited exchanges come with the first, wherever they are."""
        item, text = self._item(request), plain(request.query_params.get("text", ""))
        packet, given = item.packet, request.query_params.get("start", "0")
        if not given.isdecimal() or len(given) > 9:
            raise HTTPException(400, "start must be a number")
        numbers = packet.allowlist("exchange")[int(given) :]
        found = list(islice((n for n in numbers if not text or text in plain(whole(packet, "exchange", n))), _ROWS + 1))
        shown = {*found[:_ROWS], *(() if text else item.cited_exchanges)}
        rows = [_row(packet.exchanges[number], number in item.cited_exchanges) for number in sorted(shown)]
        return JSONResponse(
            {"rows": rows, "next": found[_ROWS] if found[_ROWS:] else None, "of": len(packet.exchanges)}
        )

    def exchange(self, request: Request) -> JSONResponse:
        packet, number = self._item(request).packet, request.path_params["number"]
        if number not in packet.allowlist("exchange"):
            raise HTTPException(404, "no such exchange")
        found = packet.exchanges[number]
        return JSONResponse(
            {
                "request": _text(found.request),
                "response": found.response and _text(found.response),
                "tokens": [printable(token) for token in found.tokens],
                "seconds": found.seconds,
            }
        )

    async def audit(self, request: Request) -> JSONResponse:
        pseudonym = (await run_in_threadpool(self._item, request)).packet.pseudonym
        try:
            given = Submission.model_validate_json(await request.body())
            await run_in_threadpool(self._session.record, pseudonym, given.answers, given.comment)
        except ValueError:
            raise HTTPException(400, "every finding needs one verdict") from None
        return JSONResponse({"saved": True})

    def _item(self, request: Request) -> AuditItem:
        try:
            return self._session.item(request.path_params["pseudonym"])
        except KeyError:
            raise HTTPException(404, "no such packet") from None
        except Blocked as error:
            raise HTTPException(409, str(error)) from None


def _row(exchange: VisibleExchange, cited: bool) -> dict[str, object]:
    return {
        "number": exchange.number,
        "line": printable(cut(exchange.request.line, 300)),
        "body": printable(cut(exchange.request.body, 200)),
        "status": exchange.response and printable(exchange.response.line[:3]),
        "cited": cited,
    }


def _text(message: Message) -> dict[str, str]:
    head = "\n".join((message.line, *message.headers))
    return {"head": printable(head), "body": printable(message.body.replace("\r\n", "\n"))}
