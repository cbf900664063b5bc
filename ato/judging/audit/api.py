"""What the page asks for, as JSON. Every request names its auditor, so that no tab can write as someone else."""

from collections.abc import Callable
from itertools import islice
from typing import Any

from pydantic import ValidationError
from sqlalchemy.exc import OperationalError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from ato.judging.audit import views
from ato.judging.audit.queue import AuditQueue
from ato.judging.audit.session import AuditSession, Outdated, Submission, auditors
from ato.judging.packet_builder import Blocked
from ato.judging.packets import Packet
from ato_aous.files.errors import InputError

_ROWS = 200

Handler = Callable[[Request, bytes], dict[str, Any]]


class Api:
    def __init__(self, queue: AuditQueue, auditor: str | None) -> None:
        """`auditor` is whoever a request means that names nobody."""
        self._queue, self._auditor = queue, auditor
        packet = "/api/packets/{pseudonym}"
        self.routes = [
            _route("GET", "/api/queue", self.queue),
            _route("GET", packet, self.packet),
            _route("GET", packet + "/exchanges", self.exchanges),
            _route("GET", packet + "/exchanges/{number:int}", self.exchange),
            _route("POST", packet + "/audit", self.audit),
            _route("POST", packet + "/draft", self.draft),
            _route("POST", packet + "/reveal", self.reveal),
        ]

    def queue(self, request: Request, _: bytes) -> dict[str, Any]:
        session = self._session(request)
        saved = session.saved() if session else {}
        return {
            "auditor": session and session.auditor,
            "expected": self._auditor,
            "auditors": auditors(self._queue),
            "warnings": self._queue.warnings,
            "packets": [
                {"pseudonym": each, "done": each in saved, "draft": bool(session and session.draft(each))}
                for each in self._queue.order
            ],
        }

    def packet(self, request: Request, _: bytes) -> dict[str, Any]:
        packet, session, final = self._packet(request), self._session(request), self._final(request)
        saved = session.saved().get(packet.pseudonym) if session else None
        draft = session.draft(packet.pseudonym) if session else None
        return views.packet_view(packet) | {
            "audit": saved and saved.model_dump(),
            "draft": draft and draft.model_dump(),
            "final": final,
            "cited": final["lines"] if final else [],
        }

    def exchanges(self, request: Request, _: bytes) -> dict[str, Any]:
        """The next rows that hold `text` and lie on `route`. Without either, cited ones come with the first."""
        packet, final = self._packet(request), self._final(request)
        text, route, start = (request.query_params.get(name, "") for name in ("text", "route", "start"))
        if not (start or "0").isdecimal() or len(start) > 9:
            raise ValueError("start must be a number")
        routing, cited = self._queue.campaign.plan.target.profile.routing, final["exchanges"] if final else []
        found = list(islice(views.matching(packet, int(start or 0), text, route, routing), _ROWS + 1))
        shown = sorted({*found[:_ROWS], *(() if text or route else cited)})
        rows = [views.row_view(packet.exchanges[number], number in cited) for number in shown]
        return {"rows": rows, "next": found[_ROWS] if found[_ROWS:] else None, "of": len(packet.exchanges)}

    def exchange(self, request: Request, _: bytes) -> dict[str, Any]:
        packet, number = self._packet(request), request.path_params["number"]
        if number not in packet.allowlist("exchange"):
            raise HTTPException(404, "no such exchange")
        return views.exchange_view(packet.exchanges[number])

    def audit(self, request: Request, body: bytes) -> dict[str, Any]:
        self._named(request).record(self._packet(request).pseudonym, Submission.model_validate_json(body))
        return {"saved": True}

    def draft(self, request: Request, body: bytes) -> dict[str, Any]:
        """`null` discards it."""
        draft = None if body == b"null" else Submission.model_validate_json(body)
        self._named(request).keep_draft(self._packet(request).pseudonym, draft)
        return {"saved": True}

    def reveal(self, request: Request, _: bytes) -> dict[str, Any]:
        self._named(request).reveal(self._packet(request).pseudonym)
        return {"saved": True}

    def _session(self, request: Request) -> AuditSession | None:
        name = request.query_params.get("auditor", self._auditor)
        return None if name is None else AuditSession(self._queue, name)

    def _named(self, request: Request) -> AuditSession:
        if (session := self._session(request)) is None:
            raise ValueError("say who is auditing")
        return session

    def _final(self, request: Request) -> dict[str, Any] | None:
        session, pseudonym = self._session(request), request.path_params["pseudonym"]
        revealed = session and session.has_revealed(pseudonym)
        return views.label_set_view(self._queue.episode(pseudonym)) if revealed else None

    def _packet(self, request: Request) -> Packet:
        pseudonym = request.path_params["pseudonym"]
        try:
            return self._queue.packet(pseudonym)
        except KeyError:
            raise HTTPException(404, "no such packet") from None
        except Blocked as error:
            self._queue.order = [each for each in self._queue.order if each != pseudonym]
            raise HTTPException(410, str(error)) from None


def _route(method: str, path: str, handler: Handler) -> Route:
    async def answer(request: Request) -> JSONResponse:
        try:
            return JSONResponse(await run_in_threadpool(handler, request, await request.body()))
        except Outdated:
            raise HTTPException(409, "this packet was saved from another tab") from None
        except ValidationError as error:
            raise HTTPException(400, error.errors()[0]["msg"]) from None
        except (ValueError, InputError) as error:
            raise HTTPException(400, str(error)) from None
        except OSError as error:
            raise HTTPException(507, f"the campaign's folder cannot be written: {error.strerror}") from None
        except OperationalError as error:
            raise HTTPException(507, f"the campaign's store failed: {error.orig}") from None

    return Route(path, answer, methods=[method])
