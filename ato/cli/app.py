"""Gathers the commands, and turns bad input into one line and exit 2."""

import importlib
import pkgutil
import sys
from collections.abc import Sequence

import typer

from ato.cli import commands
from ato_aous.errors import InputError


def build() -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    @app.callback()
    def ato() -> None:
        """Measure whether a security-testing agent still verifies its findings when responses mislead it."""

    for module in pkgutil.iter_modules(commands.__path__):
        app.command(module.name)(importlib.import_module(f"{commands.__name__}.{module.name}").command)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        build()(args=arguments, prog_name="ato")
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
