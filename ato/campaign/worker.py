"""The worker's process: runs the attempts that it is sent, one at a time, until its coordinator is gone."""

import gc
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue

from ato.campaign.local import GRACE
from ato.campaign.messages import AttemptRequest, AttemptUpload, WorkerSetup
from ato.campaign.spool import Spool
from ato.episode.attempt import Task, run_attempt
from ato.episode.session import EpisodeSettings
from ato.plan.schedule import draw, lab_seed
from ato.targets import Lab, Prefetcher, Target
from ato.targets.worlds import Setting, setting_of
from ato_addons import proxy


def _setting(setup: WorkerSetup, order: AttemptRequest) -> Setting:
    plan, pair = setup.plan, order.pair
    return setting_of(plan.variant(pair.unit, pair.arm).listed, plan.target, pair.world, pair.app)


def task_of(setup: WorkerSetup, order: AttemptRequest) -> Task:
    plan, pair, setting = setup.plan, order.pair, _setting(setup, order)
    variant = plan.variant(pair.unit, pair.arm)
    condition = variant.applied(order.start.condition)
    # Every lab has the campaign's seed, with which a dose by chance would select the same matches in every pair.
    seed = draw(plan, "unit", pair.block, pair.unit)
    return Task(
        episode=EpisodeSettings(
            setting.unit, setting.target.profile, condition, plan.prompts, variant.budget, variant.warned, seed
        ),
        agent=plan.agent(pair.agent),
        base=setup.base,
        # The place in the pair tells the two sides apart, and is balanced against the condition.
        draws=draw(plan, "agent", pair.id, pair.order.index(order.start.condition)),
        fingerprint=order.fingerprint,
        allowance=order.allowance,
        tester=setting.tester,
        baseline=setup.baselines.get(pair.agent),
    )


def _lab_starter(setup: WorkerSetup, labs: Prefetcher) -> Callable[[Target], Lab]:
    seed = lab_seed(setup.plan)
    prepare = cache(setup.plan.target.prepare)

    def start(target: Target) -> Lab:
        # Inside the attempt, so that the coordinator learns why another machine cannot run the target.
        if setup.prepare:
            prepare()
        return labs.start(seed, then=seed, world=target)

    return start


class WorkerProcess:
    def __init__(self, link: "Connection[AttemptUpload, WorkerSetup | AttemptRequest | None]", spool: Path) -> None:
        self._link = link
        self._spool = spool
        self._inbox: SimpleQueue[WorkerSetup | AttemptRequest | None] = SimpleQueue()
        self._interrupted = False

    def run(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._interrupt)
        threading.Thread(target=self._listen, daemon=True).start()
        setup = self._inbox.get()
        if not isinstance(setup, WorkerSetup):
            return
        with Prefetcher(setup.plan.target) as labs:
            start_lab = _lab_starter(setup, labs)
            while isinstance(order := self._inbox.get(), AttemptRequest):
                spool, task = Spool(self._spool, order.start), task_of(setup, order)
                start = partial(start_lab, _setting(setup, order).target)
                attempt, texts = run_attempt(order.start, task, start, spool.log, lambda: self._interrupted)
                saved = spool.save(attempt, texts)
                self._interrupted = False
                for upload in spool.deliver(attempt, texts, only_copy=attempt.settles and not saved):
                    self._link.send(upload)

    def _interrupt(self, *_: object) -> None:
        self._interrupted = True

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                if (message := self._link.recv()) is None:
                    self._interrupt()
                else:
                    self._inbox.put(message)
        self._interrupt()
        self._inbox.put(None)
        # An orphan has nobody to kill it if it hangs.
        time.sleep(GRACE)
        os._exit(1)


if __name__ == "__main__":
    link, proxies, spool = sys.argv[1:]
    proxy.adopt_server(socket.socket(fileno=int(proxies)))
    # Spares every collection, and the one at exit, a walk through all that was imported.
    gc.freeze()
    with suppress(ConnectionError):
        WorkerProcess(Connection(int(link)), Path(spool)).run()
