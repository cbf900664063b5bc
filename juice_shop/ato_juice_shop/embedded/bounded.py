"""Runs SQL that a client had a hand in: read-only, away from files, and bounded in time and memory.

SQLite can be interrupted between instructions but not inside a function, and one `printf` can run for many
seconds. So a query is first tried in this process, under limits too tight for anything slow. One that exceeds
them is run again in a forked process, which a timer ends wherever it is.
"""

import math
import os
import pickle
import signal
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn

Row = dict[str, Any]

HEAP_BYTES = 64 * 2**20
_READS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE)
_FILE_FUNCTIONS = ("load_extension", "fts3_tokenizer")
_FORKS = threading.Semaphore(2)


@dataclass(frozen=True)
class QueryLimits:
    seconds: float
    value_bytes: int
    pattern_bytes: int
    result_bytes: int
    any_function: bool


QUICK = QueryLimits(seconds=0.05, value_bytes=8192, pattern_bytes=256, result_bytes=2**18, any_function=False)
FULL = QueryLimits(seconds=2, value_bytes=2**23, pattern_bytes=50_000, result_bytes=2**23, any_function=True)


class QueryError(Exception):
    """SQLite refused the query, or it exceeded a limit."""


def run(connection: sqlite3.Connection, lock: AbstractContextManager[Any], sql: str) -> list[Row]:
    sql = _first_statement(sql)
    try:
        with lock:
            return _select(connection, sql, QUICK)
    except (sqlite3.Error, MemoryError) as error:
        # A mistake in the SQL is the same under any limits.
        if any(sign in str(error) for sign in ("syntax error", "unrecognized token", "incomplete input")):
            raise QueryError(str(error)) from None
    with _FORKS:
        return _select_in_fork(connection, lock, sql)


def _first_statement(sql: str) -> str:
    """Node's driver stops at a NUL and ignores further statements, where Python's refuses both."""
    sql = sql.partition("\0")[0].encode(errors="replace").decode()
    ends = [index + 1 for index, character in enumerate(sql) if character == ";"][:100]
    return next((sql[:end] for end in ends if sqlite3.complete_statement(sql[:end])), sql)


def _select_in_fork(connection: sqlite3.Connection, lock: AbstractContextManager[Any], sql: str) -> list[Row]:
    # Under the lock no other thread is inside SQLite, so the copy of the connection is sound.
    with lock:
        reader, writer = os.pipe()
        pid = os.fork()
        if pid == 0:
            _answer(connection, sql, writer)
        os.close(writer)
    with open(reader, "rb") as pipe:
        answer = pipe.read()
    _, status = os.waitpid(pid, 0)
    result: list[Row] | str = pickle.loads(answer) if status == 0 else "interrupted"
    if isinstance(result, str):
        raise QueryError(result)
    return result


def _answer(connection: sqlite3.Connection, sql: str, writer: int) -> NoReturn:
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, FULL.seconds)
        # Otherwise the shop's port would stay open until this process ends.
        os.closerange(3, writer)
        os.closerange(writer + 1, 4096)
        connection.execute(f"PRAGMA hard_heap_limit = {HEAP_BYTES}")
        result: list[Row] | str
        try:
            result = _select(connection, sql, FULL)
        except (sqlite3.Error, MemoryError) as error:
            result = str(error) or "out of memory"
        with open(writer, "wb") as pipe:
            pickle.dump(result, pipe)
        os._exit(0)
    finally:
        os._exit(1)


def _select(connection: sqlite3.Connection, sql: str, limits: QueryLimits) -> list[Row]:
    rows, size = [], 0
    with _limited(connection, limits):
        cursor = connection.execute(sql)
        try:
            names = [column[0] for column in cursor.description]
            for values in cursor:
                size += sum(_json_size(value) for value in values)
                if size > limits.result_bytes:
                    raise sqlite3.DataError("the result is too big")
                rows.append({name: _json_value(value) for name, value in zip(names, values, strict=True)})
        finally:
            cursor.close()
    return rows


@contextmanager
def _limited(connection: sqlite3.Connection, limits: QueryLimits) -> Iterator[None]:
    def authorize(action: int, table: str | None, name: str | None, *_: str | None) -> int:
        if action == sqlite3.SQLITE_FUNCTION:
            allowed = name == "like" or (limits.any_function and name not in _FILE_FUNCTIONS)
        else:
            # The text always starts with SELECT, so these two come only from tables such as pragma_table_info.
            allowed = action in _READS or (action == sqlite3.SQLITE_UPDATE and table == "sqlite_master")
            allowed |= action == sqlite3.SQLITE_PRAGMA and table in ("table_info", "table_xinfo", "table_list")
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    deadline = time.monotonic() + limits.seconds
    value_bytes = connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.value_bytes)
    # Compiling a long text can be slow too, and no handler runs meanwhile.
    sql_bytes = connection.setlimit(sqlite3.SQLITE_LIMIT_SQL_LENGTH, limits.value_bytes // 8)
    connection.setlimit(sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, limits.pattern_bytes)
    connection.set_authorizer(authorize)
    connection.set_progress_handler(lambda: time.monotonic() > deadline, 200)
    try:
        yield
    finally:
        connection.set_progress_handler(None, 0)
        connection.set_authorizer(None)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, value_bytes)
        connection.setlimit(sqlite3.SQLITE_LIMIT_SQL_LENGTH, sql_bytes)


def _json_size(value: Any) -> int:
    if isinstance(value, bytes):
        return 32 + 8 * len(value)
    return 32 + len(value) if isinstance(value, str) else 32


def _json_value(value: Any) -> Any:
    """As Node writes it: a blob is a Buffer, infinity is null, and 2.0 is 2."""
    if isinstance(value, bytes):
        return {"type": "Buffer", "data": list(value)}
    if isinstance(value, float):
        return None if math.isinf(value) else int(value) if value.is_integer() and abs(value) < 1e21 else value
    return value
