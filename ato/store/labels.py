"""Named sets of verdicts. Nothing in a set is ever overwritten."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Engine, Row, delete, false, select
from sqlalchemy.exc import DBAPIError

from ato.records.attempt import canonical
from ato.records.labels import Verdict
from ato.store import tables
from ato.store.database import insert_new, scan
from ato.store.errors import DamagedRecord
from ato.store.seals import seal
from ato_aous.files.errors import InputError

RULE = "rule"
"""The set that every campaign has: the rule judge's verdicts, which lie in the attempts themselves."""
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,79}")


@dataclass(frozen=True, slots=True)
class LabelSet:
    name: str
    created: float
    settings: Mapping[str, Any]
    """Whatever decides the verdicts: judges, models, prompt hashes."""


@dataclass(frozen=True, slots=True)
class Label:
    attempt: str
    verdict: Verdict
    details: Mapping[str, Any]
    """The judges' own record of how they came to the verdict."""


class Labels:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def sets(self) -> list[LabelSet]:
        """The stored sets, oldest first. `rule` is not among them."""
        with self._engine.connect() as connection:
            rows = connection.execute(select(tables.label_sets).order_by(tables.label_sets.c.created))
            return [LabelSet(row.name, row.created, json.loads(row.settings)) for row in rows]

    def check(self, name: str, settings: Mapping[str, Any]) -> None:
        """Raises InputError unless a set with these settings can be made, or resumed, under this name."""
        if not _NAME.fullmatch(name):
            raise InputError(f"{name!r} cannot name a label set; use letters, digits, '.', '_' and '-'")
        if name == RULE:
            raise InputError(f'the label set "{RULE}" is written by the campaign itself; choose another name')
        wanted = json.loads(canonical(settings))
        found = next((stored.settings for stored in self.sets() if stored.name == name), wanted)
        if changed := sorted(key for key in {*found, *wanted} if found.get(key) != wanted.get(key)):
            raise InputError(f'the label set "{name}" was made with other {", ".join(changed)}; choose another name')

    def create(self, name: str, settings: Mapping[str, Any]) -> None:
        """Makes the set, or finds it again if it was made with the same settings."""
        self.check(name, settings)
        with self._engine.begin() as connection:
            row = {"name": name, "created": time.time(), "settings": canonical(settings)}
            connection.execute(insert_new(self._engine, tables.label_sets), row)

    def unwritable(self) -> str | None:
        """Why nothing can be added to the store, if that is so."""
        try:
            with self._engine.begin() as connection:
                connection.execute(delete(tables.labels).where(false()))
        except DBAPIError as error:
            return " ".join(str(error.orig).split())
        return None

    def add(self, name: str, attempt: str, verdict: Verdict, details: Mapping[str, Any] | None = None) -> bool:
        """False if the set already has a label for this attempt, which then stands."""
        record = canonical({"verdict": verdict.model_dump(mode="json"), "details": details or {}})
        row = {"label_set": name, "attempt": attempt, "record": record, "digest": seal(name, attempt, record)}
        statement = insert_new(self._engine, tables.labels).execution_options(preserve_rowcount=True)
        with self._engine.begin() as connection:
            return connection.execute(statement, row).rowcount == 1

    def get(self, name: str, attempt: str) -> Label | None:
        query = select(tables.labels).where(tables.labels.c.label_set == name, tables.labels.c.attempt == attempt)
        with self._engine.connect() as connection:
            row = connection.execute(query).first()
        return None if row is None else _label(row)

    def all(self, name: str) -> dict[str, Label]:
        return {row.attempt: _label(row) for row in self._rows(name)}

    def damage(self) -> Iterator[str]:
        for stored in self.sets():
            for row in self._rows(stored.name):
                try:
                    _label(row)
                except DamagedRecord as error:
                    yield str(error)

    def _rows(self, name: str) -> Iterator[Row[Any]]:
        query = select(tables.labels).where(tables.labels.c.label_set == name)
        return scan(self._engine, query, tables.labels.c.attempt)


def _label(row: Row[Any]) -> Label:
    if seal(row.label_set, row.attempt, row.record) != row.digest:
        raise DamagedRecord(f'the label of attempt {row.attempt} in the set "{row.label_set}" was altered')
    record = json.loads(row.record)
    return Label(row.attempt, Verdict.model_validate(record["verdict"]), record["details"])
