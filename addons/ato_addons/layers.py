"""mitmproxy's HTTP/1 layers, adjusted where no hook reaches: its error pages, and its connections to the target."""

# mypy: allow-untyped-calls

import re
import time
from collections.abc import Callable

from mitmproxy import http
from mitmproxy.connection import Server
from mitmproxy.net.http.http1 import assemble_response_head
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layer import CommandGenerator
from mitmproxy.proxy.layers.http import (
    GetHttpConnection,
    GetHttpConnectionCompleted,
    HttpLayer,
    HTTPMode,
    HttpStream,
    RegisterHttpConnection,
    SendHttp,
)
from mitmproxy.proxy.layers.http._base import HttpEvent, ReceiveHttp
from mitmproxy.proxy.layers.http._events import (
    RequestEndOfMessage,
    RequestHeaders,
    RequestProtocolError,
    ResponseData,
    ResponseEndOfMessage,
    ResponseProtocolError,
)
from mitmproxy.proxy.layers.http._http1 import Http1Client, Http1Connection, Http1Server

from ato_addons import pages
from ato_addons.flows import from_response
from ato_addons.pages import Page
from ato_aous.messages import Response

HELD_BYTES = 256 << 20
"""The largest body that is held in memory: a request's, or that of a response which a unit may need."""
_HEAD_BYTES = 1 << 20
_PEEK_BYTES = 4096
_SLICE_BYTES = 1 << 20
# Servers drop idle connections after 2 s or more. Staying well below that, we never write into one as it closes.
_IDLE_SECONDS = 0.5
_INTERIM = re.compile(rb"HTTP/1\.\d 1(?!01)\d\d")

Garbled = Callable[[bytes], Response]
"""Gets the start of something that is no HTTP request, and returns the answer to it."""


def error_page(request: http.Request, message: str) -> Page:
    """What the agent is shown in place of mitmproxy's page for this error."""
    if request.timestamp_end is None:
        return pages.BAD_REQUEST
    return pages.TOO_LARGE if message == pages.TOO_LARGE.tag else pages.NO_RESPONSE


class ConnectionSide(Http1Connection):
    def go_deaf(self) -> None:
        self.state = self.done

    def peek(self) -> bytes:
        # bytes(self.buf) would copy every pipelined request for each one that is read.
        return bytes(self.buf._data[:_PEEK_BYTES])

    def read_body(self, event: events.Event) -> CommandGenerator[None]:
        try:
            yield from super().read_body(event)
        except NotImplementedError:
            # mitmproxy cannot pass trailers on, and would leave the exchange hanging.
            assert self.stream_id is not None
            from_agent = isinstance(self, Http1Server)
            yield ReceiveHttp(self.ReceiveEndOfMessage(self.stream_id))
            yield from self.mark_done(request=from_agent, response=not from_agent)


class AgentSide(ConnectionSide, Http1Server):
    def __init__(self, context: Context, garbled: Garbled) -> None:
        super().__init__(context)
        self.garbled = garbled

    def read_headers(self, event: events.ConnectionEvent) -> CommandGenerator[None]:
        if not isinstance(event, events.DataReceived):
            yield from super().read_headers(event)
            return
        while (start := self.peek()).startswith((b"\n", b"\r\n")):
            self.buf.maybe_extract_lines()
        # A TLS greeting has no blank line, so mitmproxy would wait for the rest of its head.
        if start[:1] not in (b"", b"\r") and not start[:1].isalpha():
            yield from self.refuse(start)
            return
        for command in super().read_headers(event):
            # All that mitmproxy sends while it reads a request is its own error page.
            if isinstance(command, commands.SendData):
                yield from self.refuse(start)
                return
            yield command
        if self.request is None and len(self.buf) > _HEAD_BYTES:
            yield from self.refuse(start)

    def refuse(self, start: bytes) -> CommandGenerator[None]:
        self.go_deaf()
        yield commands.SendData(self.conn, _assemble(self.garbled(start)))
        yield commands.CloseConnection(self.conn)

    def send(self, event: HttpEvent) -> CommandGenerator[None]:
        if isinstance(event, ResponseProtocolError):
            for command in super().send(event):
                if isinstance(command, commands.SendData):
                    assert self.request
                    command.data = _assemble(error_page(self.request, event.message).response(self.request.method))
                yield command
        elif isinstance(event, ResponseData) and len(event.data) > _SLICE_BYTES:
            # Framing and the socket's buffer would each copy a large body whole.
            for start in range(0, len(event.data), _SLICE_BYTES):
                yield from super().send(ResponseData(event.stream_id, event.data[start : start + _SLICE_BYTES]))
        elif isinstance(event, ResponseEndOfMessage) and self.response and self.response.status_code == 304:
            # mitmproxy would follow a 304 that names chunked framing with a last chunk.
            yield from self.mark_done(response=True)
        else:
            yield from super().send(event)


