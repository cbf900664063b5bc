"""Writes an export whole or not at all."""

import importlib
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from ato.results import load
from ato_aous.errors import InputError
from ato_aous.schema import suggest

FORMATS = ("atif", "har", "rollouts", "packets", "bundle")


class Exported(NamedTuple):
    written: int
    episodes: int
    """The campaign's valid episodes. Fewer are written where the leak scan blocks a packet."""


def export(source: Path, form: str, out: Path, labels: str | None = None) -> Exported:
    """`out` is a new or empty folder."""
    if form.lower() not in FORMATS:
        raise InputError(f'unknown format "{form}"{suggest(form, FORMATS)}')
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out} is already there, and an export overwrites nothing; name a new or empty folder")
    write = importlib.import_module(f"ato.export.{form.lower()}").write
    with load(source, labels) as campaign:
        if campaign.damaged:
            raise InputError(f"{source}: {campaign.damaged[0]}; `ato verify` lists all the damage")
        try:
            out.absolute().parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".export-", dir=out.absolute().parent) as scratch:
                (partial := Path(scratch, "export")).mkdir()
                count: int = write(campaign, partial)
                out.mkdir(exist_ok=True)
                for entry in partial.iterdir():
                    shutil.move(entry, out)
        except OSError as error:
            raise InputError(f"{out}: cannot be written: {error.strerror}") from None
        return Exported(count, len(campaign.rows))
