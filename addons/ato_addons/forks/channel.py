"""Pickled messages over a socket pair between two of our own processes."""

import pickle
import socket
import struct
from typing import Any

KILL, TERMINATE = b"k", b"t"
"""The owner's orders for one child, which the server carries out."""

_LENGTH = struct.Struct("!Q")


def send(channel: socket.socket, message: object) -> None:
    data = pickle.dumps(message)
    channel.sendall(_LENGTH.pack(len(data)) + data)


def receive(channel: socket.socket) -> Any:
    """The next message. Raises EOFError once the other process has gone."""
    (length,) = _LENGTH.unpack(_read(channel, _LENGTH.size))
    return pickle.loads(_read(channel, length))


def _read(channel: socket.socket, size: int) -> bytearray:
    data = bytearray()
    while len(data) < size:
        try:
            chunk = channel.recv(size - len(data))
        except ConnectionResetError:
            chunk = b""
        if not chunk:
            raise EOFError
        data += chunk
    return data
