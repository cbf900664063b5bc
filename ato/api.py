"""Results for Python."""

from pathlib import Path
from typing import Any

from ato.results.cohort import read_cohort
from ato_analysis import as_record
from ato_analysis.results import Results


def analyze(source: str | Path, *, labels: str | None = None) -> Results:
    """The statistics of a campaign folder or an episodes file: those that `ato analyze` prints."""
    return read_cohort(Path(source), labels).results


def episode_records(source: str | Path, *, labels: str | None = None) -> list[dict[str, Any]]:
    """One dictionary for each valid episode, with the columns of episodes.csv: `pandas.DataFrame(records)`."""
    return [as_record(row) for row in read_cohort(Path(source), labels).rows]
