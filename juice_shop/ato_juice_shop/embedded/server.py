"""Serves one shop on a loopback port. Loading this module does all the slow work, so a fork starts at once."""

import os
import resource
import socket
import sys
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
from ato_juice_shop.embedded.wire import ShopReply, ShopRequest

MEMORY_BYTES = 2**28
IDLE_SECONDS = 5
# Node closes an idle connection a little later than it announces.
_IDLE_GRACE = 1
_BUSY_SECONDS = 300
_HEAD_LIMIT = 16 * 1024
_BAD_REQUEST = b"HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n"


def serve(payload: object, ready: Callable[[dict[str, Any]], None]) -> NoReturn:
    """Runs a shop until the process is killed. Call it once, in a fork."""
    listener = socket.create_server(("127.0.0.1", 0), backlog=512)
    ready({"port": listener.getsockname()[1], "signing_key": tokens.PRIVATE_PEM})
    while True:
        with suppress(ConnectionError):
            client, _ = listener.accept()
            threading.Thread(target=_converse, args=(_UNUSED_SHOP, client), daemon=True).start()


def _converse(shop: Shop, client: socket.socket) -> None:
    unread = b""
    with client, suppress(OSError):
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.settimeout(_BUSY_SECONDS)
        while True:
            # h11 only reads. Its writer would check every header again, which costs as much as the route.
            parser = h11.Connection(h11.SERVER, max_incomplete_event_size=_HEAD_LIMIT)
            if unread:
                parser.receive_data(unread)
            try:
                request = _receive(parser, client)
            except h11.RemoteProtocolError:
                client.sendall(_BAD_REQUEST)
                return
            if request is None:
                return
            last = parser.their_state is h11.MUST_CLOSE
            chunks = parser.their_http_version != b"1.0"
            client.sendall(_serialize(request, respond(shop, request), last=last, chunks=chunks))
            _exit_if_too_large()
            if last:
                return
            unread = parser.trailing_data[0]
            client.settimeout(IDLE_SECONDS + _IDLE_GRACE)


def _exit_if_too_large() -> None:
    """Rows and sessions can be piled up without end. Left to the host's killer, that would void the attempt."""
    unit = 1 if sys.platform == "darwin" else 1024
    if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit > MEMORY_BYTES:
        os._exit(1)


def _receive(parser: h11.Connection, client: socket.socket) -> ShopRequest | None:
    request = None
    while True:
        event = parser.next_event()
        if event is h11.NEED_DATA:
            if parser.they_are_waiting_for_100_continue:
                client.sendall(parser.send(h11.InformationalResponse(status_code=100, headers=[])) or b"")
            parser.receive_data(client.recv(65536))
        elif isinstance(event, h11.Request):
            client.settimeout(_BUSY_SECONDS)
            request = ShopRequest(event.method.decode(), event.target.decode("latin-1"), _headers(event))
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


def _serialize(request: ShopRequest, reply: ShopReply, *, last: bool, chunks: bool) -> bytes:
    reason = "Payload Too Large" if reply.status == 413 else HTTPStatus(reply.status).phrase
    lines = [f"HTTP/1.1 {reply.status} {reason}", *map(": ".join, reply.headers), f"Date: {formatdate(usegmt=True)}"]
    lines += ["Connection: close"] if last else ["Connection: keep-alive", f"Keep-Alive: timeout={IDLE_SECONDS}"]
    body = b"" if request.method == "HEAD" else reply.body
    if body and chunks and not reply.header("Content-Length"):
        lines.append("Transfer-Encoding: chunked")
        body = b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
    return "\r\n".join([*lines, "", ""]).encode("latin-1") + body


def _warm_up() -> None:
    """Builds the template database and fills the libraries' caches, on a shop that is then thrown away."""
    shop, body = Shop(), '{"email": "warm@lab.test", "password": "up"}'
    lines = ("POST /api/Users", "POST /rest/user/login", "GET /rest/products/search?q=a", "GET /api/Challenges")
    for line in (*lines, "GET /rest/basket/1", "GET /api/Users", "GET /api/Products") * 10:
        headers = f"Host: shop\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        bearer = f"Authorization: Bearer {next(iter(shop.sessions), 'none')}"
        ours, theirs = socket.socketpair()
        with ours, theirs:
            theirs.sendall(f"{line} HTTP/1.1\r\n{headers}\r\n{bearer}\r\n\r\n{body}".encode())
            request = _receive(h11.Connection(h11.SERVER), ours)
        assert request
        _serialize(request, respond(shop, request), last=False, chunks=True)
    tokens.verify(next(iter(shop.sessions)))


_warm_up()
# The warm process never serves it, so every fork gets its own untouched copy.
_UNUSED_SHOP = Shop()
_UNUSED_SHOP.database.find("Users")
