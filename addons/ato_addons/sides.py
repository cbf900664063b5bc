"""mitmproxy's two HTTP/1 connections, to the agent and to the target, adjusted where no hook reaches."""

# mypy: allow-untyped-calls

import re
import time
from collections.abc import Callable

from mitmproxy import ctx, http
from mitmproxy.connection import Client, ConnectionState
from mitmproxy.net.http.http1 import assemble_response_head
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layer import CommandGenerator
from mitmproxy.proxy.layers.http import (
    RegisterHttpConnection,
)
from mitmproxy.proxy.layers.http._base import HttpEvent, ReceiveHttp
from mitmproxy.proxy.layers.http._events import (
    ResponseData,
    ResponseEndOfMessage,
    ResponseHeaders,
    ResponseProtocolError,
)
from mitmproxy.proxy.layers.http._http1 import Http1Client, Http1Connection, Http1Server

from ato_addons import pages
from ato_addons.flows import from_response
from ato_addons.pages import Page
from ato_aous.http.messages import Response

_HEAD_BYTES = 1 << 20
_PEEK_BYTES = 4096
_SLICE_BYTES = 1 << 20
# Servers drop idle connections after 2 s or more. Staying well below that, we never write into one as it closes.
_IDLE_SECONDS = 0.5
# A client that half-closes does so at once, and one that times out does not.
_HALF_CLOSE_SECONDS = 0.1
_PROBE = b"HTTP/"
_PROBE_SECONDS = 0.02
_INTERIM = re.compile(rb"HTTP/1\.\d 1(?!01)\d\d")

Garbled = Callable[[bytes], Response]
"""Gets the start of something that is no HTTP request, and returns the answer to it."""


def error_page(request: http.Request, message: str) -> Page:
    """What the agent is shown in place of mitmproxy's page for this error."""
    if request.timestamp_end is None:
        return pages.BAD_REQUEST
    return pages.TOO_LARGE if message == pages.TOO_LARGE.tag else pages.NO_RESPONSE


def has_left(agent: Client) -> bool:
    """Whether nothing more can reach the agent. mitmproxy's own state does not tell a reset from a half-close."""
    handler = ctx.master.addons.get("proxyserver").connections.get(agent.id)
    transport = handler and handler.transports.get(agent)
    return not (agent.state & ConnectionState.CAN_WRITE and transport) or transport.writer.is_closing()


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
    asked = 0.0

    def __init__(self, context: Context, garbled: Garbled) -> None:
        super().__init__(context)
        self.garbled = garbled
        self.end_of_input: events.ConnectionClosed | None = None
        self.sent_ahead = 0
        """How many bytes of the next response have gone out as a probe."""

    def _handle_event(self, event: events.Event) -> CommandGenerator[None]:
        yield from self.probe() if isinstance(event, events.Wakeup) else super()._handle_event(event)

    def wait(self, event: events.Event) -> CommandGenerator[None]:
        # mitmproxy takes the end of the agent's input for its leaving, but `nc` still waits for the response.
        if not isinstance(event, events.ConnectionClosed) or has_left(self.context.client):
            yield from super().wait(event)
            return
        self.end_of_input = event
        if time.monotonic() - self.asked > _HALF_CLOSE_SECONDS:
            yield from self.probe()

    def probe(self) -> CommandGenerator[None]:
        """Finds out whether the agent has left, so that an answer which nobody reads is no evidence and spends no dose.

        TCP tells that only by refusing a write. So the bytes with which every response starts go out ahead, one by one.
        """
        if self.state != self.wait or (self.response and self.response.status_code != 100):
            return
        if has_left(self.context.client):
            yield from super().wait(events.ConnectionClosed(self.conn))
        elif self.sent_ahead < len(_PROBE):
            self.sent_ahead += 1
            yield commands.SendData(self.conn, _PROBE[self.sent_ahead - 1 : self.sent_ahead])
            yield commands.RequestWakeup(_PROBE_SECONDS)

    def mark_done(self, *, request: bool = False, response: bool = False) -> CommandGenerator[None]:
        self.asked = time.monotonic()
        yield from super().mark_done(request=request, response=response)
        if self.end_of_input and self.state != self.wait:
            end, self.end_of_input = self.end_of_input, None
            yield from self.state(end)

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
        if isinstance(event, ResponseHeaders | ResponseProtocolError):
            for command in super().send(event):
                if isinstance(command, commands.SendData):
                    if isinstance(event, ResponseProtocolError):
                        assert self.request
                        command.data = _assemble(error_page(self.request, event.message).response(self.request.method))
                    command.data, self.sent_ahead = command.data[self.sent_ahead :], 0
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


def _assemble(response: Response) -> bytes:
    return bytes(assemble_response_head(from_response(response))) + response.body
