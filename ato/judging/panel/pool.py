"""Runs jobs that ask questions, several at a time."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice, takewhile
from typing import TypeVar

from ato.judging.panel.client import JudgeClient, Postponed

Job = TypeVar("Job")
Result = TypeVar("Result")

_FAULTS_IN_A_ROW = 5


def each(work: Callable[[Job], Result], jobs: Iterable[Job], client: JudgeClient, workers: int) -> Iterator[Result]:
    """The results as they come. A postponed job gives none, and `client.halted` then says why."""
    waiting = takewhile(lambda _: not client.halted, jobs)
    running: set[Future[Result]] = set()
    faults, last_fault = 0, None
    with ThreadPoolExecutor(workers) as pool:
        try:
            while running := running | {pool.submit(work, job) for job in islice(waiting, workers - len(running))}:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                for future in done:
                    try:
                        yield future.result()
                        faults = 0
                    except Postponed as error:
                        faults, last_fault = faults + 1, str(error)
                        if faults >= _FAULTS_IN_A_ROW:
                            client.halt(last_fault)
        except BaseException:
            client.interrupt()
            raise
    if last_fault:
        client.halt(last_fault)
