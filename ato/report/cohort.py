"""What a report is about: a campaign under one label set, or the rows of a CSV."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ato.judging.summary import Summary, summarize
from ato.results import Campaign, load
from ato.results.cohort import refusing
from ato.store import RULE
from ato_analysis import CohortError, EpisodeRow, read_episodes
from ato_analysis.results import Results, analyze
from ato_analysis.tables import Table
from ato_aous.errors import InputError


@dataclass(frozen=True, slots=True)
class Cohort:
    source: Path
    rows: Sequence[EpisodeRow]
    results: Results
    campaign: Campaign | None = None
    """None for a CSV, which holds no traces."""
    judging: Summary | None = None
    warnings: Sequence[str] = ()

    @property
    def title(self) -> str:
        return self.source.resolve().name

    @property
    def digest(self) -> str:
        """Of the campaign's plan, or of the CSV."""
        if self.campaign:
            return self.campaign.plan.digest
        with self.source.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    @property
    def by_rule(self) -> bool:
        """The labels are the rule judge's, whatever the name of their set."""
        return self.judging is not None and not (self.judging.settings and self.judging.settings.models)

    @property
    def judging_tables(self) -> list[Table]:
        return self.judging.tables() if self.judging else []

    def output(self, stem: str, folder: Path | None = None) -> Path:
        """Each label set and each CSV gets names of its own, so that no report overwrites a different one."""
        if self.campaign is None:
            return (folder or self.source.parent) / f"{self.source.stem}-{stem}"
        labels = self.campaign.labels
        return (folder or self.source) / (stem if labels == RULE else f"{stem}-{labels}")


def campaign_cohort(campaign: Campaign) -> Cohort:
    with refusing(f"{campaign.folder}: "):
        results = analyze(campaign.rows, campaign.flow, campaign.ratings)
    return Cohort(campaign.folder, campaign.rows, results, campaign, summarize(campaign))


@contextmanager
def open_cohort(source: Path, labels: str | None, warn: Callable[[str], object] = lambda _: None) -> Iterator[Cohort]:
    try:
        if not source.is_file():
            with load(source, labels) as campaign:
                yield campaign_cohort(campaign)
            return
        if labels is not None:
            raise InputError(f"{source}: a CSV holds one set of labels; --labels needs the campaign's folder")
        warnings: list[str] = []
        rows = _with_unique_ids(read_episodes(source, warnings.append))
        for warning in warnings:
            warn(warning)
        yield Cohort(source, rows, analyze(rows), warnings=warnings)
    except CohortError as error:
        raise InputError(str(error) if str(source) in str(error) else f"{source}: {error}") from None


def _with_unique_ids(rows: list[EpisodeRow]) -> list[EpisodeRow]:
    """Other people's files often number the pairs afresh for each agent or unit, and a link must name one pair."""
    places = {(row.pair, row.agent, row.unit, row.arm, row.scripted) for row in rows}
    if len(places) == len({row.pair for row in rows}):
        return rows
    return [
        replace(row, pair=f"{row.pair} ({row.agent}, {row.unit}, {row.arm}{', scripted' * row.scripted})")
        for row in rows
    ]
