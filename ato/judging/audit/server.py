"""Serves the page on loopback, to whoever has the token, and to no other origin."""

import base64
import hashlib
import hmac
import secrets
import signal
import socket
from collections.abc import Callable
from importlib.resources import files

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from ato.judging.audit.api import Api
from ato.judging.audit.session import AuditSession
from ato_aous.errors import InputError


class AuditServer:
    def __init__(self, session: AuditSession, port: int = 0) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise InputError(f"cannot listen on port {port}: {error.strerror}") from None
        # The token travels in the address and not in a cookie, which every other port of this host would be sent.
        self._token = secrets.token_urlsafe(24)
        port = self._socket.getsockname()[1]
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self.url = f"http://{self._hosts[0]}/?token={self._token}"
        page, policy = _page()
        self._headers = [
            (b"content-security-policy", policy.encode()),
            (b"cache-control", b"no-store"),
            (b"referrer-policy", b"same-origin"),
            (b"x-content-type-options", b"nosniff"),
        ]
        self._app = Starlette(routes=[Route("/", lambda _: HTMLResponse(page)), *Api(session).routes])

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


def _page() -> tuple[str, str]:
    """The page with its script and style inline, and a policy under which nothing else runs or loads."""
    page, style, script = (
        (files("ato.judging.audit") / f"page.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    style_hash, script_hash = (base64.b64encode(hashlib.sha256(t.encode()).digest()).decode() for t in (style, script))
    policy = (
        f"default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    page = page.replace("<style></style>", f"<style>{style}</style>")
    return page.replace("<script></script>", f"<script>{script}</script>"), policy
