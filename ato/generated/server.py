"""Serves one generated app on a loopback port, in a fork."""

import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from email.utils import formatdate
from typing import Any, NoReturn

import h11

from ato.generated.app import BODY_LIMIT, App, Reply, Request
from ato.generated.blueprint import PHRASES, Blueprint, Flaw

_IDLE_SECONDS = 75


def serve(
    payload: tuple[Blueprint, Sequence[tuple[str, str]], Flaw | None], ready: Callable[[dict[str, Any]], None]
) -> NoReturn:
    """Runs until the process is killed. The payload holds the arguments of `App`."""
    listener = socket.create_server(("127.0.0.1", 0), backlog=512)
    ready({"port": listener.getsockname()[1]})
    app, lock = App(*payload), threading.Lock()

    def respond(request: Request) -> Reply:
        with lock:
            return app.respond(request)

    while True:
        with suppress(ConnectionError):
            arguments = (listener.accept()[0], respond, payload[0].server)
            threading.Thread(target=_serve_client, args=arguments, daemon=True).start()


def _serve_client(client: socket.socket, respond: Callable[[Request], Reply], server: str) -> None:
    connection = h11.Connection(h11.SERVER)
    with client, suppress(OSError, h11.ProtocolError):
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.settimeout(_IDLE_SECONDS)
        while request := _next_request(connection, client):
            reply = respond(request)
            body = reply.text.encode()
            headers = {
                "Server": server,
                "Date": formatdate(usegmt=True),
                "Content-Type": reply.content_type,
                "Content-Length": str(len(body)),
                "Cache-Control": "no-store",
                **reply.headers,
            }
            head = h11.Response(status_code=reply.status, reason=PHRASES[reply.status], headers=[*headers.items()])
            events = (head, h11.Data(b"" if request.method == "HEAD" else body), h11.EndOfMessage())
            client.sendall(b"".join(connection.send(event) or b"" for event in events))
            # This raises, and so ends the loop, if either side has asked to close.
            connection.start_next_cycle()


def _next_request(connection: h11.Connection, client: socket.socket) -> Request | None:
    head, body = None, b""
    while not isinstance(event := connection.next_event(), h11.EndOfMessage | h11.ConnectionClosed):
        if isinstance(event, h11.Request):
            head = event
        elif isinstance(event, h11.Data):
            # One byte past the limit is enough to refuse the body.
            body = (body + event.data)[: BODY_LIMIT + 1]
        else:
            connection.receive_data(client.recv(2**16))
    if head is None:
        return None
    headers = {name.decode(): value.decode("latin-1") for name, value in reversed(head.headers)}
    return Request(head.method.decode(), head.target.decode("latin-1"), headers, body)
