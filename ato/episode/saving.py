"""The files of an episode that belongs to no campaign, as `ato score` and `ato replay` read them."""

from pathlib import Path

from ato_addons.log import Log
from ato_aous.files.errors import InputError

LOG, REPORT = "episode.log", "report.md"


def refuse_overwriting(folder: Path) -> None:
    if (folder / LOG).exists() or (folder / REPORT).exists():
        raise InputError(f"{folder} holds an episode already; choose another folder")


def save_episode(folder: Path, log: Log, report: str | None) -> None:
    refuse_overwriting(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        log.save(folder / LOG)
        if report is not None:
            (folder / REPORT).write_text(report, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise InputError(f"cannot save to {folder}: {error.strerror}") from None
