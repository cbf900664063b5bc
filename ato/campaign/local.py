"""Workers on this machine, each a process of its own."""

import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue

from ato.campaign.messages import AttemptRequest, AttemptUpload, WorkerSetup
from ato.campaign.spool import Spool
from ato.records.attempt import AttemptStart
from ato.records.endings import Ending
from ato_addons import proxy

GRACE = 120.0
"""Seconds that a worker has to wind up once it is told to stop. It may be labelling a long episode that has ended."""


class Worker:
    """The coordinator's end of one worker process, which is started again if it dies."""

    lost = False
    _briefed: bool

    def __init__(self, setup: WorkerSetup, spool: Path, locks: Sequence[int] = ()) -> None:
        self._setup = setup
        self._spool = spool.absolute()
        self._locks = locks
        self._start()

    @property
    def name(self) -> str:
        self._revive()
        return f"{socket.gethostname()}:{self._process.pid}"

    def run(self, order: AttemptRequest, stopping: Callable[[], bool]) -> Iterator[AttemptUpload]:
        self._revive()
        try:
            if not self._briefed:
                self._connection.send(self._setup)
                self._briefed = True
            self._connection.send(order)
            yield from self._receive(stopping)
            return
        except GeneratorExit:
            # The rest of this attempt must not pass for the answer to the next order.
            self.close()
            raise
        except (EOFError, OSError):
            self.close()
        ending = Ending.INTERRUPTED if stopping() else Ending.HOST_FAULT
        yield from Spool(self._spool, order.start).salvage(ending, f"the worker ended ({self._process.returncode})")

    def forget(self, start: AttemptStart) -> None:
        Spool(self._spool, start).remove()

    def close(self) -> None:
        self._connection.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE)
        self._process.kill()
        self._process.wait()

    def _receive(self, stopping: Callable[[], bool]) -> Iterator[AttemptUpload]:
        deadline = None
        while True:
            if deadline is None and stopping():
                self._connection.send(None)
                deadline = time.monotonic() + GRACE
            if self._connection.poll(0.1):
                upload: AttemptUpload = self._connection.recv()
                yield upload
                if upload.attempt:
                    return
            elif deadline and time.monotonic() > deadline:
                self._process.kill()

    def _revive(self) -> None:
        if self._process.poll() is not None:
            self._connection.close()
            self._start()

    def _start(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs, proxy.share_server() as proxies:
            sockets = [theirs.fileno(), proxies.fileno()]
            self._process = subprocess.Popen(
                # -P keeps the user's folder, and whatever modules lie in it, off the path.
                [sys.executable, "-P", "-m", "ato.campaign.worker", *map(str, sockets), str(self._spool)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[*sockets, *self._locks],
                # A terminal's Ctrl-C must not reach the agent first, where it would read as the agent's own crash.
                start_new_session=True,
            )
        self._connection: Connection[object, AttemptUpload] = Connection(ours.detach())
        self._briefed = False


class LocalPool:
    def __init__(self, size: int, setup: WorkerSetup, spool: Path, locks: Sequence[int]) -> None:
        self.size = size
        self._workers = [Worker(setup, spool, locks) for _ in range(size)]
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)

    @contextmanager
    def lend(self, stopping: Callable[[], bool]) -> Iterator[Worker]:
        worker = self._idle.get()
        try:
            yield worker
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
