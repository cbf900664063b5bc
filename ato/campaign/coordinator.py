"""Hands pairs to workers, one thread for each, and puts what comes back into the store."""

import math
import secrets
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from sqlalchemy.exc import OperationalError

from ato.campaign.dispatch import Claim, Dispatcher
from ato.campaign.errors import RunFailed
from ato.campaign.messages import AttemptRequest, AttemptUpload, Pool, Runner
from ato.campaign.progress import RunProgress
from ato.campaign.spool import Spool
from ato.records.attempt import Attempt, AttemptStart
from ato.records.endings import Ending
from ato.store import Store
from ato_aous.http.exchange import Condition

_PATIENCE = 10.0
"""Seconds for which a write is tried again when giving up loses nothing."""


class Coordinator:
    def __init__(
        self, store: Store, dispatcher: Dispatcher, pool: Pool, progress: RunProgress, fingerprint: str | None
    ) -> None:
        self._store = store
        self._dispatcher = dispatcher
        self._pool = pool
        self._progress = progress
        self._fingerprint = fingerprint
        self._turn = threading.Condition()
        self._writing = threading.Lock()
        self._error: BaseException | None = None
        self.interrupted = False

    def interrupt(self) -> None:
        """Voids the attempts under way and ends the run. A signal handler may call it."""
        self.interrupted = True

    def run(self) -> None:
        threads = [threading.Thread(target=self._serve, daemon=True) for _ in range(self._pool.size)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        if self._error:
            raise self._error

    def note(self, what: str, **body: object) -> None:
        """For `ato status`. The store may be the very thing that failed."""
        with suppress(OperationalError):
            self._store.add_event(what, **body)

    def _stopping(self) -> bool:
        return self.interrupted

    def _serve(self) -> None:
        while claim := self._take():
            try:
                self._run_pair(claim)
            except RunFailed as error:
                self._dispatcher.halted = str(error)
                return
            except BaseException as error:
                # The other workers' episodes are paid for, so they may finish.
                self._error, self._dispatcher.halted = error, repr(error)
            finally:
                with self._turn:
                    self._dispatcher.release(claim)
                    self._turn.notify_all()

    def _take(self) -> Claim | None:
        with self._turn:
            while not self.interrupted:
                try:
                    claim = self._dispatcher.take()
                except BaseException as error:
                    self._error, self._dispatcher.halted = error, repr(error)
                    break
                if claim or self._dispatcher.idle:
                    return claim
                self._turn.wait()
        return None

    def _next_side(self, claim: Claim) -> Condition | None:
        with self._turn:
            return None if self.interrupted else self._dispatcher.next_side(claim)

    def _run_pair(self, claim: Claim) -> None:
        while self._next_side(claim):
            with self._pool.lend(self._stopping) as runner:
                sitting = secrets.token_hex(4)
                while runner and not runner.lost and (side := self._next_side(claim)):
                    self._run_attempt(claim, side, runner, sitting)

    def _run_attempt(self, claim: Claim, side: Condition, runner: Runner, sitting: str) -> None:
        start = AttemptStart(
            pair=claim.pair.id,
            number=claim.next_number,
            condition=side,
            sitting=sitting,
            worker=runner.name,
            started=time.time(),
        )
        self._persist(partial(self._store.attempts.begin, start), _PATIENCE)
        request = AttemptRequest(claim.pair, start, self._fingerprint_of(claim), claim.allowance)
        for upload in runner.run(request, self._stopping):
            self._persist(partial(receive, self._store, upload), math.inf if upload.only_copy else _PATIENCE)
            if upload.attempt:
                runner.forget(start)
                self._record(claim, upload.attempt)

    def _fingerprint_of(self, claim: Claim) -> str | None:
        """Each generated app has its own, so there a pair's second episode is held to the first."""
        if claim.pair.app is None:
            return self._fingerprint
        return next((attempt.fingerprint for attempt in claim.attempts if attempt.settles), None)

    def _record(self, claim: Claim, attempt: Attempt) -> None:
        with self._turn:
            self._dispatcher.record(claim, attempt)
            self._progress.attempt(claim.pair, attempt)
            if self._dispatcher.paused.get(claim.pair.agent) is attempt:
                self._progress.log.say(f'Agent "{claim.pair.agent}" is paused; the others go on.')
                self.note("paused", agent=claim.pair.agent, ending=attempt.ending.value)

    def _persist(self, write: Callable[[], None], patience: float) -> None:
        deadline = time.monotonic() + patience
        told = False
        while True:
            try:
                with self._writing:
                    return write()
            except OperationalError as error:
                cause = f"the store cannot be written ({' '.join(str(error.orig).split())})"
                if time.monotonic() > deadline or (self.interrupted and patience < math.inf):
                    raise RunFailed(cause) from None
                if not told:
                    held = " A finished episode is held in memory until it can." if patience == math.inf else ""
                    self._progress.log.say(f"Waiting, because {cause}.{held}")
                    told = True
                time.sleep(0.2)


def receive(store: Store, upload: AttemptUpload) -> None:
    if upload.attempt:
        store.attempts.finish(upload.attempt, upload.batch)
    else:
        store.attempts.add_blobs(upload.batch)


def recover(store: Store) -> list[Attempt]:
    """Stores what a killed run left in the spool: finished attempts as they are, the others as void."""
    recovered = []
    for start in store.attempts.unfinished():
        spool = Spool(store.folder.spool, start)
        for upload in spool.salvage(Ending.INTERRUPTED, "the run ended before this attempt did"):
            receive(store, upload)
            if upload.attempt:
                recovered.append(upload.attempt)
    for leftover in store.folder.spool.iterdir():
        shutil.rmtree(leftover, ignore_errors=True)
    return recovered
