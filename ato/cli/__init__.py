"""The `ato` command."""

from ato.cli.app import main

__all__ = ["main"]
