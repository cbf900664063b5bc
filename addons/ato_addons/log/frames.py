"""The file's framing: each record and body has a marker, a length and a checksum, so that damage stays local."""

import os
import struct
import weakref
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SIGNATURE = b"ato exchange log\n"
RECORD = b"R"
BODY = b"B"

_MARKER = b"\xffato"
_HEAD = struct.Struct("!4scQI")
_BLOCK = 1 << 20


def frame(kind: bytes, *payload: bytes) -> list[bytes]:
    """In pieces, since joining them would copy a body of any size."""
    checksum = ord(kind)
    for piece in payload:
        checksum = zlib.crc32(piece, checksum)
    return [_HEAD.pack(_MARKER, kind, sum(map(len, payload)), checksum), *payload]


@dataclass(frozen=True, slots=True)
class Span:
    kind: bytes | None
    """None for bytes that are no whole frame."""
    start: int
    size: int


class FrameFile:
    """Keeps the file open, so that it can still be read after its folder is removed."""

    def __init__(self, path: Path) -> None:
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self.size = os.fstat(self._descriptor).st_size

    def read(self, start: int, size: int) -> bytes:
        return os.pread(self._descriptor, size, start)

    def spans(self) -> Iterator[Span]:
        """The payload of each whole frame, and each stretch between them, in order."""
        position = len(SIGNATURE)
        while position < self.size:
            span = self._frame_at(position) or Span(None, position, self._next_frame(position) - position)
            yield span
            position = span.start + span.size

    def _frame_at(self, position: int) -> Span | None:
        start = position + _HEAD.size
        if start > self.size:
            return None
        marker, kind, size, expected = _HEAD.unpack(self.read(position, _HEAD.size))
        if marker != _MARKER or start + size > self.size:
            return None
        checksum = ord(kind)
        for offset in range(0, size, _BLOCK):
            checksum = zlib.crc32(self.read(start + offset, min(_BLOCK, size - offset)), checksum)
        return Span(kind, start, size) if checksum == expected else None

    def _next_frame(self, position: int) -> int:
        for start in range(position + 1, self.size, _BLOCK):
            block = self.read(start, _BLOCK + len(_MARKER) - 1)
            found = -1
            while (found := block.find(_MARKER, found + 1)) >= 0:
                if self._frame_at(start + found):
                    return start + found
        return self.size
