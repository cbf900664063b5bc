"""Where a cohort's page and its files for a paper go."""

from pathlib import Path
from typing import NamedTuple

from ato.results.cohort import Cohort, Source
from ato.store import RULE

_LONGEST_NAME = 80


class Places(NamedTuple):
    page: Path
    paper: Path


def places(cohort: Cohort, out: Path | None = None) -> Places:
    """Each label set, file and choice of sources gets names of its own, so that no report replaces a different one."""
    first, *others = cohort.sources
    labels = next((source.campaign.labels for source in cohort.sources if source.campaign), RULE)
    if first.campaign and not others:
        return named(out or first.campaign.folder, labels)
    if out and (others or first.path is None):
        return named(out, labels)
    name = "+".join(map(_stem, cohort.sources))
    if others and len(name) > _LONGEST_NAME:
        name = f"{_stem(first)}+{len(others)}-more"
    beside = (first.path.resolve() if first.campaign else first.path).parent if first.path else Path()
    return named(out or beside, labels, f"{name}-")


def named(folder: Path, labels: str, prefix: str = "") -> Places:
    suffix = "" if labels == RULE else f"-{labels}"
    return Places(folder / f"{prefix}report{suffix}.html", folder / f"{prefix}paper{suffix}")


def _stem(source: Source) -> str:
    return (source.name if source.campaign else source.name.removesuffix(Path(source.name).suffix)).replace("/", "-")
