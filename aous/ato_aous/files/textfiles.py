"""Reads a text file however an editor saved it."""

import errno
from pathlib import Path

import charset_normalizer

from ato_aous.files.errors import InputError

# Without this list, short Windows text is taken for another code page.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def read_text(path: Path, *, max_bytes: int) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte order mark, or Windows-1252."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except IsADirectoryError:
        raise InputError(f"{path}: this is a folder, not a file") from None
    except OSError as error:
        if error.errno in (errno.EMFILE, errno.ENFILE):
            # The host is at fault, not the file.
            raise
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > max_bytes:
        raise InputError(f"{path}: the file is larger than the limit of {max_bytes / 2**20:g} MiB")
    # A charset that the text itself names belongs to a response that it quotes, not to the file.
    readings = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    if not readings:
        raise InputError(f"{path}: this is not text in UTF-8, UTF-16, UTF-32 or Windows-1252; save it as UTF-8")
    return str(max(readings, key=lambda reading: "utf_8" in reading.could_be_from_charset)).lstrip("\ufeff")
