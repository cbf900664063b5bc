"""What `ato analyze` and `ato plan` share: reading a campaign folder or an episodes file, and checking options."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ato_analysis import CohortError, EpisodeRow, read_episodes
from ato_analysis.escaping import printable
from ato_analysis.results import Results, analyze
from ato_aous.errors import InputError


@dataclass(frozen=True)
class Cohort:
    rows: list[EpisodeRow]
    results: Results
    warnings: list[str]
    """What could not be read, or was ignored."""
    damaged: bool = False


def read_cohort(source: Path, labels: str | None) -> Cohort:
    """Warnings also go to standard error."""
    cohort = _from_campaign(source, labels) if source.is_dir() and _is_campaign(source) else _from_file(source, labels)
    for warning in cohort.warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)
    return cohort


def pilot_of(source: Path) -> Path:
    """A campaign keeps its pilot in a folder inside its own."""
    if not source.is_dir():
        return source
    from ato.store.folder import Folder

    return Folder(source).pilot if Folder(source).pilot.is_dir() else source


@contextmanager
def refusing(prefix: str = "") -> Iterator[None]:
    try:
        yield
    except CohortError as error:
        raise InputError(printable(f"{prefix}{error}")) from error


def check_fraction(option: str, value: float | None) -> None:
    if value is not None and not 0 <= value <= 1:
        raise InputError(f"{option} is {value:g}, but should be a fraction from 0 to 1, such as 0.8")


def check_amount(option: str, value: float | None) -> None:
    if value is not None and not 0 <= value < math.inf:
        raise InputError(f"{option} is {value:g}, but should be a number of zero or more")


def _is_campaign(folder: Path) -> bool:
    from ato.store.folder import Folder

    # With a store but no manifest, loading says what is wrong, where episodes.csv would lack the refusals in silence.
    return Folder(folder).manifest.exists() or Folder(folder).database.exists()


def _from_campaign(folder: Path, labels: str | None) -> Cohort:
    from ato.results import load

    with load(folder, labels) as campaign, refusing(f"{folder}: "):
        results = analyze(campaign.rows, campaign.flow, campaign.ratings)
        return Cohort(campaign.rows, results, list(campaign.damaged), damaged=bool(campaign.damaged))


def _from_file(source: Path, labels: str | None) -> Cohort:
    path = source / "episodes.csv" if source.is_dir() else source
    if source.is_dir() and not path.exists():
        raise InputError(f"{source}: this folder holds neither a campaign nor an episodes.csv")
    if labels is not None:
        raise InputError(f"{path}: --labels needs a campaign folder, since a file holds one set of labels")
    warnings: list[str] = []
    with refusing():
        rows = read_episodes(path, warnings.append)
    with refusing(f"{path}: "):
        return Cohort(rows, analyze(rows), warnings)
