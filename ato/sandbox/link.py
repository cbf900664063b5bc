"""The one byte stream between a workspace and its owner. It carries messages, output and TCP connections.

A sandbox has no network interface but loopback, so this is the only way in or out. Both ends run this file, and like
the keeper it runs under any Python from 3.9. Connections pass unread, and each has a window of its own, so that one
slow reader holds up no other and neither end buffers much.
"""

from __future__ import annotations

import contextlib
import json
import os
import selectors
import socket
import struct
import time
from collections import deque
from collections.abc import Callable
from typing import Any

CHUNK = 1 << 16
WINDOW = 1 << 17
"""How many bytes of a connection may be on their way to a reader who has not taken them."""

_HEADER = struct.Struct("!BII")
_MESSAGE, _OUTPUT, _OPEN, _DATA, _TAKEN, _END, _CLOSE = range(7)
_BATCH_BYTES = 1 << 19


class Link:
    """Call `step` in a loop on one thread. Other threads may call only `soon`."""

    def __init__(
        self,
        reader: int,
        writer: int,
        *,
        on_message: Callable[[dict[str, Any]], None],
        route: Callable[[Any], tuple[str, int]],
        on_output: Callable[[int, bytes], None] = lambda *_: None,
        unwrap: Callable[[bytes], bytes] = bytes,
        inside: bool = False,
        max_connections: int | None = None,
    ) -> None:
        """`route` says where to connect for a name that the other end gave to `listen`.

        `unwrap` takes off any framing that the stream's carrier adds. Past `max_connections`, new ones wait.
        """
        self._on_message, self._on_output, self._route, self._unwrap = on_message, on_output, route, unwrap
        self._max_connections = max_connections
        # One end numbers its connections with the odd numbers, and the other with the even ones.
        self._number = int(inside)
        self._connections: dict[int, _Connection] = {}
        self._listeners: dict[socket.socket, Any] = {}
        self._incoming, self._outgoing = bytearray(), bytearray()
        self._calls: deque[Callable[[], None]] = deque()
        self._ready: deque[tuple[selectors.SelectorKey, int]] = deque()
        self.heard = time.monotonic()
        """When the other end last sent anything."""
        self._reader, self._writer = reader, writer
        self._woken, self._waker = socket.socketpair()
        # While the stream is full, nothing is read that would add to it.
        self._everything, self._stream = selectors.DefaultSelector(), selectors.DefaultSelector()
        for descriptor in (reader, writer, self._woken.fileno(), self._waker.fileno()):
            os.set_blocking(descriptor, False)
        for selector in (self._everything, self._stream):
            selector.register(reader, selectors.EVENT_READ, self._receive)
            selector.register(self._woken, selectors.EVENT_READ, self._make_calls)
        self._stream.register(writer, selectors.EVENT_WRITE, lambda _: None)

    def step(self, timeout: float | None) -> None:
        """Does what there is to do, or waits for something. Raises EOFError once the other end has gone."""
        self._flush()
        if self._outgoing:
            for key, events in self._stream.select(timeout):
                key.data(events)
            return
        # What did not fit into the last batch goes first, so that every connection has its turn.
        if not self._ready:
            self._ready.extend(self._everything.select(timeout))
        while self._ready and len(self._outgoing) < _BATCH_BYTES:
            key, events = self._ready.popleft()
            if self._everything.get_map().get(key.fd) is key:
                key.data(events)
        self._flush()

    def soon(self, call: Callable[[], None]) -> None:
        """Has the link's thread make the call."""
        self._calls.append(call)
        with contextlib.suppress(OSError):
            self._waker.send(b".")

    def tell(self, message: dict[str, Any]) -> None:
        self.send(_MESSAGE, 0, json.dumps(message).encode())

    def send_output(self, channel: int, data: bytes) -> None:
        self.send(_OUTPUT, channel, data)

    def send(self, kind: int, number: int, payload: bytes = b"") -> None:
        self._outgoing += _HEADER.pack(kind, number, len(payload)) + payload

    def watch(self, descriptor: int, handler: Callable[[int], None] | None, events: int = selectors.EVENT_READ) -> None:
        """Calls the handler whenever the descriptor is ready. No handler, or no events, ends that."""
        key = self._everything.get_map().get(descriptor)
        if key and not (handler and events):
            self._everything.unregister(descriptor)
        elif key and key.events != events:
            self._everything.modify(descriptor, events, handler)
        elif not key and handler and events:
            self._everything.register(descriptor, events, handler)

    def listen(self, listener: socket.socket, name: Any) -> None:
        """Carries each connection to the place that the other end's `route` gives for `name`."""
        listener.setblocking(False)
        self._listeners[listener] = name
        self._watch_listeners()

    def close(self) -> None:
        """Closes every connection and listener, but not the stream."""
        sockets = [*self._listeners, *(each.socket for each in self._connections.values()), self._woken, self._waker]
        for each in sockets:
            each.close()
        self._everything.close()
        self._stream.close()

    def forget(self, number: int) -> None:
        del self._connections[number]
        self._watch_listeners()

    def _watch_listeners(self) -> None:
        has_room = self._max_connections is None or len(self._connections) < self._max_connections
        for listener in self._listeners:
            self.watch(listener.fileno(), self._acceptor(listener) if has_room else None)

    def _acceptor(self, listener: socket.socket) -> Callable[[int], None]:
        def accept(_: int) -> None:
            with contextlib.suppress(BlockingIOError, ConnectionError):
                while len(self._connections) != self._max_connections:
                    client = listener.accept()[0]
                    self._number = (self._number + 2) & 0xFFFFFFFF
                    self.send(_OPEN, self._number, json.dumps(self._listeners[listener]).encode())
                    self._connections[self._number] = _Connection(self, self._number, client, connecting=False)
            self._watch_listeners()

        return accept

    def _connect(self, number: int, address: tuple[str, int]) -> None:
        """A refusal only closes the connection. Any other error, such as a lack of descriptors, is raised."""
        with contextlib.ExitStack() as stack:
            server = stack.enter_context(socket.socket(socket.AF_INET6 if ":" in address[0] else socket.AF_INET))
            server.setblocking(False)
            try:
                with contextlib.suppress(BlockingIOError):
                    server.connect(address)
            except ConnectionError:
                return self.send(_CLOSE, number)
            self._connections[number] = _Connection(self, number, server, connecting=True)
            stack.pop_all()
        return None

    def _make_calls(self, _: int) -> None:
        with contextlib.suppress(BlockingIOError):
            self._woken.recv(4096)
        while self._calls:
            self._calls.popleft()()

    def _flush(self) -> None:
        try:
            while self._outgoing:
                del self._outgoing[: os.write(self._writer, self._outgoing)]
        except BlockingIOError:
            pass
        except ConnectionError:
            # Its last words may still be waiting, and reading then finds the end.
            self._outgoing.clear()

    def _receive(self, _: int) -> None:
        try:
            data = os.read(self._reader, _BATCH_BYTES)
        except BlockingIOError:
            return
        except ConnectionError:
            data = b""
        if not data:
            raise EOFError
        self.heard = time.monotonic()
        self._incoming += self._unwrap(data)
        while len(self._incoming) >= _HEADER.size:
            kind, number, size = _HEADER.unpack_from(self._incoming)
            if len(self._incoming) < (end := _HEADER.size + size):
                return
            payload = bytes(self._incoming[_HEADER.size : end])
            del self._incoming[:end]
            if kind == _MESSAGE:
                self._on_message(json.loads(payload))
            elif kind == _OUTPUT:
                self._on_output(number, payload)
            elif kind == _OPEN:
                self._connect(number, self._route(json.loads(payload)))
            elif number in self._connections:
                self._connections[number].receive(kind, payload)


