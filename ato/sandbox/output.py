"""What a program prints, in bounded memory."""

from collections.abc import Callable

LIMIT = 8 << 20


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def gap(size: int) -> bytes:
    return f"\n[{size} bytes left out]\n".encode() if size else b""


class Output:
    """Keeps the start and the end, and says how much lay between them."""

    def __init__(self, on_line: Callable[[str], None] | None = None, limit: int = LIMIT) -> None:
        self._on_line = on_line
        self._half = limit // 2
        self._head, self._tail, self._line = bytearray(), bytearray(), bytearray()
        self._dropped = 0

    def add(self, chunk: bytes) -> None:
        room = self._half - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        if (excess := len(self._tail) - self._half) > 0:
            del self._tail[:excess]
            self._dropped += excess
        if self._on_line:
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                self._on_line(decode(bytes(self._line + end)))
                self._line.clear()
            if len(self._line) < LIMIT:
                self._line += rest

    def close(self) -> str:
        if self._on_line and self._line:
            self._on_line(decode(bytes(self._line)))
        return decode(bytes(self._head + gap(self._dropped) + self._tail))
