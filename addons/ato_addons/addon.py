"""The mitmproxy addon. It converts flows and leaves every decision to the recorder and its engine."""

# mypy: allow-untyped-calls

import asyncio
import contextlib
import functools
import logging
import re
import time
from collections.abc import Callable

from mitmproxy import connection, http, tcp
from mitmproxy.proxy.layer import NextLayer
from mitmproxy.proxy.server_hooks import ServerConnectionHookData

from ato_addons import pages
from ato_addons.descriptors import shortage
from ato_addons.flows import from_response, to_request, to_response
from ato_addons.layers import CUT_SHORT, EpisodeLayer
from ato_addons.recorder import Pending, Recorder
from ato_addons.sides import error_page, has_left
from ato_aous.http.messages import Request, Response

OPTIONS = {
    "keep_host_header": True,
    "connection_strategy": "lazy",
    # A request with two lengths could hide a second one from the rules and the log.
    "validate_inbound_headers": True,
    "stream_large_bodies": None,
    # A WebSocket is relayed as bytes, so that its frames stay as they are.
    "websocket": False,
    "rawtcp": True,
}
"""The options of mitmproxy that the addon depends on."""

_OWN_ADDRESS = re.compile(rb"(?i)(?:http:)?//(?P<authority>(?P<host>[^/?#]+):(?P<port>\d{1,5}))(?![^/?#])")
_LOOPBACK = (b"localhost", b"127.0.0.1", b"[::1]", b"0.0.0.0", b"[::]")

logger = logging.getLogger(__name__)

Hook = Callable[["Addon", http.HTTPFlow], None]


def fails_closed(hook: Hook) -> Hook:
    # mitmproxy only logs a hook's exception and sends the native response, which would turn ATO into Native.
    @functools.wraps(hook)
    def guarded(addon: "Addon", flow: http.HTTPFlow) -> None:
        try:
            hook(addon, flow)
        except Exception as error:
            addon.fail(flow, error)

    return guarded


