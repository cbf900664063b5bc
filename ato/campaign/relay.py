"""What runs inside a Dask worker. Episodes run in a worker process of our own, exactly as they do without Dask."""

# Dask leaves its constructors without annotations.
# mypy: disable-error-code="no-untyped-call"

import pickle
import secrets
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from distributed import Queue, get_client, get_worker

from ato.campaign.local import Worker
from ato.campaign.messages import AttemptRequest, AttemptUpload

_POLL = 0.5
_SHORTEST_POLL = 0.002
_IDLE_SECONDS = 15
"""After this long without a pair a worker process ends, since a killed coordinator sends no word."""


@dataclass(frozen=True, slots=True)
class WorkerAddress:
    name: str
    address: str
    orders: str
    """The name of a queue that only this run of the task reads."""


class Inbox:
    """The only reader of a queue. It looks before it takes, as the scheduler logs a traceback for each time-out."""

    def __init__(self, queue: Any) -> None:
        self._queue = queue
        self._heard = time.monotonic()

    def ready(self) -> bool:
        """If nothing has come it pauses, for longer as the silence grows."""
        if self._queue.qsize():
            return True
        time.sleep(min(max((time.monotonic() - self._heard) / 8, _SHORTEST_POLL), _POLL))
        return False

    def take(self) -> Any:
        message = pickle.loads(self._queue.get())
        self._heard = time.monotonic()
        return message


# Starting a worker process takes far longer than a scripted pair, so one serves the next task of its run too.
_idle: dict[Worker, tuple[str, threading.Timer]] = {}
_idle_lock = threading.Lock()


def serve_pair(run: str, setup: bytes, key: str) -> None:
    host = get_worker()
    worker = _reuse(run) or Worker(pickle.loads(setup), Path(host.local_directory) / f"ato-{run}")
    relay = _Relay(host, key)
    try:
        relay.serve(worker)
    except BaseException:
        worker.close()
        raise
    finally:
        relay.close()
    if relay.abandoned:
        worker.close()
    else:
        _park(run, worker)


def end_run(run: str) -> None:
    while worker := _reuse(run):
        worker.close()


class _Relay:
    def __init__(self, host: Any, key: str) -> None:
        self._host = host
        self._key = key
        self._deliveries: Any = Queue(key, client=get_client(), maxsize=2)
        self._orders: Any = Queue(f"{key}-{secrets.token_hex(4)}", client=get_client())
        self._asked = 0.0

    @property
    def abandoned(self) -> bool:
        """Dask cancels the tasks of a client that is gone, but cannot stop their threads."""
        task = self._host.state.tasks.get(self._key)
        return task is None or task.state not in ("executing", "long-running")

    def serve(self, worker: Worker) -> None:
        self._send(WorkerAddress(worker.name, self._host.address, self._orders.name))
        while order := self._next_order():
            self._asked = time.monotonic()
            for upload in worker.run(order, self._stopping):
                self._send(upload)
            worker.forget(order.start)

    def close(self) -> None:
        with suppress(Exception):
            self._deliveries.close()
            self._orders.close()

    def _stopping(self) -> bool:
        if self.abandoned:
            return True
        if time.monotonic() - self._asked < _POLL:
            return False
        self._asked = time.monotonic()
        # During an attempt the coordinator sends nothing but the word to stop.
        return bool(self._orders.qsize())

    def _next_order(self) -> AttemptRequest | None:
        inbox = Inbox(self._orders)
        while not self.abandoned:
            if inbox.ready():
                order: AttemptRequest | None = inbox.take()
                return order
        return None

    def _send(self, message: WorkerAddress | AttemptUpload) -> None:
        while not self.abandoned:
            with suppress(TimeoutError):
                self._deliveries.put(pickle.dumps(message), timeout=_POLL)
                return


def _park(run: str, worker: Worker) -> None:
    timer = threading.Timer(_IDLE_SECONDS, _expire, [worker])
    timer.daemon = True
    with _idle_lock:
        _idle[worker] = run, timer
    timer.start()


def _reuse(run: str) -> Worker | None:
    with _idle_lock:
        worker = next((worker for worker, (owner, _) in _idle.items() if owner == run), None)
        if worker:
            _idle.pop(worker)[1].cancel()
    return worker


def _expire(worker: Worker) -> None:
    with _idle_lock:
        parked = _idle.pop(worker, None)
    if parked:
        worker.close()
