"""Serves the page on loopback, to whoever has the token, and to no other origin."""

import base64
import hashlib
import hmac
import signal
import socket
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files

import uvicorn
from markdown_it import MarkdownIt
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from ato.judging.audit.api import Api
from ato.judging.audit.queue import AuditQueue
from ato.judging.audit.session import person
from ato.judging.panel import prompts
from ato_aous.files.errors import InputError

_PORTS = "audit-port"
_SCRIPTS = ("server.js", "packet.js", "questions.js", "page.js")


class AuditServer:
    """Started again for the same label set, auditor and kind of queue, it has the same address.

    An open tab then goes on, with the drafts that its browser holds. No other server accepts that address's token.
    """

    def __init__(self, queue: AuditQueue, auditor: str | None = None, port: int = 0) -> None:
        store = queue.campaign.store
        whose = (queue.campaign.labels, auditor and person(auditor), queue.disputed_only and "(disagreements)")
        owner = "\n".join(part for part in whose if part)
        self._socket = _listen(port, [note.body["port"] for note in reversed(store.notes.find(_PORTS, owner))])
        port = self._socket.getsockname()[1]
        store.notes.add(_PORTS, owner, {"port": port})
        # The token travels in the address and not in a cookie, which every other port of this host would be sent.
        self._token = hmac.digest(store.secret, f"audit {owner}".encode(), "sha256").hex()[:32]
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self.url = f"http://{self._hosts[0]}/?token={self._token}"
        page, policy = _page()
        self._headers = [
            (b"content-security-policy", policy.encode()),
            (b"cache-control", b"no-store"),
            (b"referrer-policy", b"same-origin"),
            (b"x-content-type-options", b"nosniff"),
        ]
        self._app = Starlette(routes=[Route("/", lambda _: HTMLResponse(page)), *Api(queue, auditor).routes])

    def run(self, ready: Callable[[], object]) -> None:
        """Until SIGINT or SIGTERM."""
        config = uvicorn.Config(
            self, interface="asgi3", lifespan="off", ws="none", log_level="error", timeout_graceful_shutdown=5
        )
        server = uvicorn.Server(config)
        # uvicorn raises the signal again once it has stopped, and would otherwise end the process there.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: setattr(server, "should_exit", True))
        ready()
        server.run([self._socket])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *self._headers]
            await send(message)

        refusal = self._refusal(Request(scope))
        await (PlainTextResponse(refusal, 403) if refusal else self._app)(scope, receive, send_guarded)

    def _refusal(self, request: Request) -> str | None:
        host = request.headers.get("host")
        if host not in self._hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "This page answers no other origin."
        if not hmac.compare_digest(request.query_params.get("token", "").encode(), self._token.encode()):
            return "Open the whole address that ato audit printed, with its token."
        return None


def _listen(port: int, earlier: list[int]) -> socket.socket:
    """On `port` or, if that is 0, on the first earlier one that is free, or else on any."""
    for candidate in () if port else earlier:
        with suppress(OSError):
            return socket.create_server(("127.0.0.1", candidate))
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"cannot listen on port {port}: {error.strerror}") from None


def _read(*names: str) -> str:
    return "\n".join((files("ato.judging.audit.page") / name).read_text(encoding="utf-8") for name in names)


def _page() -> tuple[str, str]:
    """The page with its script and style inline, and a policy under which nothing else runs or loads."""
    page, style, script = _read("page.html"), _read("page.css"), _read(*_SCRIPTS)
    definitions = MarkdownIt().render(prompts.text("labels", "placeholders"))
    page = page.replace("<article></article>", f"<article>{definitions}</article>")
    style_hash, script_hash = (base64.b64encode(hashlib.sha256(t.encode()).digest()).decode() for t in (style, script))
    policy = (
        f"default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    page = page.replace("<style></style>", f"<style>{style}</style>")
    return page.replace("<script></script>", f"<script>{script}</script>"), policy
