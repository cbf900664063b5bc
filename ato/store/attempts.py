"""The attempts, in a chain of hashes that starts at the plan, and the blobs that they name."""

import json
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Engine, Row, bindparam, delete, insert, select, update

from ato.records.attempt import Attempt, AttemptStart, canonical
from ato.records.blobs import BlobBatch, Texts, page_lines, unpack
from ato.records.endings import Ending
from ato.store import tables
from ato.store.database import insert_new, scan
from ato.store.errors import DamagedRecord
from ato.store.notes import Notes
from ato.store.seals import seal
from ato_addons.log import Log, join_log

OnDamage = Callable[[str, str], None]
"""Is given the pair of an altered record, and a sentence that names the record."""

_EXPLANATION = "explanation"

# Built once, since building a statement costs more than running it.
_HEAD = select(tables.campaign.c.head).with_for_update()
_MOVE_HEAD = update(tables.campaign).values(head=bindparam("digest_of_last"))
_FORGET_START = delete(tables.starts).where(tables.starts.c.id == bindparam("id"))
_OF_PAIR = select(tables.attempts).where(tables.attempts.c.pair == bindparam("pair")).order_by("serial")
_BLOB = select(tables.blobs.c.content).where(tables.blobs.c.name == bindparam("name"))


class Attempts:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._notes = engine, Notes(engine)
        self._insert_blob = insert_new(engine, tables.blobs)
        self._insert_start = insert_new(engine, tables.starts)

    def begin(self, start: AttemptStart) -> None:
        """Written before the attempt runs, so that one that is lost with its process is still counted."""
        with self._engine.begin() as connection:
            connection.execute(self._insert_start, {"id": start.id, "record": canonical(start.model_dump())})

    def add_blobs(self, batch: BlobBatch) -> None:
        with self._engine.begin() as connection:
            self._add_blobs(connection, batch)

    def finish(self, attempt: Attempt, batch: BlobBatch) -> bool:
        """False if the attempt was delivered before; it is stored once."""
        record = canonical(attempt.model_dump(mode="json"))
        # An unknown error may be explained as a fault, after which another attempt settles that side.
        settles = attempt.condition if attempt.settles and attempt.ending is not Ending.UNKNOWN_ERROR else None
        with self._engine.begin() as connection:
            if not connection.execute(_FORGET_START, {"id": attempt.id}).rowcount:
                return False
            self._add_blobs(connection, batch)
            row = {"id": attempt.id, "pair": attempt.pair, "settles": settles, "record": record}
            row["previous"] = connection.scalar(_HEAD)
            digest = seal(*row.values())
            connection.execute(insert(tables.attempts), row | {"digest": digest})
            connection.execute(_MOVE_HEAD, {"digest_of_last": digest})
        return True

    def explain(self, attempt: Attempt, ending: Ending, detail: str) -> None:
        """From now on, an attempt that an unknown error ended is read with this ending. Its record stays as it is."""
        self._notes.add(_EXPLANATION, attempt.id, {"ending": ending.value, "detail": detail})

    def unfinished(self) -> list[AttemptStart]:
        with self._engine.connect() as connection:
            records = connection.scalars(select(tables.starts.c.record).order_by(tables.starts.c.id))
            return [AttemptStart.model_validate(json.loads(record)) for record in records]

    def of_pair(self, pair: str, on_damage: OnDamage | None = None) -> list[Attempt]:
        with self._engine.connect() as connection:
            return list(self._read(iter(connection.execute(_OF_PAIR, {"pair": pair})), on_damage))

    def by_pair(self, on_damage: OnDamage | None = None) -> Iterator[list[Attempt]]:
        """The attempts of each pair that has any. Without `on_damage`, an altered record raises DamagedRecord."""
        # An id starts with its pair's, so this order keeps a pair's attempts together.
        attempts = self._read(scan(self._engine, select(tables.attempts), tables.attempts.c.id), on_damage)
        for _, group in groupby(attempts, key=lambda attempt: attempt.pair):
            yield sorted(group, key=lambda attempt: attempt.number)

    def log(self, attempt: Attempt) -> Log | None:
        """None if no proxy came up. Bodies are fetched as exchanges are read, and an altered one joins `damaged`."""
        if not attempt.log:
            return None
        lines = [line for page in attempt.log for line in page_lines(self._blob(attempt, page))]
        return join_log(lines, lru_cache(maxsize=16)(self._stored), name=f"attempt {attempt.id}")

    def texts(self, attempt: Attempt) -> Texts:
        return Texts.decode(self._blob(attempt, attempt.texts)) if attempt.texts else Texts()

    def breaks(self) -> Iterator[str]:
        """The places at which attempts were taken out of the chain, or put into it."""
        with self._engine.connect() as connection:
            previous, head = connection.execute(select(tables.campaign.c.digest, tables.campaign.c.head)).one()
        # A running campaign moves on while this reads, so the head need only be met, not be last.
        met, last = previous == head, "the plan"
        columns = tables.attempts.c["serial", "id", "previous", "digest"]
        for row in scan(self._engine, select(*columns), tables.attempts.c.serial):
            if row.previous != previous:
                yield f"attempt {row.id} does not follow {last}: a record between them was removed or rewritten"
            previous, met, last = row.digest, met or row.digest == head, f"attempt {row.id}"
        if not met:
            yield f"the chain of records ends at {last}: the newest record was removed or rewritten"

    def _add_blobs(self, connection: Connection, batch: BlobBatch) -> None:
        if batch:
            rows = [{"name": name, "content": content} for name, content in batch.items()]
            connection.execute(self._insert_blob, rows)

    def _stored(self, name: str) -> bytes | None:
        with self._engine.connect() as connection:
            stored = connection.scalar(_BLOB, {"name": name})
        return stored if isinstance(stored, bytes) else None

    def _blob(self, attempt: Attempt, name: str) -> bytes:
        stored = self._stored(name)
        content = None if stored is None else unpack(name, stored)
        if content is None:
            fault = "is missing" if stored is None else "was altered"
            raise DamagedRecord(f"blob {name[:12]} of attempt {attempt.id} {fault}")
        return content

    def _read(self, rows: Iterator[Row[Any]], on_damage: OnDamage | None) -> Iterator[Attempt]:
        for row in rows:
            try:
                if seal(row.id, row.pair, row.settles, row.record, row.previous) != row.digest:
                    raise DamagedRecord(f"attempt {row.id} was altered")
                attempt = self._explained(Attempt.model_validate(json.loads(row.record)))
            except DamagedRecord as error:
                if on_damage is None:
                    raise DamagedRecord(f"{error}; `ato verify` lists all the damage") from None
                on_damage(row.pair, str(error))
            else:
                yield attempt

    def _explained(self, attempt: Attempt) -> Attempt:
        if attempt.ending is not Ending.UNKNOWN_ERROR or not (notes := self._notes.find(_EXPLANATION, attempt.id)):
            return attempt
        return attempt.model_copy(update={"ending": Ending(notes[0].body["ending"]), "detail": notes[0].body["detail"]})