class _Connection:
    """This end of one TCP connection. Either direction can close while the other goes on."""

    def __init__(self, link: Link, number: int, sock: socket.socket, *, connecting: bool) -> None:
        self._link, self._number, self.socket = link, number, sock
        self._connecting, self._reading, self._ended, self._broken = connecting, True, False, False
        self._unsent = bytearray()
        self._credit, self._taken = WINDOW, 0
        sock.setblocking(False)
        with contextlib.suppress(OSError):
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._watch()

    def receive(self, kind: int, payload: bytes) -> None:
        if kind == _DATA:
            self._unsent += payload
        elif kind == _TAKEN:
            self._credit += int.from_bytes(payload, "big")
        else:
            self._ended = True
            self._reading &= kind != _CLOSE
        self._advance(0)

    def _advance(self, events: int) -> None:
        if events and self._connecting:
            self._connecting = False
            if self.socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
                self._reading, self._broken = False, True
        if not self._connecting:
            self._write()
        if events & selectors.EVENT_READ and self._reading:
            self._read()
        if self._reading or not (self._broken or (self._ended and not self._unsent)):
            return self._watch()
        if self._broken:
            self._link.send(_CLOSE, self._number)
        self._link.watch(self.socket.fileno(), None)
        self.socket.close()
        return self._link.forget(self._number)

    def _watch(self) -> None:
        reads = self._reading and self._credit and not self._connecting
        writes = self._unsent or self._connecting
        events = (selectors.EVENT_READ if reads else 0) | (selectors.EVENT_WRITE if writes else 0)
        self._link.watch(self.socket.fileno(), self._advance, events)

    def _write(self) -> None:
        try:
            sent = self.socket.send(self._unsent) if self._unsent else 0
        except BlockingIOError:
            return
        except OSError:
            # A server may answer and close before it has read the whole request, so reading goes on.
            sent, self._broken = len(self._unsent), True
        del self._unsent[:sent]
        self._taken += sent
        if self._taken >= WINDOW // 2:
            self._link.send(_TAKEN, self._number, self._taken.to_bytes(4, "big"))
            self._taken = 0
        if self._ended and not self._unsent:
            with contextlib.suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)

    def _read(self) -> None:
        try:
            data = self.socket.recv(min(self._credit, CHUNK))
        except BlockingIOError:
            return
        except OSError:
            data, self._broken = b"", True
        self._credit -= len(data)
        self._reading = bool(data)
        self._link.send(_DATA if data else _END, self._number, data)
