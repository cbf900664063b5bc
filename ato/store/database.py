"""Connecting to SQLite or PostgreSQL, and the few things in which they differ."""

import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    Column,
    Connection,
    Engine,
    Insert,
    MetaData,
    Row,
    Select,
    String,
    Table,
    create_engine,
    event,
    inspect,
    make_url,
    text,
)
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError

from ato.store.errors import DamagedRecord
from ato.store.folder import Folder, Manifest
from ato.store.tables import REVISION, metadata
from ato_aous.files.errors import InputError

_BATCH = 500


def postgres_url(address: str) -> URL:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        # The address is not repeated, since it may hold a password.
        raise InputError("the store must be a PostgreSQL URL, such as postgresql://user@host/database")
    return url.set(drivername="postgresql")


def without_password(address: str) -> str:
    url = postgres_url(address).difference_update_query(["password", "sslpassword"])
    return URL.create(
        url.drivername, url.username, None, url.host, url.port, url.database, url.query
    ).render_as_string()


def connect(folder: Folder, manifest: Manifest, address: str | None = None) -> Engine:
    if manifest.store is None:
        return _sqlite(folder.database)
    return _postgres(address or os.environ.get("ATO_STORE") or manifest.store, schema_of(manifest))


def schema_of(manifest: Manifest) -> str:
    """Each campaign has a schema of its own, so that one database serves many."""
    return f"ato_{manifest.id}"


def _sqlite(path: Path) -> Engine:
    path = path.absolute()
    # Even a reader of a WAL database makes files beside it, which an archive on a read-only disk does not allow.
    frozen = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    if frozen:
        url = URL.create("sqlite", database=path.as_uri(), query={"uri": "true", "immutable": "1"})
    else:
        url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, connect_args={"timeout": 60})

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # Text that a failing disk has garbled must reach the hash check, which names the record.
        connection.text_factory = lambda stored: stored.decode(errors="replace")
        connection.execute("PRAGMA synchronous = FULL")

    @event.listens_for(engine, "handle_error")
    def name_damage(context: ExceptionContext) -> None:
        # SQLite's other errors are subclasses of this one, which it raises for a corrupt file.
        if type(context.original_exception) is sqlite3.DatabaseError:
            raise DamagedRecord(f"{path} is damaged: {context.original_exception}")
        if getattr(context.original_exception, "sqlite_errorname", "").startswith("SQLITE_READONLY"):
            raise InputError(f"{path} is read-only; work on a copy of the folder that can be written to")

    return engine


def _postgres(address: str, schema: str) -> Engine:
    try:
        engine = create_engine(postgres_url(address).set(drivername="postgresql+psycopg"), pool_pre_ping=True)
    except ImportError:
        raise InputError(
            """a PostgreSQL store needs psycopg: run pip install ".[cluster]" in ato's checkout"""
        ) from None

    @event.listens_for(engine, "connect", insert=True)
    def configure(connection: Any, _: object) -> None:
        connection.execute(f"SET search_path TO {schema}")
        connection.commit()

    return engine


def revision(engine: Engine) -> str | None:
    with engine.connect() as connection:
        if not inspect(connection).has_table("alembic_version"):
            return None
        found: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
        return found


def migrate(engine: Engine, manifest: Manifest) -> None:
    found = revision(engine)
    if found == REVISION:
        return
    if found is not None and found > REVISION:
        raise InputError(f"this campaign's store has format {found}, which needs a newer version of ato")

    with engine.begin() as connection:
        if engine.name == "sqlite":
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            # Python's driver opens no transaction for CREATE, and a kill must not leave half of the tables.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.exec_driver_sql(f"CREATE SCHEMA IF NOT EXISTS {schema_of(manifest)}")
        if found is None:
            _create_tables(connection)
        else:
            upgrade(connection)


def _create_tables(connection: Connection) -> None:
    """What all the migrations would make, without the third of a second that importing Alembic takes."""
    metadata.create_all(connection)
    versions = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))
    versions.create(connection, checkfirst=True)
    connection.execute(versions.insert().values(version_num=REVISION))


def upgrade(connection: Connection) -> None:
    """Runs the migrations that the store has not had."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "ato.store:migrations")
    command.upgrade(config, "head")


def insert_new(engine: Engine, table: Table) -> Insert:
    """An INSERT that leaves an existing row as it is."""
    if engine.name == "sqlite":
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table).on_conflict_do_nothing()
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table).on_conflict_do_nothing()


def scan(engine: Engine, query: Select[Any], key: Column[Any]) -> Iterator[Row[Any]]:
    """Rows in the order of a unique key, a batch at a time, holding no transaction open in between."""
    rest = query
    while True:
        with engine.connect() as connection:
            rows = connection.execute(rest.order_by(key).limit(_BATCH)).all()
        yield from rows
        if len(rows) < _BATCH:
            return
        rest = query.where(key > getattr(rows[-1], key.name))
