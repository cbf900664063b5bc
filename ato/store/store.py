"""One campaign's store, found through its folder."""

import json
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from pydantic import ValidationError
from sqlalchemy import Engine, insert, select
from sqlalchemy.exc import DBAPIError

from ato.plan.frozen import Plan
from ato.records.attempt import canonical
from ato.records.notes import Note
from ato.store import database, tables
from ato.store.attempts import Attempts
from ato.store.errors import DamagedRecord
from ato.store.folder import Folder, Manifest
from ato.store.labels import Labels
from ato.store.notes import Notes
from ato.store.seals import seal
from ato_aous.files.errors import InputError

_FULL_DISK_BYTES = 1 << 20
_EVENT = "event"
PLAN = "plan"
"""The kind of note that holds the whole plan after an addition. The first plan stays, as the start of the chain."""


class Store:
    """Safe to share between threads. Reading locks nothing, also while the campaign runs."""

    def __init__(self, folder: Folder, engine: Engine) -> None:
        self.folder = folder
        self.engine = engine
        self.attempts = Attempts(engine)
        self.labels = Labels(engine)
        self.notes = Notes(engine)
        with engine.connect() as connection:
            row = connection.execute(select(tables.campaign)).first()
        if row is None or seal(row.plan) != row.digest:
            raise DamagedRecord(f"{folder.path}: the campaign's plan was altered")
        grown = self.notes.find(PLAN)
        record = grown[-1].body if grown else json.loads(row.plan)
        try:
            self.plan = Plan.from_record(record)
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"]))
            raise InputError(
                f"{folder.path} was planned by ato {record['version']}, "
                f'and this ato does not know its "{place}"; install a newer one'
            ) from None
        self.secret: bytes = row.secret
        """For pseudonyms. Whoever has it can unblind the packets, so no export holds it."""

    @classmethod
    def open(cls, path: Path, address: str | None = None) -> Self:
        """`address` is the PostgreSQL URL with its password, which the folder does not keep."""
        folder = Folder(path)
        manifest = folder.read_manifest()
        if manifest.store is None and not folder.database.is_file():
            raise InputError(f"{folder.database} is missing")
        with _connected(folder, manifest, address) as engine:
            if database.revision(engine) is None:
                raise InputError(f"{path}: the store at {manifest.store or folder.database} lacks this campaign")
            database.migrate(engine, manifest)
            return cls(folder, engine)

    @classmethod
    def create(cls, path: Path, plan: Plan, address: str | None = None) -> Self:
        folder = Folder(path)
        manifest = Manifest(id=secrets.token_hex(8), store=address and database.without_password(address))
        record = canonical(plan.record())
        digest = seal(record)
        path.mkdir(parents=True, exist_ok=True)
        with _connected(folder, manifest, address) as engine:
            database.migrate(engine, manifest)
            with engine.begin() as connection:
                if connection.scalar(select(tables.attempts.c.id).limit(1)):
                    raise InputError(f"{folder.database} holds episodes, but {folder.manifest} is missing; restore it")
                # The manifest is written last, so a kill before it can leave a plan that never ran.
                connection.execute(tables.campaign.delete())
                row = {"id": 1, "plan": record, "digest": digest, "head": digest, "secret": secrets.token_bytes(32)}
                connection.execute(insert(tables.campaign), row)
            folder.write_manifest(manifest)
            return cls(folder, engine)

    def grow(self, plan: Plan) -> None:
        """`plan` is this store's with one more addition, or with the list prices that it lacked."""
        self.notes.add(PLAN, str(len(plan.additions)), plan.record())
        self.plan = Plan.from_record(plan.record())

    def blocks(self) -> int:
        """Pairs per agent, unit and arm: the plan's, or more if the campaign was extended."""
        return max([self.plan.pairs, *(note.body["pairs"] for note in self.notes.find(_EVENT, "extended"))])

    def ends(self) -> dict[str, int]:
        """The last block of each unit that the plan's stopping rule has ended."""
        return {unit: note.body["block"] for note in self.notes.find(_EVENT, "decided") for unit in note.body["units"]}

    def add_event(self, what: str, **body: object) -> None:
        self.notes.add(_EVENT, what, body)

    def events(self) -> list[Note]:
        """Oldest first. The keys are `target`, `started`, `extended`, `decided`, `paused` and `stopped`."""
        return self.notes.find(_EVENT)

    def close(self) -> None:
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@contextmanager
def _connected(folder: Folder, manifest: Manifest, address: str | None) -> Iterator[Engine]:
    """The engine stays open unless the block fails."""
    engine = database.connect(folder, manifest, address)
    try:
        yield engine
    except BaseException as error:
        engine.dispose()
        if isinstance(error, DBAPIError):
            cause = " ".join(str(error.orig).split())
            if manifest.store is None and shutil.disk_usage(folder.path).free < _FULL_DISK_BYTES:
                # SQLite writes beside the store even to read it, and then says only "disk I/O error".
                cause += "; the disk is full, so free some space or copy the folder to another"
            raise InputError(f"cannot open the store at {manifest.store or folder.database}: {cause}") from None
        raise
