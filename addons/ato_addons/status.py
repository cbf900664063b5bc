"""What the proxy's owner may ask at any moment. It lives in shared memory, so it outlasts the process."""

import mmap
import struct
from pathlib import Path

_NUMBER = struct.Struct("I")
_REQUESTS, _EXHAUSTED, _FAULT_LENGTH, _FAULT = 0, 4, 8, 12
SIZE = 4096


class ProxyStatus:
    def __init__(self, path: Path | None = None) -> None:
        """`path` is a file of `SIZE` zeros that both processes map. Without one, nothing is shared."""
        if path is None:
            self._memory = mmap.mmap(-1, SIZE)
        else:
            with path.open("r+b") as file:
                self._memory = mmap.mmap(file.fileno(), SIZE)

    @property
    def requests(self) -> int:
        return self._number(_REQUESTS)

    @property
    def exhausted(self) -> bool:
        return bool(self._number(_EXHAUSTED))

    @property
    def fault(self) -> str | None:
        return self._memory[_FAULT : _FAULT + self._number(_FAULT_LENGTH)].decode(errors="replace") or None

    def count_request(self) -> None:
        self._set(_REQUESTS, self.requests + 1)

    def exhaust(self) -> None:
        self._set(_EXHAUSTED, 1)

    def fail(self, cause: str) -> None:
        text = cause.encode(errors="backslashreplace")[: SIZE - _FAULT]
        self._memory[_FAULT : _FAULT + len(text)] = text
        self._set(_FAULT_LENGTH, len(text))

    def detach(self) -> None:
        """Keeps the last values, and frees the descriptor that the mapping holds."""
        with self._memory as shared:
            copy = mmap.mmap(-1, SIZE)
            copy.write(shared[:])
            self._memory = copy

    def _number(self, offset: int) -> int:
        return int(_NUMBER.unpack_from(self._memory, offset)[0])

    def _set(self, offset: int, number: int) -> None:
        # Not pack_into, which zeroes the field first: the other process could read that zero.
        self._memory[offset : offset + _NUMBER.size] = _NUMBER.pack(number)
