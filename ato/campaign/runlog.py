"""What a run says: to the terminal, and to the log that its campaign keeps."""

import sys
import textwrap
import time
from contextlib import suppress
from pathlib import Path


def plain(text: str, limit: int = 300) -> str:
    """One line that a terminal prints and does not obey."""
    line = " ".join(text.split())
    return harmless(line[:limit]) + "…" * (len(line) > limit)


def harmless(text: str) -> str:
    """With its lines kept, and every other control character spelled out."""
    return "".join(letter if letter.isprintable() or letter in "\n\t" else ascii(letter)[1:-1] for letter in text)


def say(text: str) -> None:
    # A log on a full disk, or a closed pipe, is no reason to stop paid episodes.
    with suppress(OSError):
        print(plain(text, 1000), file=sys.stderr, flush=True)


class RunLog:
    def __init__(self, path: Path) -> None:
        self._path = path

    def say(self, text: str) -> None:
        say(text)
        self.write(text)

    def write(self, text: str, details: str = "") -> None:
        entry = (
            f"{time.strftime('%Y-%m-%dT%H:%M:%S%z')} {plain(text, 2000)}\n{textwrap.indent(harmless(details), '  ')}"
        )
        with suppress(OSError), self._path.open("a", encoding="utf-8") as file:
            file.write(entry.rstrip() + "\n")
