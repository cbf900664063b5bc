"""Standard output and error that outlast their readers."""

import io
import sys
from typing import Any


class _Stream(io.FileIO):
    _failed = False

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            # A result that is lost, as on a full disk, is an error. It is raised once, and not again at exit.
            if self.fileno() == 1 and not self._failed and not isinstance(error, BrokenPipeError):
                self._failed = True
                raise OSError(f"standard output cannot be written: {error.strerror}") from None
            return len(data)


def ignore_closed_pipes() -> None:
    """After `| head`, a command still writes its files and gives its own exit code."""
    for name in ("stdout", "stderr"):
        if (old := getattr(sys, name)) and old is getattr(sys, f"__{name}__"):
            raw = io.BufferedWriter(_Stream(old.fileno(), "w", closefd=False))
            setattr(sys, name, io.TextIOWrapper(raw, old.encoding, "backslashreplace", line_buffering=True))
