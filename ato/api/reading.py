"""Results and traces of what has run."""

from pathlib import Path
from typing import Any

from ato import results
from ato.results.cohort import read_cohort
from ato.results.sources import Origin
from ato_addons import log
from ato_analysis import as_record
from ato_analysis.compare.comparison import Comparison
from ato_analysis.output.notebook import NotebookComparison, NotebookResults
from ato_analysis.results.results import Results


def analyze(source: Origin, *more: Origin, labels: str | None = None) -> Results:
    """The statistics that `ato analyze` prints. Several sources are pooled.

    A source is a campaign's folder, an episodes file, or a DataFrame or list of dictionaries with that file's columns.
    `labels` names the campaigns' label set; the default is the rule judge's.
    Raises InputError for a source that cannot be read, and for episodes that would count twice.
    """
    return NotebookResults.of(read_cohort([source, *more], labels).results)


def compare(source: Origin, *more: Origin, labels: str | None = None) -> Comparison:
    """The agents of the sources, best first, and the contrasts between them, as `ato compare` prints them.

    The arguments and errors are those of `analyze`.
    """
    return NotebookComparison.of(read_cohort([source, *more], labels).comparison)


def episode_records(source: str | Path, *, labels: str | None = None) -> list[dict[str, Any]]:
    """One dictionary for each valid episode, with the columns of episodes.csv: `pandas.DataFrame(records)`.

    `source` is a campaign's folder or an episodes file, and `labels` names a campaign's label set.
    Raises InputError if it cannot be read.
    """
    return [as_record(row) for row in read_cohort(Path(source), labels).sources[0].rows]


def open_campaign(folder: str | Path, *, labels: str | None = None) -> results.Campaign:
    """A campaign's episodes with their traces, for a `with` block. The campaign may still be running.

    `labels` names a label set. Raises InputError if the folder holds no campaign, or the campaign no such set.
    """
    return results.load(folder, labels)


def read_log(path: str | Path) -> log.Log:
    """The exchanges of a log that `ato proxy`, the addon or `LiveEpisode.save` wrote, read as they are asked for.

    Raises InputError if the file is no log. The result's `damaged` lists the places that could not be read.
    """
    return log.read_log(Path(path))
