"""mitmproxy's HTTP layer and its streams, adjusted where no hook reaches."""

# mypy: allow-untyped-calls

from mitmproxy.connection import Server
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.context import Context
from mitmproxy.proxy.layer import CommandGenerator
from mitmproxy.proxy.layers.http import (
    GetHttpConnection,
    GetHttpConnectionCompleted,
    HttpLayer,
    HTTPMode,
    HttpStream,
    SendHttp,
)
from mitmproxy.proxy.layers.http._events import (
    RequestEndOfMessage,
    RequestHeaders,
    RequestProtocolError,
    ResponseEndOfMessage,
    ResponseProtocolError,
)

from ato_addons import pages
from ato_addons.sides import AgentSide, Garbled, TargetSide, has_left

HELD_BYTES = 256 << 20
"""The largest body that is held in memory: a request's, or that of a response which a unit may need."""
CUT_SHORT = "ato.cut-short"
"""In the metadata of a flow whose held response the target broke off: the part of the body that came."""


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
        if self.broke_off(event):
            yield from self.answer_with_what_came()
        elif not self.may_resend(event):
            yield from super().handle_protocol_error(event)
            # mitmproxy would go on with whatever arrived during the error hook, and so end the exchange twice.
            self.client_state = self.server_state = self.state_errored
        elif (yield from self.make_server_connection()):
            yield SendHttp(RequestHeaders(self.stream_id, self.flow.request, True), self.context.server)
            yield SendHttp(RequestEndOfMessage(self.stream_id), self.context.server)

    def broke_off(self, event: RequestProtocolError | ResponseProtocolError) -> bool:
        """The target ended a held body before its length, as Juice Shop does under /ftp."""
        return (
            isinstance(event, ResponseProtocolError)
            and self.server_state == self.state_consume_response_body
            and event.message != pages.TOO_LARGE.tag
            and not has_left(self.context.client)
        )

    def answer_with_what_came(self) -> CommandGenerator[None]:
        self.flow.metadata[CUT_SHORT] = bytes(self.response_body_buf)
        yield from self.state_consume_response_body(ResponseEndOfMessage(self.stream_id))

    def flow_done(self) -> CommandGenerator[None]:
        assert self.flow.response
        if CUT_SHORT not in self.flow.metadata or self.flow.metadata[CUT_SHORT] != self.flow.response.raw_content:
            yield from super().flow_done()
            return
        # No rule gave it another body, so it ends as the target ended it: with the connection.
        self.client_state = self.server_state = self.state_errored
        error = ResponseProtocolError(self.stream_id, CUT_SHORT, ResponseProtocolError.code)
        yield SendHttp(error, self.context.client)

    def may_resend(self, event: RequestProtocolError | ResponseProtocolError) -> bool:
        """A kept connection closed without a word, and running the request twice can do no harm."""
        request, opened = self.flow.request, self.flow.server_conn.timestamp_start
        return (
            event.message == "server closed connection"
            and not has_left(self.context.client)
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
