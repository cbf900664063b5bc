"""Data for the page's script, as compressed JSON lines in base64, in which no trace can spell markup."""

import base64
import hashlib
import json
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ato_aous.files.atomic import replacing

INLINE_BYTES = 20_000_000
"""Chunks that come to more than this go in files beside the page."""
CHUNK_BYTES = 2_000_000
"""Before compression. Opening a pair unpacks its whole chunk."""

_FILE = re.compile(r"[0-9a-f]{16}\.js")


def pack(records: Iterable[object]) -> str:
    return _compress(map(_line, records))


def _line(record: object) -> bytes:
    # ASCII JSON spells NUL and lone surrogates as escapes, which JavaScript reads back unchanged.
    return json.dumps(record, separators=(",", ":"), default=vars, allow_nan=False).encode() + b"\n"


def _compress(lines: Iterable[bytes]) -> str:
    compressor = zlib.compressobj()
    return base64.b64encode(b"".join([*map(compressor.compress, lines), compressor.flush()])).decode()


@dataclass(slots=True)
class DataChunk:
    name: str
    """A hash of the content, so that a page can never show the pairs of another build."""
    content: str | None
    """None once it is in a file."""


class ChunkWriter:
    """Takes the pairs one at a time, and never holds more than `INLINE_BYTES` of them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.all: list[DataChunk] = []
        self._lines: list[bytes] = []
        self._waiting = 0
        self._packed = 0

    @property
    def beside(self) -> bool:
        return self._packed > INLINE_BYTES

    def add(self, record: object) -> tuple[int, int]:
        """Returns the number of the record's chunk, and its line there."""
        place = len(self.all), len(self._lines)
        self._lines.append(_line(record))
        self._waiting += len(self._lines[-1])
        if self._waiting >= CHUNK_BYTES:
            self.close()
        return place

    def close(self) -> None:
        """Ends the chunk that is being filled."""
        if not self._lines:
            return
        content = _compress(self._lines)
        self.all.append(DataChunk(hashlib.sha256(content.encode()).hexdigest()[:16], content))
        self._lines, self._waiting = [], 0
        self._packed += len(content)
        for chunk in self.all if self.beside else ():
            if chunk.content is not None:
                # A page opened from disk may not fetch a file, but it may run one as a script.
                with replacing(self.folder / f"{chunk.name}.js") as file:
                    file.write(f'atoChunk("{chunk.name}", "{chunk.content}");\n')
                chunk.content = None

    def remove_stale(self) -> None:
        """Removes the chunks of earlier builds, and nothing else."""
        if not self.folder.is_dir():
            return
        current = {f"{chunk.name}.js" for chunk in self.all if self.beside}
        for path in self.folder.iterdir():
            if _FILE.fullmatch(path.name) and path.name not in current:
                path.unlink(missing_ok=True)
        if not any(self.folder.iterdir()):
            self.folder.rmdir()
