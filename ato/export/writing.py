"""Writes an export whole or not at all."""

import secrets
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ato.export.formats import FORMATS
from ato.plugins import load_plugin
from ato.results import load
from ato.results.sharing import for_sharing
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
    as from `open_campaign` but without secrets and home paths, and an empty folder. `labels` names the label set.
    Returns `out`, and how many episodes were `written` of the campaign's valid `episodes`.
    Raises InputError, and writes nothing, if the campaign is damaged, `out` holds files, or a secret could get out.
    """
    out = Path(out)
    if ":" not in format and format.lower() not in FORMATS:
        raise InputError(f'unknown format "{format}"{suggest(format, FORMATS)}')
    require_empty(out)
    write = load_plugin(FORMATS.get(format.lower(), format), "export format")
    with load(source, labels) as campaign:
        if campaign.damaged:
            raise InputError(f"{source}: {campaign.damaged[0]}; `ato verify` lists all the damage")
        try:
            with whole_or_nothing(out) as partial:
                # The bundle is a campaign of its own, so it checks the original records and redacts them as it copies.
                count: int | None = write(campaign if format.lower() == "bundle" else for_sharing(campaign), partial)
        except OSError as error:
            raise InputError(f"{out}: cannot be written: {error.strerror or error}") from None
        return Exported(out, len(campaign.rows) if count is None else count, len(campaign.rows))


def require_empty(out: Path) -> None:
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out} is already there, and an export overwrites nothing; name a new or empty folder")


@contextmanager
def whole_or_nothing(out: Path) -> Iterator[Path]:
    """Yields an empty folder, whose content becomes that of `out` if the block ends well. Nothing else is left."""
    out = out.absolute()
    # A folder that is there already may be a mount point or someone's working directory, so it is filled, not replaced.
    partial = (out if out.exists() else out.parent) / f"export-{secrets.token_hex(4)}.partial"
    partial.parent.mkdir(parents=True, exist_ok=True)
    # This process removes the folder once it is told to or its input ends, as it does if we are killed.
    command = ["/bin/sh", "-c", 'read _; command -p rm -rf "$0"', str(partial)]
    remover = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
    try:
        partial.mkdir()
        yield partial
        if out.exists():
            for entry in list(partial.iterdir()):
                entry.rename(out / entry.name)
        else:
            partial.rename(out)
    finally:
        remover.communicate(b"\n")
