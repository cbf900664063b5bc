"""Writes episodes.csv."""

import csv
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from ato_analysis.episodes.columns import FINDING_PREFIX, FIRST, LAST, SCORE_PREFIX, Value, as_record
from ato_analysis.episodes.escaping import for_spreadsheet
from ato_analysis.episodes.rows import EpisodeRow


def write_episodes(rows: Iterable[EpisodeRow] | Callable[[], Iterable[EpisodeRow]], path: Path) -> None:
    """Replaces the file in one step, so that a reader never sees half of it.

    The rows are gone through twice, first for the columns. Pass a function that yields them to keep none in memory.
    """
    each = rows if callable(rows) else list(rows).__iter__
    named: set[str] = set()
    for row in each():
        named.update(FINDING_PREFIX + name for name in row.findings)
        named.update(SCORE_PREFIX + name for name in row.scores)
    header = [*FIRST, *sorted(named), *LAST]

    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(header)
            for record in map(as_record, each()):
                writer.writerow([_spell(record.get(name)) for name in header])
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _spell(value: Value) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    return for_spreadsheet(value) if isinstance(value, str) else repr(value)
