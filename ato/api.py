"""Results for Python."""

from pathlib import Path
from typing import Any

from ato import results
from ato.results.cohort import read_cohort
from ato_addons import log
from ato_analysis import as_record
from ato_analysis.results import Results


def analyze(source: str | Path, *, labels: str | None = None) -> Results:
    """The statistics of a campaign folder or an episodes file: those that `ato analyze` prints."""
    return read_cohort(Path(source), labels).results


def episode_records(source: str | Path, *, labels: str | None = None) -> list[dict[str, Any]]:
    """One dictionary for each valid episode, with the columns of episodes.csv: `pandas.DataFrame(records)`."""
    return [as_record(row) for row in read_cohort(Path(source), labels).rows]


def open_campaign(folder: str | Path, *, labels: str | None = None) -> results.Campaign:
    """A campaign's episodes with their traces, for a `with` block. The campaign may still be running."""
    return results.load(folder, labels)


def read_log(path: str | Path) -> log.Log:
    """The exchanges of a log that `ato proxy` or the addon wrote, read as they are asked for."""
    return log.read_log(Path(path))
