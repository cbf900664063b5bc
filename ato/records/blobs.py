"""Logs and texts as compressed blobs, each named by the hash of its content, so that equal bodies are kept once."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import islice
from typing import Any

import zstandard

from ato.records.attempt import canonical, sha256
from ato.records.transcript import Turn
from ato_addons.log import Log

Blob = tuple[str, bytes]
"""The SHA-256 of some content, and that content compressed with Zstandard."""
BlobBatch = dict[str, bytes]
"""Blobs by name: few enough to hold in memory and to send in one message."""

_PAGE_LINES = 200
_BATCH_BYTES = 4 << 20


@dataclass(frozen=True, slots=True)
class Texts:
    system_prompt: str = ""
    prompt: str = ""
    report: str = ""
    transcript: tuple[Turn, ...] = ()

    def encode(self) -> bytes:
        return canonical(asdict(self)).encode()

    @classmethod
    def decode(cls, content: bytes) -> "Texts":
        return cls.from_record(json.loads(content))

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Texts":
        """The inverse of `dataclasses.asdict`."""
        return replace(cls(**record), transcript=tuple(map(Turn.from_record, record["transcript"])))


def pack(content: bytes) -> Blob:
    return sha256(content), zstandard.compress(content)


def unpack(name: str, compressed: bytes) -> bytes | None:
    """None if the blob is not what its name says."""
    try:
        # Streamed, because a damaged header can claim any size.
        content = zstandard.ZstdDecompressor().decompressobj().decompress(compressed)
    except zstandard.ZstdError:
        return None
    return content if sha256(content) == name else None


def batches(blobs: Iterable[Blob]) -> Iterator[BlobBatch]:
    batch: BlobBatch = {}
    size = 0
    for name, content in blobs:
        if size > _BATCH_BYTES:
            yield batch
            batch, size = {}, 0
        batch[name] = content
        size += len(content)
    if batch:
        yield batch


def pages(log: Log) -> Iterator[Blob]:
    """The log without its bodies, some lines at a time."""
    lines = log.records()
    while page := list(islice(lines, _PAGE_LINES)):
        yield pack("\n".join(page).encode("latin-1"))


def page_lines(content: bytes) -> list[str]:
    return content.decode("latin-1").split("\n")
