"""How far a long job has come, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console

from ato.campaign.runlog import say

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress(total: int, noun: str) -> Iterator[Callable[[int], None]]:
    """A bar in a terminal, and a line now and then in a log."""
    console = Console(stderr=True)
    columns = (rich.progress.BarColumn(), rich.progress.MofNCompleteColumn(), noun, rich.progress.TimeRemainingColumn())
    bar = rich.progress.Progress(*columns, console=console, transient=True, redirect_stdout=False)
    task, last = bar.add_task(noun, total=total), time.monotonic()

    def advance(count: int) -> None:
        nonlocal last
        bar.advance(task, count)
        if not console.is_interactive and time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            say(f"{bar.tasks[0].completed:.0f}/{total} {noun}")
            last = time.monotonic()

    if console.is_interactive:
        with bar:
            yield advance
    else:
        yield advance
