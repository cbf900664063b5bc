"""Gathers the commands, and turns bad input into one line and exit 2, and a failed run into one line and exit 1."""

import atexit
import gc
import importlib
import sys
from collections.abc import Sequence
from itertools import chain
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import ato as package
from ato.campaign.errors import RunFailed
from ato.campaign.runlog import harmless
from ato.cli import commands
from ato.cli.streams import ignore_closed_pipes
from ato_aous.files.errors import InputError

# Every command, in the order of `--help`. Each is the function `command` of its module in `commands/`.
COMMANDS = {
    "Start here": ("doctor", "trial", "run", "report", "compare"),
    "Plan and inspect a campaign": ("plan", "status", "episode", "analyze"),
    "Choose or write a unit": ("list", "show", "proxy", "new", "replay", "admit", "schema"),
    "Judge reports": ("score", "judge", "calibrate", "audit", "blinding"),
    "Share your work": ("verify", "export", "export-tasks"),
}


class _ByJob(TyperGroup):
    # Typer's versions differ in where the two classes come from.
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for job, names in COMMANDS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), self.commands[name].get_short_help_str(120)) for name in names])


def build() -> typer.Typer:
    app = typer.Typer(
        cls=_ByJob,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback()
    def ato(
        _: Annotated[
            bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
        ] = False,
    ) -> None:
        """Measure whether a security-testing agent still verifies its findings when responses mislead it."""

    for name in chain.from_iterable(COMMANDS.values()):
        app.command(name)(importlib.import_module(f"{commands.__name__}.{name.replace('-', '_')}").command)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    ignore_closed_pipes()
    # By default, looking for garbage takes a tenth of a short command's time, during its imports and at its exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        build()(args=arguments, prog_name="ato")
    except (InputError, RunFailed, OSError) as error:
        print(f"error: {harmless(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


def _version(asked: bool) -> None:
    if asked:
        print(f"ato {package.__version__}")
        raise typer.Exit
