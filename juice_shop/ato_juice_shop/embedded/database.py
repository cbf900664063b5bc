"""One shop's SQLite database, which lives in memory."""

import functools
import sqlite3
import threading
from datetime import UTC, datetime
from typing import Any

from ato_juice_shop.embedded import bounded, catalogue
from ato_juice_shop.embedded.bounded import Row

_TIMES = ("createdAt", "updatedAt", "deletedAt")
_FLAGS = ("isActive", "solved", "hasCodingChallenge")


class Database:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        self._connection.text_factory = lambda data: data.decode(errors="replace")
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        self._connection.executescript("PRAGMA temp_store = MEMORY; PRAGMA foreign_keys = ON")

    @classmethod
    def stocked(cls) -> "Database":
        """A copy of the catalogue that shares nothing with any other."""
        database = cls()
        _template()._connection.backup(database._connection)
        return database

    def injectable(self, sql: str) -> list[Row]:
        """Raw rows for SQL that was built from a client's text."""
        return bounded.run(self._connection, self.lock, sql)

    def find(self, table: str, /, **where: Any) -> list[Row]:
        """Rows as the API shows them. Here and below, the names of tables and columns are never a client's."""
        condition = " AND ".join(f"{column} IS ?" for column in where) or "1"
        with self.lock:
            cursor = self._connection.execute(f"SELECT * FROM {table} WHERE {condition} ORDER BY id", _bind(where))
            names = [column[0] for column in cursor.description]
            return [_shown(dict(zip(names, values, strict=True))) for values in cursor]

    def one(self, table: str, /, **where: Any) -> Row | None:
        return next(iter(self.find(table, **where)), None)

    def insert(self, table: str, values: Row) -> Row:
        values = values | dict.fromkeys(("createdAt", "updatedAt"), _now())
        sql = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        with self.lock:
            return self.find(table, id=self._connection.execute(sql, _bind(values)).lastrowid)[0]

    def update(self, table: str, values: Row, /, **where: Any) -> None:
        values = values | {"updatedAt": _now()}
        changes = ", ".join(f"{column} = ?" for column in values)
        condition = " AND ".join(f"{column} IS ?" for column in where)
        with self.lock:
            self._connection.execute(f"UPDATE {table} SET {changes} WHERE {condition}", _bind(values) + _bind(where))

    def delete(self, table: str, row: Row) -> None:
        with self.lock:
            self._connection.execute(f"DELETE FROM {table} WHERE id = ?", (row["id"],))


@functools.cache
def _template() -> Database:
    database = Database()
    database._connection.executescript(catalogue.SCHEMA)
    for table, values in catalogue.rows(_now()):
        database.insert(table, values)
    return database


def _now() -> str:
    return datetime.now(UTC).isoformat(" ", "milliseconds").replace("+", " +")


def _bind(values: Row) -> list[Any]:
    def storable(value: Any) -> Any:
        if value is None or isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**63):
            return value
        return str(value).encode(errors="replace").decode()

    return [storable(value) for value in values.values()]


def _shown(row: Row) -> Row:
    for name in _TIMES:
        if row.get(name):
            row[name] = row[name].replace(" +00:00", "Z").replace(" ", "T")
    for name in _FLAGS:
        if name in row:
            row[name] = bool(row[name])
    return row
