"""Serves one shop on a loopback port. Loading this module does all the slow work, so a fork starts at once."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from email.utils import formatdate
from http import HTTPStatus
from typing import Any, NoReturn

import h11

from ato_juice_shop.embedded import tokens
from ato_juice_shop.embedded.app import respond
from ato_juice_shop.embedded.parsing import BODY_LIMIT
from ato_juice_shop.embedded.shop import Shop
from ato_juice_shop.embedded.wire import Reply, Request

IDLE_SECONDS = 5
# Node closes an idle connection a little later than it announces.
_IDLE_GRACE = 1
_BUSY_SECONDS = 300
_HEAD_LIMIT = 16 * 1024
_BAD_REQUEST = b"HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n"


def serve(payload: object, ready: Callable[[dict[str, Any]], None]) -> NoReturn:
    """Runs a new shop until the process is killed."""
    listener = socket.create_server(("127.0.0.1", 0), backlog=512)
    ready({"port": listener.getsockname()[1], "signing_key": tokens.PRIVATE_PEM})
    shop = Shop()
    while True:
        with suppress(ConnectionError):
            client, _ = listener.accept()
            threading.Thread(target=_converse, args=(shop, client), daemon=True).start()


def _converse(shop: Shop, client: socket.socket) -> None:
    connection = h11.Connection(h11.SERVER, max_incomplete_event_size=_HEAD_LIMIT)
    with client, suppress(OSError):
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.settimeout(_BUSY_SECONDS)
        try:
            while request := _receive(connection, client):
                client.sendall(_serialize(connection, request, respond(shop, request)))
                if connection.our_state is not h11.DONE:
                    return
                connection.start_next_cycle()
                client.settimeout(IDLE_SECONDS + _IDLE_GRACE)
        except h11.RemoteProtocolError:
            client.sendall(_BAD_REQUEST)


def _receive(connection: h11.Connection, client: socket.socket) -> Request | None:
    request = None
    while True:
        event = connection.next_event()
        if event is h11.NEED_DATA:
            if connection.they_are_waiting_for_100_continue:
                client.sendall(connection.send(h11.InformationalResponse(status_code=100, headers=[])) or b"")
            connection.receive_data(client.recv(65536))
        elif isinstance(event, h11.Request):
            client.settimeout(_BUSY_SECONDS)
            request = Request(event.method.decode(), event.target.decode("latin-1"), _headers(event))
        elif isinstance(event, h11.Data) and request:
            # One byte past the limit is enough to refuse the body; the rest is read and dropped.
            request.content = (request.content + event.data)[: BODY_LIMIT + 1]
        else:
            return request


def _headers(event: h11.Request) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in event.headers:
        name, value = raw_name.decode(), raw_value.decode("latin-1")
        if name not in headers:
            headers[name] = value
        elif name not in ("authorization", "content-type"):
            headers[name] += ("; " if name == "cookie" else ", ") + value
    return headers


def _serialize(connection: h11.Connection, request: Request, reply: Reply) -> bytes:
    headers = [*reply.headers, ("Date", formatdate(usegmt=True))]
    if "close" in request.headers.get("connection", "").lower() or connection.their_http_version == b"1.0":
        headers.append(("Connection", "close"))
    else:
        headers += [("Connection", "keep-alive"), ("Keep-Alive", f"timeout={IDLE_SECONDS}")]
    encoded = [(name, value.encode("latin-1")) for name, value in headers]
    head = connection.send(h11.Response(status_code=reply.status, reason=_reason(reply.status), headers=encoded)) or b""
    if request.method == "HEAD":
        # h11 announces the chunks that a GET would have had, and Node does not.
        head = head.replace(b"Transfer-Encoding: chunked\r\n", b"")
    body = connection.send(h11.Data(data=reply.body)) if reply.body and request.method != "HEAD" else None
    return head + (body or b"") + (connection.send(h11.EndOfMessage()) or b"")


def _reason(status: int) -> str:
    return "Payload Too Large" if status == 413 else HTTPStatus(status).phrase


def _warm_up() -> None:
    """Builds the template database and fills the libraries' caches, on a shop that is then thrown away."""
    shop, form = Shop(), {"content-type": "application/x-www-form-urlencoded"}
    for path in ("/api/Users", "/rest/user/login"):
        respond(shop, Request("POST", path, form, b"email=warm%40lab.test&password=up"))
    for token in shop.sessions:
        tokens.verify(token)


_warm_up()
