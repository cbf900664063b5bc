"""An append-only journal: what happened to the campaign, and what judges and auditors keep beside their labels."""

import json
import time
from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import Engine, Row, insert, select

from ato.records.attempt import canonical
from ato.records.notes import Note
from ato.store import tables
from ato.store.database import scan
from ato.store.errors import DamagedRecord
from ato.store.seals import seal


class Notes:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def add(self, kind: str, key: str, body: Mapping[str, Any], at: float | None = None) -> None:
        row = {"kind": kind, "key": canonical(key), "record": canonical(body)}
        stamps = {"time": time.time() if at is None else at, "digest": seal(*row.values())}
        with self._engine.begin() as connection:
            connection.execute(insert(tables.notes), {**row, **stamps})

    def all(self) -> Iterator[Note]:
        """Oldest first."""
        return map(_note, scan(self._engine, select(tables.notes), tables.notes.c.serial))

    def find(self, kind: str, key: str | None = None) -> list[Note]:
        """Oldest first."""
        query = select(tables.notes).where(tables.notes.c.kind == kind)
        if key is not None:
            query = query.where(tables.notes.c.key == canonical(key))
        return [_note(row) for row in scan(self._engine, query, tables.notes.c.serial)]

    def damage(self) -> Iterator[str]:
        for row in scan(self._engine, select(tables.notes), tables.notes.c.serial):
            try:
                _note(row)
            except DamagedRecord as error:
                yield str(error)


def _note(row: Row[Any]) -> Note:
    if seal(row.kind, row.key, row.record) != row.digest:
        raise DamagedRecord(f"note {row.serial} ({row.kind} {row.key}) was altered")
    return Note(row.kind, json.loads(row.key), row.time, json.loads(row.record))
