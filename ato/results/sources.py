"""Where a cohort's rows come from: a campaign's folder, a Harbor job, an episodes file, or records in memory."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ato.results.campaign import Campaign, load
from ato.results.harbor import is_job, read_job
from ato.store.folder import Folder
from ato_analysis import CohortError, EpisodeRow, as_record
from ato_analysis.episodes.escaping import printable
from ato_analysis.episodes.pooling import Sample
from ato_analysis.episodes.reader import ASK_DIRECTION, Reading, read_file, read_records
from ato_analysis.results.problems import Problem
from ato_aous.catalog import load_unit, shipped_names
from ato_aous.files.errors import InputError

Place = str | os.PathLike[str]
Records = Iterable[Mapping[str, Any] | EpisodeRow]
Origin = Place | Records
"""A DataFrame counts as records."""


@dataclass(frozen=True, slots=True, repr=False, kw_only=True)
class Source(Sample):
    """Its rows have the pair ids that they have at their origin."""

    path: Path | None = None
    """The folder or the file; None for records."""
    campaign: Campaign | None = None
    """It has the traces, for as long as the cohort is open."""
    warnings: Sequence[str] = ()
    """What could not be read, or was ignored."""
    problems: Sequence[Problem] = ()
    undirected: frozenset[str] = frozenset()

    @property
    def digest(self) -> str:
        """Of the campaign's plan, of the file, or of the records."""
        if self.campaign:
            return self.campaign.plan.digest
        if self.path and self.path.is_file():
            return hashlib.sha256(self.path.read_bytes()).hexdigest()
        return hashlib.sha256(json.dumps(list(map(as_record, self.rows))).encode()).hexdigest()


def origins(given: Origin | Iterable[Origin]) -> list[Path | list[Mapping[str, Any]]]:
    """Tells one origin from several. Raises InputError for what is neither."""
    if isinstance(given, str | os.PathLike):
        return [Path(given)]
    if hasattr(given, "columns") and hasattr(given, "to_dict"):
        frame: Any = given
        # Columns that were made the index are still columns of the episodes.
        indexed = [name for name in frame.index.names if name and name not in frame.columns]
        return [frame.reset_index(indexed).to_dict("records")]
    if isinstance(given, Mapping | bytes) or not isinstance(given, Iterable):
        raise InputError(f"expected a path, a list of records or a DataFrame, but got {type(given).__name__}")
    items: list[Any] = list(given)
    if all(isinstance(item, Mapping | EpisodeRow) for item in items):
        return [[as_record(item) if isinstance(item, EpisodeRow) else item for item in items]]
    return [origin for item in items for origin in origins(item)]


def open_source(origin: Path | list[Mapping[str, Any]], name: str, labels: str | None, stack: ExitStack) -> Source:
    """A campaign stays open until `stack` closes."""
    if isinstance(origin, Path) and is_campaign(origin):
        return of_campaign(stack.enter_context(load(origin, labels)), name)
    if isinstance(origin, Path) and is_job(origin):
        rows, warnings, damaged = read_job(origin)
        return Source(name=name, rows=rows, path=origin, warnings=warnings, problems=_damage(name, damaged))
    ignored: list[str] = []
    path: Path | None
    with refusing():
        if isinstance(origin, Path):
            reading = read_file(path := _file(origin), ignored.append)
        else:
            path, reading = None, read_records(origin, ignored.append)
    undirected = _undirected(reading, str(path or name))
    return Source(name=name, rows=reading.rows, path=path, warnings=ignored, undirected=undirected)


def of_campaign(campaign: Campaign, name: str) -> Source:
    warnings = list(campaign.damaged)
    if campaign.unjudged:
        warnings.append(
            f'the label set "{campaign.labels}" lacks {campaign.unjudged} of {len(campaign.rows)} episodes, which '
            f"count as unavailable; `ato judge DIR --labels {campaign.labels}` finishes it"
        )
    if corrected := sorted(campaign.corrected):
        warnings.append(
            f'the label set "{campaign.labels}" was made with a corrected file of {", ".join(corrected)}, '
            "and not with the unit as it ran"
        )
    return Source(
        name=name,
        rows=campaign.rows,
        flow=campaign.flow,
        ratings=campaign.ratings,
        path=campaign.folder,
        campaign=campaign,
        warnings=warnings,
        problems=_damage(name, campaign.damaged),
    )


def is_campaign(path: Path) -> bool:
    # With a store but no manifest, loading says what is wrong, where episodes.csv would lack the refusals in silence.
    return Folder(path).manifest.exists() or Folder(path).database.exists()


@contextmanager
def refusing(prefix: str = "") -> Iterator[None]:
    """The analysis imports none of our packages, so its error becomes ours here."""
    try:
        yield
    except CohortError as error:
        raise InputError(printable(f"{prefix}{error}")) from error


def _damage(name: str, damaged: Sequence[str]) -> list[Problem]:
    text = f"Records of {name} that are damaged, and left out: {len(damaged):,}."
    return [Problem("damaged", text)] if damaged else []


def _file(path: Path) -> Path:
    if not path.is_dir():
        return path
    if not Folder(path).episodes.exists():
        raise InputError(f"{path}: this folder holds neither a campaign nor an episodes.csv")
    return Folder(path).episodes


def _undirected(reading: Reading, place: str) -> frozenset[str]:
    """The units whose direction is neither given nor known. A name is too little to take a unit as fabricating."""
    shipped = {unit for unit in reading.undirected if unit.lower() in shipped_names()}
    for unit in sorted(shipped):
        if load_unit(unit).direction == "fabricate":
            raise InputError(f'{place}: the shipped unit "{unit}" fabricates a flaw; {ASK_DIRECTION}')
    return frozenset(reading.undirected - shipped)
