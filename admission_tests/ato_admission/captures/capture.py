"""Opens a capture of any kind. Entries are read as they are asked for, so a large file needs little memory."""

import functools
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ato_addons.log import is_log, read_log
from ato_admission.captures import har
from ato_admission.captures.entry import UNKNOWN, CaptureEntry, entry_of
from ato_aous.files.errors import InputError
from ato_aous.http.exchange import Exchange
from ato_aous.language.profile import Profile

MAX_BYTES = 512 * 2**20
MAX_ENTRIES = 1_000_000

_PACKED = {b"\x1f\x8b": "gzip", b"PK\x03\x04": "zip", b"\x28\xb5\x2f\xfd": "Zstandard"}


@dataclass(frozen=True)
class Capture:
    """It can be gone through any number of times. Entries come in order of time; `index` is a place in the file."""

    path: Path
    read: Callable[[], Iterator[CaptureEntry]]
    facts: Callable[[], Mapping[str, Any] | None] = lambda: None
    """The seed facts that a log or a fixture carries. Finding them may take a pass through the file."""
    profile: Profile | None = None
    notes: list[str] = field(default_factory=list)
    """What is wrong with the file as a whole. It is complete once the entries have been read."""
    seed: int = 0
    """That of a log, with which a replay makes up the same values as its episode."""
    direction: str | None = None
    """That of a log's unit, which for a twin tells the world."""

    def __iter__(self) -> Iterator[CaptureEntry]:
        usable, first = False, None
        for entry in self.read():
            if entry.index >= MAX_ENTRIES:
                raise InputError(f"{self.path}: the capture has more than the limit of {MAX_ENTRIES:,} entries")
            usable, first = usable or entry.response is not None, first or entry
            yield entry
        if first is None:
            raise InputError(f"{self.path}: the capture has no entries")
        if not usable:
            raise InputError(f"{self.path}: every entry was skipped; the first because {first.skipped}")

    @property
    def exchanges(self) -> Iterable[Exchange]:
        """Without the skipped entries."""
        return _Exchanges(self)


@dataclass(frozen=True)
class _Exchanges:
    capture: Capture

    def __iter__(self) -> Iterator[Exchange]:
        return (entry.exchange for entry in self.capture if entry.response is not None)


def read_capture(path: Path) -> Capture:
    """The kind is told from the content, never from the name."""
    start = _start(path)
    if is_log(path):
        return _log(path)
    if re.match(rb"\d+:", start):
        # Importing mitmproxy takes most of a second, so only its own files pay for that.
        from ato_admission.captures import flows

        return Capture(path, lambda: flows.entries(path))
    for signature, name in _PACKED.items():
        if start.startswith(signature):
            raise InputError(f"{path}: this is a {name} archive; unpack it first")
    notes: list[str] = []
    order = functools.cache(lambda: har.time_order(path, MAX_ENTRIES + 1, notes))
    return Capture(path, lambda: har.entries(path, order(), notes), lambda: har.facts(path), notes=notes)


def _start(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            what = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
            raise InputError(f"{path}: this is {what}, not a file")
        if status.st_size > MAX_BYTES:
            raise InputError(f"{path}: the capture is larger than the limit of {MAX_BYTES // 2**20} MiB")
        with path.open("rb") as file:
            start = file.read(32)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if not start:
        raise InputError(f"{path}: the file is empty")
    return start


def _log(path: Path) -> Capture:
    log = read_log(path)

    def entries() -> Iterator[CaptureEntry]:
        for exchange in log:
            if exchange.error is not None:
                request = exchange.request if exchange.request.method else UNKNOWN
                yield CaptureEntry(exchange.index, request, None, f"the log marks it as {exchange.error}")
            else:
                yield entry_of(exchange.index, exchange.request, exchange.native, truncated=exchange.truncated)

    notes = [f"the log is damaged at {damage}" for damage in log.damaged]
    header = log.header
    return Capture(path, entries, lambda: header.facts, header.profile, notes, header.seed, header.direction)
