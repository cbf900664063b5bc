"""Reads a log lazily, from its file or from the records and bodies that it was split into."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import overload

import zstandard

from ato_addons.log import records
from ato_addons.log.frames import BODY, RECORD, SIGNATURE, FrameFile, Span, frame
from ato_addons.log.records import EMPTY, FORMAT, Damage, Header, Record
from ato_aous.files.errors import InputError
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request

DAMAGED = "damaged"
"""The `error` of an exchange whose record or body could not be read."""

_MALFORMED = (ValueError, KeyError, TypeError, AttributeError)
_DIGEST_BYTES = 32


class Log(Sequence[Exchange]):
    """The exchanges in the order in which they ended, then the requests that were still open.

    `log[i].index` is always `i`: an exchange that cannot be read keeps its place, with the error `damaged`.
    """

    def __init__(
        self,
        name: str,
        lines: Sequence[str],
        body: Callable[[str], bytes | None],
        damaged: Iterable[Damage] = (),
    ) -> None:
        self._lines = lines
        self._body = body
        self.header = _header(name, lines)
        self.damaged = list(damaged)
        """Damage to the file and to the records. Damage to a stored body joins it when that body is read."""
        self._listed = set(self.damaged)
        self.faults: list[str] = []
        """Why the proxy failed, if it did."""
        self.changed: list[int] = []
        """The indices of the exchanges whose response was changed."""
        self._digests: dict[str, None] = {}
        self._positions = self._index()

    def __len__(self) -> int:
        return len(self._positions)

    @overload
    def __getitem__(self, index: int) -> Exchange: ...
    @overload
    def __getitem__(self, index: slice) -> list[Exchange]: ...
    def __getitem__(self, index: int | slice) -> Exchange | list[Exchange]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        index = range(len(self))[index]
        record = self._record(index)
        if record is None:
            return Exchange(index, Request("", ""), None, None, error=DAMAGED)
        lost: list[str] = []
        exchange = records.to_exchange(record, lambda digest: self._unpack(digest, lost))
        for digest in lost:
            self._list(Damage(f"exchange {index}", f"body {digest[:12]} is missing or altered"))
        return replace(exchange, error=DAMAGED) if lost else exchange

    def hashes(self, index: int) -> tuple[str | None, str | None]:
        """The hashes that the proxy took of the native and of the visible response."""
        record = self._record(index) or {}
        native, visible = (record.get(side) for side in ("native", "visible"))
        return (native["hash"] if native else None, visible["hash"] if visible else None)

    def verify(self) -> list[Damage]:
        """Reads every body and recomputes every hash. Returns `damaged`, which is then complete."""
        for exchange in self:
            record = self._record(exchange.index)
            if record and not records.hashes_hold(record):
                self._list(Damage(f"exchange {exchange.index}", "a response differs from its hash"))
        return self.damaged

    def records(self) -> Iterator[str]:
        """Everything but the bodies, as lines of ASCII JSON: the header, the exchanges, then faults and damage."""
        yield self._lines[0]
        for index in range(len(self)):
            if record := self._record(index):
                yield records.line({**record, "type": "exchange"})
        for cause in self.faults:
            yield records.line({"type": "fault", "cause": cause})
        for damage in self.damaged:
            yield records.line(records.damage_record(damage))

    def digests(self) -> list[str]:
        """The SHA-256 of each distinct body that the records refer to."""
        return list(self._digests)

    def bodies(self) -> Iterator[tuple[str, bytes]]:
        """Each distinct body once: its SHA-256 in hex, and its bytes compressed with Zstandard."""
        for digest in self._digests:
            if (packed := self._body(digest)) is not None:
                yield digest, packed

    def save(self, path: Path) -> None:
        """Writes the log to a file of its own."""
        with path.open("wb") as file:
            file.write(SIGNATURE)
            for line in self.records():
                file.writelines(frame(RECORD, line.encode()))
            for digest, packed in self.bodies():
                file.writelines(frame(BODY, bytes.fromhex(digest), packed))

    def _index(self) -> list[int | None]:
        ended: list[int | None] = []
        still_open: dict[int, int] = {}
        for position in range(1, len(self._lines)):
            try:
                self._place(json.loads(self._lines[position]), position, ended, still_open)
            except _MALFORMED as error:
                self._list(Damage(f"record {position}", f"it cannot be read ({error!r})"))
        for index, found in enumerate(ended):
            if found is None:
                self._list(Damage(f"exchange {index}", "its record is missing"))
        return [*ended, *still_open.values()]

    def _place(self, record: Record, position: int, ended: list[int | None], still_open: dict[int, int]) -> None:
        if record["type"] == "fault":
            self.faults.append(record["cause"])
            return
        if record["type"] == "damage":
            self._list(Damage(record["place"], record["cause"]))
            return
        # Building it without bodies shows now, not at some later read, that no field is missing.
        records.to_exchange(record, lambda _: b"")
        self._digests.update(dict.fromkeys(records.body_digests(record)))
        if record["type"] == "open":
            still_open[record["number"]] = position
            return
        if not len(ended) <= record["index"] <= len(ended) + 1_000_000:
            raise ValueError(f"exchange {record['index']} is out of order")
        ended += [None] * (record["index"] - len(ended)) + [position]
        self.changed += [record["index"]] if record["changed"] else []
        still_open.pop(record["number"], None)

    def _record(self, index: int) -> Record | None:
        position = self._positions[index]
        return None if position is None else {**json.loads(self._lines[position]), "index": index}

    def _unpack(self, digest: str, lost: list[str]) -> bytes:
        if digest == EMPTY:
            return b""
        try:
            body = zstandard.decompress(self._body(digest) or b"")
        except (zstandard.ZstdError, MemoryError):
            body = b""
        if hashlib.sha256(body).hexdigest() == digest:
            return body
        lost.append(digest)
        return b""

    def _list(self, damage: Damage) -> None:
        if damage not in self._listed:
            self._listed.add(damage)
            self.damaged.append(damage)


class _Lines(Sequence[str]):
    def __init__(self, file: FrameFile, spans: list[Span]) -> None:
        self._file = file
        self._spans = spans

    def __len__(self) -> int:
        return len(self._spans)

    def __getitem__(self, index: int) -> str:  # type: ignore[override]
        span = self._spans[index]
        return self._file.read(span.start, span.size).decode("latin-1")


def is_log(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(SIGNATURE)) == SIGNATURE


def read_log(path: Path) -> Log:
    """The log as it is now. It stays readable if the file is removed afterwards."""
    try:
        file = FrameFile(path)
        signature = file.read(0, len(SIGNATURE))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if signature != SIGNATURE:
        raise InputError(f"{path}: this is not an exchange log")
    lines, bodies, damaged = [], {}, []
    for span in file.spans():
        if span.kind == RECORD:
            lines.append(span)
        elif span.kind == BODY:
            bodies[file.read(span.start, _DIGEST_BYTES).hex()] = span
        else:
            damaged.append(Damage(f"byte {span.start}", f"{span.size} bytes are cut short or altered"))

    def body(digest: str) -> bytes | None:
        span = bodies.get(digest)
        return file.read(span.start + _DIGEST_BYTES, span.size - _DIGEST_BYTES) if span else None

    return Log(str(path), _Lines(file, lines), body, damaged)


def join_log(lines: Iterable[str], body: Callable[[str], bytes | None], *, name: str = "stored log") -> Log:
    """The inverse of `Log.records` and `Log.bodies`. `body` is asked for a digest only when an exchange is read."""
    return Log(name, lines if isinstance(lines, Sequence) else list(lines), body)


def _header(name: str, lines: Sequence[str]) -> Header:
    try:
        record = json.loads(lines[0])
        if record["format"] > FORMAT:
            raise InputError(f"{name}: this log has format {record['format']}; upgrade ato to read it")
        return records.to_header(record)
    except (*_MALFORMED, IndexError):
        raise InputError(f"{name}: the log's header is damaged") from None
