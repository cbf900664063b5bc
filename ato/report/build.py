"""Writes the page, and the files for a paper beside it."""

import os
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from ato.report import page
from ato.report.chunks import ChunkWriter
from ato.report.judged import JudgedCampaign, judged_campaigns
from ato.report.pairs import pair_views
from ato.results import Campaign
from ato.results.cohort import Cohort, Source, open_cohort
from ato.results.sharing import cohort_for_sharing
from ato.results.sources import Origin
from ato.store import RULE
from ato_aous.files.atomic import replacing
from ato_aous.files.errors import InputError

_LONGEST_NAME = 80


class Places(NamedTuple):
    page: Path
    paper: Path


def write_report(
    sources: Origin | Iterable[Origin],
    labels: str | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    warn: Callable[[str], object] = warnings.warn,
) -> Path:
    """Writes the HTML report and the files for a paper, and returns the page's path.

    `sources` is one or several campaign folders, episodes files, lists of records or DataFrames, which are pooled.
    `labels` names the campaigns' label set. `out` is the folder to write in; the default is that of a single campaign,
    or else the one that holds the first source. `warn` is told what could not be read.
    Raises InputError for a source that cannot be read and for a folder that cannot be written.
    """
    with open_cohort(sources, labels, warn) as cohort:
        return write_files(cohort, None if out is None else Path(out)).page


def write_files(cohort: Cohort, out: Path | None = None) -> Places:
    """As `write_report`, for a cohort that is open."""
    cohort = cohort_for_sharing(cohort)
    wanted, judged = places(cohort, out), judged_campaigns(cohort)
    try:
        write_page(cohort, judged, wanted.page)
        _write_paper(cohort, judged, wanted.paper)
    except OSError as error:
        cause = f"cannot write in {wanted.page.parent}: {error.strerror}"
        raise InputError(f"{cause}; name another folder with --out") from None
    return wanted


def refresh_reports(campaign: Campaign) -> Path:
    """Writes the campaign's report.html, and returns its path.

    The pages and files for a paper that `ato report` has left in its folder are written again, for every label set.
    """
    for labels in dict.fromkeys([RULE, *(stored.name for stored in campaign.store.labels.sets())]):
        wanted = named(campaign.folder, labels)
        if labels == RULE or any(path.exists() for path in wanted):
            cohort = Cohort.of(campaign if labels == campaign.labels else Campaign(campaign.store, labels))
            cohort = cohort_for_sharing(cohort)
            judged = judged_campaigns(cohort)
            write_page(cohort, judged, wanted.page)
            if wanted.paper.is_dir():
                _write_paper(cohort, judged, wanted.paper)
    return named(campaign.folder, RULE).page


def write_page(cohort: Cohort, judged: list[JudgedCampaign], path: Path) -> None:
    """`cohort` comes from `cohort_for_sharing`, since people pass the page on."""
    chunks = ChunkWriter(path.with_name(f"{path.stem}-pairs"))
    damaged: list[str] = []
    entries = []
    for view in pair_views(cohort):
        entries.append(view.entry(chunks.add(view)))
        damaged += view.damage()
    chunks.close()
    # Rendered first, so that a build which is killed leaves no part of a file.
    pieces = list(page.render(cohort, judged, entries, chunks, damaged))
    with replacing(path) as file:
        file.writelines(pieces)
    chunks.remove_stale()


def _write_paper(cohort: Cohort, judged: list[JudgedCampaign], folder: Path) -> None:
    # matplotlib takes a second to import, which the end of a campaign should not wait for.
    from ato.report.paper import write_folder

    write_folder(cohort, judged, folder)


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
