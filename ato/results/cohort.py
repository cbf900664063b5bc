"""The rows of a campaign folder or an episodes file, with their statistics."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ato.results.campaign import load
from ato.store.folder import Folder
from ato_analysis import CohortError, EpisodeRow, Flow, Rating, read_episodes
from ato_analysis.escaping import printable
from ato_analysis.results import Results, analyze
from ato_aous.errors import InputError


@dataclass(frozen=True)
class Cohort:
    source: Path
    rows: list[EpisodeRow]
    warnings: list[str]
    """What could not be read, or was ignored."""
    damaged: bool = False
    flow: Flow | None = None
    ratings: Sequence[Rating] = ()

    @cached_property
    def results(self) -> Results:
        with refusing(f"{self.source}: "):
            return analyze(self.rows, self.flow, self.ratings)


def read_cohort(source: Path, labels: str | None = None, warn: Callable[[str], object] = warnings.warn) -> Cohort:
    cohort = _from_campaign(source, labels) if is_campaign(source) else _from_file(source, labels)
    for warning in cohort.warnings:
        warn(printable(warning))
    return cohort


def is_campaign(source: Path) -> bool:
    # With a store but no manifest, loading says what is wrong, where episodes.csv would lack the refusals in silence.
    return Folder(source).manifest.exists() or Folder(source).database.exists()


@contextmanager
def refusing(prefix: str = "") -> Iterator[None]:
    """The analysis imports none of our packages, so its error becomes ours here."""
    try:
        yield
    except CohortError as error:
        raise InputError(printable(f"{prefix}{error}")) from error


def _from_campaign(folder: Path, labels: str | None) -> Cohort:
    with load(folder, labels) as campaign:
        missing = campaign.damaged
        if campaign.unjudged:
            missing.append(
                f'the label set "{labels}" lacks {campaign.unjudged} of {len(campaign.rows)} episodes, which count as '
                f"unavailable; `ato judge DIR --labels {labels}` finishes it"
            )
        return Cohort(folder, campaign.rows, missing, bool(campaign.damaged), campaign.flow, campaign.ratings)


def _from_file(source: Path, labels: str | None) -> Cohort:
    path = Folder(source).episodes if source.is_dir() else source
    if source.is_dir() and not path.exists():
        raise InputError(f"{source}: this folder holds neither a campaign nor an episodes.csv")
    if labels is not None:
        raise InputError(f"{path}: --labels needs a campaign folder, since a file holds one set of labels")
    ignored: list[str] = []
    with refusing():
        return Cohort(path, read_episodes(path, ignored.append), ignored)