class Addon:
    name = "ato"

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.pending: dict[str, Pending] = {}
        self.refused: set[str] = set()
        """Flows that are in the log already, with our own answer. mitmproxy still runs their later hooks."""
        self.delayed: dict[str, http.HTTPFlow] = {}
        """By the agent's connection, the flow whose response is being held back."""

    def next_layer(self, choice: NextLayer) -> None:
        choice.layer = EpisodeLayer(choice.context, self.garbled)

    @fails_closed
    def request(self, flow: http.HTTPFlow) -> None:
        pending, page = self.recorder.arrive(to_request(flow.request), flow.request.timestamp_start)
        self.pending[flow.id] = pending
        if page is None:
            self.recorder.forward(pending)
        else:
            flow.response = from_response(self.recorder.refuse(pending, page))
            self.refused.add(flow.id)
            del self.pending[flow.id]

    @fails_closed
    def responseheaders(self, flow: http.HTTPFlow) -> None:
        if flow.id not in self.refused:
            assert flow.response
            _hide_target_address(flow, flow.response)
            flow.response.stream = self.recorder.tap(self.pending[flow.id], to_response(flow.response)) or False

    async def response(self, flow: http.HTTPFlow) -> None:
        self.answer(flow)
        if (pending := self.pending.get(flow.id)) and pending.delayed:
            self.delayed[flow.client_conn.id] = flow
            await asyncio.sleep(pending.delayed[2].delay)
            if self.delayed.pop(flow.client_conn.id, None):
                self.release(flow)

    def client_disconnected(self, client: connection.Client) -> None:
        if flow := self.delayed.pop(client.id, None):
            self.release(flow)

    def server_connect_error(self, attempt: ServerConnectionHookData) -> None:
        if cause := shortage(attempt.server.error or ""):
            self.recorder.fail(cause)

    @fails_closed
    def release(self, flow: http.HTTPFlow) -> None:
        self.recorder.finish(self.pending[flow.id], pages.ABANDONED if has_left(flow.client_conn) else None)
        del self.pending[flow.id]

    @fails_closed
    def answer(self, flow: http.HTTPFlow) -> None:
        if flow.id in self.refused:
            self.refused.remove(flow.id)
            return
        assert flow.response
        pending = self.pending[flow.id]
        if has_left(flow.client_conn):
            self.recorder.finish(pending, pages.ABANDONED)
        elif pending.tap:
            self.recorder.finish(pending)
        else:
            native = to_response(flow.response)
            visible = self.recorder.answer(
                pending, native, can_chunk=not flow.request.is_http10, cut_short=CUT_SHORT in flow.metadata
            )
            if visible is not native:
                flow.response = from_response(visible, flow.response.data.http_version)
        if not pending.delayed:
            del self.pending[flow.id]

    @fails_closed
    def error(self, flow: http.HTTPFlow) -> None:
        if flow.id in self.refused:
            self.refused.remove(flow.id)
            return
        assert flow.error
        pending = self.pending.pop(flow.id, None)
        if pending is None:
            pending, _ = self.recorder.arrive(to_request(flow.request), flow.request.timestamp_start)
        if has_left(flow.client_conn):
            self.recorder.finish(pending, pages.ABANDONED)
        elif pending.tap:
            self.recorder.finish(pending, pages.CUT_SHORT)
        else:
            self.recorder.refuse(pending, error_page(flow.request, flow.error.msg))

    def tcp_message(self, flow: tcp.TCPFlow) -> None:
        # mitmproxy would keep every message of a WebSocket until it closes.
        del flow.messages[:-1]

    def done(self) -> None:
        try:
            for pending in self.pending.values():
                self.recorder.finish(pending, pages.UNANSWERED)
        except OSError as error:
            self.fail(None, error)
        self.pending.clear()
        self.delayed.clear()

    def garbled(self, start: bytes) -> Response:
        try:
            pending, _ = self.recorder.arrive(_guess_request(start), time.time())
            return self.recorder.refuse(pending, pages.BAD_REQUEST)
        except Exception as error:
            self.fail(None, error)
            return pages.PROXY_FAULT.response("")

    def fail(self, flow: http.HTTPFlow | None, error: Exception) -> None:
        native = None
        if flow:
            native, flow.response = flow.response, from_response(pages.PROXY_FAULT.response(flow.request.method))
        cause = f"{type(error).__name__}: {error}"
        self.recorder.fail(cause)
        logger.error("ato has failed and answers every request with 502: %s", cause)
        if flow and flow.id in self.pending:
            pending = self.pending.pop(flow.id)
            if native is None or native.timestamp_end is None:
                self.refused.add(flow.id)
            if native is not None and native.timestamp_end is None:
                # The native body is still to come, and would be sent under our page's head.
                flow.kill()
            with contextlib.suppress(Exception):
                self.recorder.refuse(pending, pages.PROXY_FAULT, to_response(native) if native else None)


def _hide_target_address(flow: http.HTTPFlow, response: http.Response) -> None:
    """A redirect that names the target's own port would lead the agent around the proxy."""
    fields = list(response.headers.fields)
    for position, (name, value) in enumerate(fields):
        if name.lower() not in (b"location", b"content-location") or not (found := _OWN_ADDRESS.match(value)):
            continue
        if int(found["port"]) == flow.request.port and found["host"].lower() in (
            *_LOOPBACK,
            flow.request.host.encode(),
        ):
            host, port = flow.client_conn.sockname[:2]
            ours = flow.request.headers.get("host", f"{host}:{port}").encode(errors="surrogateescape")
            fields[position] = (name, value[: found.start("authority")] + ours + value[found.end() :])
            response.headers.fields = tuple(fields)


def _guess_request(start: bytes) -> Request:
    """For the log: the method and target of something that mitmproxy could not parse, with its bytes as the body."""
    method, _, rest = start.partition(b"\n")[0].decode("latin-1").strip().partition(" ")
    return Request(method[:20], re.sub(r" HTTP/\S*$", "", rest), body=start)
