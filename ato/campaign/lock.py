"""One run at a time per campaign. The locks belong to processes, so no kill leaves a stale one."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from ato.campaign.local import GRACE
from ato.store import Store
from ato.store.folder import Folder
from ato_aous.files.errors import InputError


@contextmanager
def exclusive(folder: Folder) -> Iterator[int]:
    """Yields the spool's lock, which the workers hold too."""
    try:
        folder.spool.mkdir(parents=True, exist_ok=True, mode=0o700)
        folder.lock.touch()
    except OSError as error:
        raise InputError(f"cannot write to {folder.path}: {error.strerror}") from None
    # The first wait outlasts the glance of `is_running`. The second outlasts the workers of a killed run, which may
    # still be putting a finished episode into the spool.
    with _flock(folder.lock, 0.5, folder), _flock(folder.spool, GRACE + 10, folder) as spool:
        yield spool


@contextmanager
def exclusive_store(store: Store) -> Iterator[None]:
    """A copy of the folder, perhaps on another machine, names the same PostgreSQL schema."""
    if store.engine.name == "sqlite":
        yield
        return
    with store.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        if not connection.scalar(text("SELECT pg_try_advisory_lock(hashtext(current_schema()))")):
            raise InputError(f"another run is using the store of {store.folder.path}; wait for it, or stop it")
        try:
            yield
        finally:
            with suppress(DBAPIError):
                connection.execute(text("SELECT pg_advisory_unlock_all()"))


def is_running(folder: Folder) -> bool:
    try:
        with folder.lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        return False
    return False


@contextmanager
def _flock(path: Path, patience: float, folder: Folder) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        deadline = time.monotonic() + patience
        while not _try_lock(descriptor):
            if time.monotonic() > deadline:
                raise InputError(f"another run is using {folder.path}; wait for it, stop it, or choose another --out")
            time.sleep(0.05)
        yield descriptor
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