class TargetSide(ConnectionSide, Http1Client):
    last_heard = 0.0

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.state = self.connect

    def connect(self, started: events.Event) -> CommandGenerator[None]:
        error = yield commands.OpenConnection(self.context.server)
        yield from self.start(started)
        yield RegisterHttpConnection(self.conn, error)

    def is_reusable(self) -> bool:
        return self.conn.connected and self.stream_id is None and time.monotonic() - self.last_heard < _IDLE_SECONDS

    def mark_done(self, *, request: bool = False, response: bool = False) -> CommandGenerator[None]:
        self.last_heard = time.monotonic()
        yield from super().mark_done(request=request, response=response)

    def read_headers(self, event: events.ConnectionEvent) -> CommandGenerator[None]:
        # mitmproxy would take a 100 or a 103 for the final response.
        while _INTERIM.match(self.peek()) and self.buf.maybe_extract_lines():
            pass
        yield from super().read_headers(event)


class Stream(HttpStream):
    def state_wait_for_request_headers(self, event: RequestHeaders) -> CommandGenerator[None]:
        sent = event.request.headers.fields
        yield from super().state_wait_for_request_headers(event)
        # mitmproxy removes Expect.
        event.request.headers.fields = sent
        # An absolute URL must not ask the target to fetch from elsewhere, nor be routed otherwise than it was matched.
        if event.request.path:
            event.request.authority = ""

    def state_done(self, _: events.Event) -> CommandGenerator[None]:
        # mitmproxy would crash on the bytes that follow a 101 which we refused.
        yield from ()

    def check_body_size(self, request: bool) -> CommandGenerator[bool]:
        held = self.request_body_buf if request else self.response_body_buf
        if len(held) <= HELD_BYTES:
            return False
        held.clear()
        error = ResponseProtocolError(self.stream_id, pages.TOO_LARGE.tag, ResponseProtocolError.code)
        yield from self.handle_protocol_error(error)
        return True

    def handle_protocol_error(self, event: RequestProtocolError | ResponseProtocolError) -> CommandGenerator[None]:
        if not self.may_resend(event):
            yield from super().handle_protocol_error(event)
            # mitmproxy would go on with whatever arrived during the error hook, and so end the exchange twice.
            self.client_state = self.server_state = self.state_errored
        elif (yield from self.make_server_connection()):
            yield SendHttp(RequestHeaders(self.stream_id, self.flow.request, True), self.context.server)
            yield SendHttp(RequestEndOfMessage(self.stream_id), self.context.server)

    def may_resend(self, event: RequestProtocolError | ResponseProtocolError) -> bool:
        """A kept connection closed without a word, and running the request twice can do no harm."""
        request, opened = self.flow.request, self.flow.server_conn.timestamp_start
        return (
            event.message == "server closed connection"
            and self.client_state == self.state_done
            and request.method in ("GET", "HEAD", "OPTIONS")
            and not request.raw_content
            and opened is not None
            and opened < request.timestamp_start
        )


class EpisodeLayer(HttpLayer):
    """One connection from the agent. Whatever a request says, it goes to the reverse proxy's target."""

    def __init__(self, context: Context, garbled: Garbled) -> None:
        super().__init__(context, HTTPMode.transparent)
        self.connections[context.client] = AgentSide(context.fork(), garbled)
        self.target: TargetSide | None = None

    def make_stream(self, stream_id: int) -> CommandGenerator[None]:
        self.streams[stream_id] = Stream(self.context.fork(), stream_id)
        yield from self.event_to_child(self.streams[stream_id], events.Start())

    def get_connection(self, event: GetHttpConnection, *, reuse: bool = True) -> CommandGenerator[None]:
        if self.target and self.target.is_reusable():
            completed = GetHttpConnectionCompleted(event, (self.target.conn, None))
            yield from self.event_to_child(self.command_sources.pop(event), completed)
            return
        if self.target and self.target.conn.connected:
            self.target.go_deaf()
            yield commands.CloseConnection(self.target.conn)
        context = self.context.fork()
        context.server = Server(address=self.context.server.address)
        self.connections[context.server] = self.target = TargetSide(context)
        self.waiting_for_establishment[context.server].append(event)
        yield from self.event_to_child(self.target, events.Start())


def _assemble(response: Response) -> bytes:
    return bytes(assemble_response_head(from_response(response))) + response.body
