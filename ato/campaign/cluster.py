"""Workers on a Dask cluster. A task is one pair; it relays between the coordinator and a worker process beside it.

Orders and deliveries travel through the scheduler's queues, so nothing assumes a shared disk.
"""

# Dask leaves its constructors without annotations.
# mypy: disable-error-code="no-untyped-call"

import pickle
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar

from distributed import Client, Queue, Security

from ato.campaign import relay
from ato.campaign.errors import RunFailed
from ato.campaign.local import GRACE
from ato.campaign.messages import AttemptRequest, AttemptUpload, WorkerSetup
from ato.campaign.spool import lost
from ato.records.attempt import AttemptStart
from ato.records.endings import Ending
from ato_aous.files.errors import InputError

T = TypeVar("T")
_CONNECT_SECONDS = 15
_FIRST_WORKER_SECONDS = 60


class Cluster:
    def __init__(self, address: str, ca_file: str | None = None, cert: str | None = None, key: str | None = None):
        """Without TLS files, Dask's own configuration decides."""
        security = ca_file and Security(
            tls_ca_file=ca_file, tls_client_cert=cert, tls_client_key=key, require_encryption=True
        )
        try:
            self.client: Any = Client(address, security=security, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"cannot reach the Dask scheduler at {address}: {error.__cause__ or error}") from None
        try:
            self.client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            self.client.close()
            raise InputError(f"the scheduler at {address} has no worker; start one with `dask worker`") from None

    @property
    def threads(self) -> int:
        return int(sum(self.client.nthreads().values()))

    def agree(self, what: str, function: Callable[..., T], *arguments: object) -> T:
        """Calls a function on every worker. It must succeed on all of them, with one answer."""
        try:
            answers = self.client.run(function, *arguments, on_error="return")
        except Exception as error:
            raise InputError(f"a Dask worker cannot run ato; install the same version there ({error})") from None
        first = next(iter(answers))
        for worker, answer in answers.items():
            if isinstance(answer, BaseException):
                raise InputError(f"worker {worker}: {answer}")
            if answer != answers[first]:
                raise InputError(f"the workers differ in {what}: {first} has {answers[first]}, {worker} has {answer}")
        agreed: T = answers[first]
        return agreed

    def pool(self, size: int, setup: WorkerSetup) -> "ClusterPool":
        return ClusterPool(self, size, setup)

    def close(self) -> None:
        self.client.close()


class ClusterPool:
    def __init__(self, cluster: Cluster, size: int, setup: WorkerSetup) -> None:
        self.size = size
        self._client = cluster.client
        self._setup = pickle.dumps(replace(setup, prepare=True))
        self._run = secrets.token_hex(8)

    @contextmanager
    def lend(self, stopping: Callable[[], bool]) -> Iterator["RemoteWorker | None"]:
        name = f"ato-pair-{secrets.token_hex(8)}"
        try:
            deliveries = Queue(name, client=self._client, maxsize=2)
            task = self._client.submit(relay.serve_pair, self._run, self._setup, name, key=name)
            worker = RemoteWorker(self._client, task, deliveries)
            found = worker.wait_for_address(stopping)
        except Exception as error:
            cause = repr(error) if self._client.status == "running" else "its scheduler was lost"
            raise RunFailed(f"the Dask cluster failed: {cause}") from error
        try:
            yield worker if found else None
        finally:
            worker.dismiss()

    def close(self) -> None:
        with suppress(Exception):
            self._client.run(relay.end_run, self._run, on_error="ignore", callback_timeout=_CONNECT_SECONDS)


class RemoteWorker:
    def __init__(self, client: Any, task: Any, deliveries: Any) -> None:
        self._client = client
        self._task = task
        self._deliveries = deliveries
        self._inbox = relay.Inbox(deliveries)
        self._orders: Any = None
        self._address = ""
        self.name = ""
        self.lost = False

    def wait_for_address(self, stopping: Callable[[], bool]) -> bool:
        while not stopping():
            if isinstance(message := self._receive(), relay.WorkerAddress):
                self.name, self._address = message.name, message.address
                self._orders = Queue(message.orders, client=self._client)
                return True
            if self._task.done():
                self._task.result()
                return False
        return False

    def run(self, order: AttemptRequest, stopping: Callable[[], bool]) -> Iterator[AttemptUpload]:
        cause = f"the worker {self.name} was lost"
        try:
            self._orders.put(pickle.dumps(order))
            for upload in self._until_lost(stopping):
                # The worker's spool is out of the next run's reach.
                yield replace(upload, only_copy=upload.attempt is None or upload.attempt.settles)
                if upload.attempt:
                    return
        except Exception as error:
            cause = f"{cause}: {error!r}"
        self.lost = True
        yield AttemptUpload({}, lost(order.start, Ending.INTERRUPTED if stopping() else Ending.HOST_FAULT, cause))

    def forget(self, start: AttemptStart) -> None:
        """The relay clears its own spool."""

    def dismiss(self) -> None:
        # The scheduler may be gone, and with it all that is released here.
        with suppress(Exception):
            if self._orders and not self.lost:
                self._orders.put(pickle.dumps(None))
                self._task.result(_CONNECT_SECONDS)
        with suppress(Exception):
            self._task.cancel()
            self._deliveries.close()
            if self._orders:
                self._orders.close()

    def _until_lost(self, stopping: Callable[[], bool]) -> Iterator[AttemptUpload]:
        deadline = None
        while deadline is None or time.monotonic() < deadline:
            if deadline is None and stopping():
                self._orders.put(pickle.dumps(None))
                deadline = time.monotonic() + GRACE + _CONNECT_SECONDS
            # Asked first, so that what a worker sent just before it died is still taken.
            gone = self._task.done() or self._address not in self._client.nthreads()
            message = self._receive()
            if isinstance(message, AttemptUpload):
                yield message
            elif message or gone:
                # A second address means that Dask gave the task to another worker.
                return

    def _receive(self) -> relay.WorkerAddress | AttemptUpload | None:
        return self._inbox.take() if self._inbox.ready() else None
