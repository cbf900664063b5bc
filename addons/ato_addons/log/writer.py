"""Appends to a log as things happen. Nothing is buffered, so a killed process loses nothing that it wrote."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import zstandard

from ato_addons.log import records
from ato_addons.log.frames import BODY, RECORD, SIGNATURE, frame
from ato_addons.log.records import EMPTY, Header, Record, Whole
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Response


class LogWriter:
    def __init__(self, path: Path, header: Header) -> None:
        """Refuses a path that exists: a log is never overwritten."""
        self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o600)
        self._compressor = zstandard.ZstdCompressor(level=1)
        self._stored: set[bytes] = set()
        self._pieces = [SIGNATURE]
        self._write(records.header_record(header))

    def begin(self, number: int, exchange: Exchange) -> None:
        """Notes what is known of an open request. It stands in for the exchange until `append` gives that number."""
        self._write({**self._record(exchange, None), "type": "open", "index": None, "number": number})

    def append(self, exchange: Exchange, *, number: int | None = None, whole: Whole | None = None) -> None:
        """Adds an exchange; indices run from 0 without gaps. `whole` describes a native body that was cut."""
        self._write({**self._record(exchange, whole), "number": number})

    def fault(self, cause: str) -> None:
        """Notes that the proxy failed, and that the log therefore describes no valid episode."""
        self._write({"type": "fault", "cause": cause})

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _record(self, exchange: Exchange, whole: Whole | None) -> Record:
        def response(message: Response | None, whole: Whole | None) -> Record | None:
            return None if message is None else records.response_record(message, self._store(message.body), whole)

        request = records.request_record(exchange.request, self._store(exchange.request.body))
        native = response(exchange.native, whole)
        visible = native if exchange.visible is exchange.native else response(exchange.visible, None)
        return records.exchange_record(exchange, request, native, visible)

    def _store(self, body: bytes) -> str:
        if not body:
            return EMPTY
        digest = hashlib.sha256(body).digest()
        if digest not in self._stored:
            self._pieces += frame(BODY, digest, self._compressor.compress(body))
            self._stored.add(digest)
        return digest.hex()

    def _write(self, record: Record) -> None:
        pieces, self._pieces = self._pieces + frame(RECORD, records.line(record).encode()), []
        written = os.writev(self._descriptor, pieces)
        if written < sum(map(len, pieces)):
            rest = memoryview(b"".join(pieces))[written:]
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]


def write_log(path: Path, header: Header, exchanges: Iterable[Exchange]) -> None:
    """Writes a whole log at once, for fixtures and conversions."""
    with LogWriter(path, header) as writer:
        for exchange in exchanges:
            writer.append(exchange)
