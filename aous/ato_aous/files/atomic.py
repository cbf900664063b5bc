"""Writing a file so that a reader sees the old one or the new one, never a part."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[TextIO]:
    """Yields a UTF-8 file that takes the place of `path` when the block ends. `durable` waits for the disk first."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # A campaign that ends and an `ato report` may write the same page at once.
    partial = path.with_name(f"{secrets.token_hex(6)}.partial")
    try:
        with partial.open("w", encoding="utf-8", newline="\n") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
