"""Writes an export whole or not at all."""

import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from ato.export.formats import FORMATS
from ato.plugins import load_plugin
from ato.results import load
from ato_aous.files.errors import InputError
from ato_aous.files.schema import suggest


class Exported(NamedTuple):
    out: Path
    written: int
    episodes: int
    """The campaign's valid episodes. Fewer are written where the leak scan blocks a packet."""


def export_campaign(source: str | Path, *, format: str, out: str | Path, labels: str | None = None) -> Exported:
    """Writes the campaign in the folder `source` to `out`, which is a new or empty folder.

    `format` is one that `ato export --help` lists, or `package.module:function`. Such a function is given the campaign,
    as from `open_campaign`, and an empty folder. `labels` names the label set.
    Returns `out`, and how many episodes were `written` of the campaign's valid `episodes`.
    Raises InputError, and writes nothing, if the campaign is damaged, `out` holds files, or a secret could get out.
    """
    out = Path(out)
    if ":" not in format and format.lower() not in FORMATS:
        raise InputError(f'unknown format "{format}"{suggest(format, FORMATS)}')
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out} is already there, and an export overwrites nothing; name a new or empty folder")
    write = load_plugin(FORMATS.get(format.lower(), format), "export format")
    with load(source, labels) as campaign:
        if campaign.damaged:
            raise InputError(f"{source}: {campaign.damaged[0]}; `ato verify` lists all the damage")
        try:
            out.absolute().parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".export-", dir=out.absolute().parent) as scratch:
                (partial := Path(scratch, "export")).mkdir()
                count: int | None = write(campaign, partial)
                out.mkdir(exist_ok=True)
                for entry in partial.iterdir():
                    shutil.move(entry, out)
        except OSError as error:
            raise InputError(f"{out}: cannot be written: {error.strerror}") from None
        return Exported(out, len(campaign.rows) if count is None else count, len(campaign.rows))
