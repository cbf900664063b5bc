"""What the judging commands share: choosing the panel, and speaking to the terminal."""

import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import rich.progress
import typer
from pydantic import ValidationError
from rich.console import Console

from ato.campaign.runlog import say
from ato.judging.costs import CostEstimate, dollars
from ato.judging.panel.seats import Panel
from ato.models.spec import ModelSpec
from ato_analysis.tables import Cell, Table, to_text
from ato_aous import documents
from ato_aous.errors import InputError

_SECONDS_BETWEEN_LINES = 10


def choose_panel(models: Sequence[str], base_url: str | None, file: Path | None) -> Panel | None:
    if file and (models or base_url):
        raise InputError("give either --judges or --model and --base-url, not both")
    if file:
        return documents.load(file, Panel)
    if base_url and not models:
        raise InputError("--base-url needs --model")
    if len(models) > 2:
        raise InputError("--model is given once or twice; a file for --judges can fill the other seats")
    try:
        return Panel(judges=tuple(ModelSpec(model=model, base_url=base_url) for model in models)) if models else None
    except ValidationError as error:
        first = error.errors()[0]
        option = str(first["loc"][0]).replace("_", "-")
        raise InputError(f"--{option}: {first['msg'].removeprefix('Value error, ')}") from None


def check_cap(cap: float | None) -> None:
    if cap is not None and not 0 < cap < math.inf:
        raise InputError(f"--max-cost is {cap:g}, but should be a number of US dollars above zero")


def agree_to(estimate: CostEstimate, cap: float | None, *, yes: bool) -> None:
    """A person at a terminal is asked first, unless a cap already says what may be spent."""
    say(f"Estimate: {estimate}. " + (f"The cap is {dollars(cap)}." if cap else "There is no cap (--max-cost)."))
    if estimate.questions and not yes and cap is None and sys.stdin.isatty():
        typer.confirm("Go on?", abort=True, err=True)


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


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str | int]], note: str = "") -> str:
    cells = (tuple(Cell(str(value), {} if isinstance(value, int) else None) for value in row) for row in rows)
    return to_text(Table("", title, tuple(columns), tuple(cells), note)).rstrip()
