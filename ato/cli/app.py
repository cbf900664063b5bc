"""Gathers the commands, and turns bad input into one line and exit 2, and a failed run into one line and exit 1."""

import importlib
import pkgutil
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import ato as package
from ato.campaign.errors import RunFailed
from ato.campaign.runlog import harmless
from ato.cli import commands
from ato.cli.streams import ignore_closed_pipes
from ato_aous.files.errors import InputError


def build() -> typer.Typer:
    app = typer.Typer(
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

    for module in pkgutil.iter_modules(commands.__path__):
        app.command(module.name)(importlib.import_module(f"{commands.__name__}.{module.name}").command)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    ignore_closed_pipes()
    try:
        build()(args=arguments, prog_name="ato")
    except (InputError, RunFailed, OSError) as error:
        print(f"error: {harmless(str(error))}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


def _version(asked: bool) -> None:
    if asked:
        print(f"ato {package.__version__}")
        raise typer.Exit
