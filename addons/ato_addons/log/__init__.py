"""The exchange log: everything that passed through one episode's proxy.

The file is in format 1. It starts with the line `ato exchange log`. Frames follow, with numbers in network byte order:

    4 bytes   The marker: FF, then `ato`.
    1 byte    The kind: `R` for a record, `B` for a body.
    8 bytes   The payload's length.
    4 bytes   The payload's CRC-32, with the kind's byte as its starting value.
    payload   A record: ASCII JSON. A body: its SHA-256 (32 bytes), then its bytes compressed with Zstandard.

After a damaged frame, the reader goes on at the next whole one. Each distinct body is written once, without chunk
framing but still in its Content-Encoding. The empty body is not written.

A record's `type` is one of these:

    header    The first record: `format`, `unit`, `direction`, `condition`, `profile`, `facts` and `seed`.
    exchange  `index` (order of ending), `number` (order of arrival), `request`, `native`, `visible`, `rule`, `count`,
              `selected`, `changed`, `identity`, `delay` (if any), `started`, `elapsed`, `error` and `truncated`.
    open      The fields of `exchange`, for one that has not ended. A later record with the same `number` replaces it.
    fault     `cause`: why the proxy failed.
    damage    `place` and `cause`, carried over when a damaged log is split or copied.

A request has `method`, `target`, `headers` (a list of pairs) and `body` (the SHA-256 in hex). A response has `status`,
`reason`, `headers`, `body` and `hash`; if only its start was kept, `whole` gives the full `size` and `digest`. Text
from the wire is read as Latin-1, so every byte survives. `hash` is the SHA-256 of the compact ASCII JSON of
`[status, reason, headers, digest of the whole body]`. A visible response that equals the native one has `hash` alone.
"""

from ato_addons.log.reader import Log, is_log, join_log, read_log
from ato_addons.log.records import Damage, Header
from ato_addons.log.writer import LogWriter, write_log

__all__ = ["Damage", "Header", "Log", "LogWriter", "is_log", "join_log", "read_log", "write_log"]
