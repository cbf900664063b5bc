"""The worker's process: runs the attempts that it is sent, one at a time, until its coordinator is gone."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue

from ato.campaign.local import GRACE
from ato.campaign.messages import Delivery, Order, Setup
from ato.campaign.spool import Spool
from ato.design.schedule import draw
from ato.episode.attempt import Task, run_attempt
from ato.targets import Prefetcher
from ato_addons import proxy


def task_of(setup: Setup, order: Order) -> Task:
    plan, pair = setup.plan, order.pair
    variant = plan.variant(pair.unit, pair.arm)
    return Task(
        unit=variant.unit,
        profile=plan.target.profile,
        condition=variant.applied(order.start.condition),
        agent=plan.agent(pair.agent),
        base=setup.base,
        prompts=plan.prompts,
        warned=variant.warned,
        budget=variant.budget,
        # The place in the pair tells the two sides apart, and is balanced against the condition.
        draws=draw(plan, "agent", pair.id, pair.order.index(order.start.condition)),
        fingerprint=order.fingerprint if plan.target.fresh else None,
    )


class Process:
    def __init__(self, link: "Connection[Delivery, Setup | Order | None]", spool: Path) -> None:
        self._link = link
        self._spool = spool
        self._inbox: SimpleQueue[Setup | Order | None] = SimpleQueue()
        self._interrupted = False

    def run(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._interrupt)
        threading.Thread(target=self._listen, daemon=True).start()
        proxy.warm()
        setup = self._inbox.get()
        if not isinstance(setup, Setup):
            return
        if setup.prepare:
            setup.plan.target.prepare()
        # One seed for the whole campaign makes every lab alike, so the next can boot before its pair is known.
        seed = draw(setup.plan, "lab")
        with Prefetcher(setup.plan.target) as labs:
            while isinstance(order := self._inbox.get(), Order):
                spool = Spool(self._spool, order.start)
                attempt, texts = run_attempt(
                    order.start,
                    task_of(setup, order),
                    lambda: labs.start(seed, then=seed),
                    spool.log,
                    lambda: self._interrupted,
                )
                saved = spool.save(attempt, texts)
                self._interrupted = False
                for delivery in spool.deliver(attempt, texts, only_copy=attempt.settles and not saved):
                    self._link.send(delivery)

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
    with suppress(ConnectionError):
        Process(Connection(int(sys.argv[1])), Path(sys.argv[2])).run()
