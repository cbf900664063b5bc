"""What a run asks of any judge."""

from collections.abc import Iterable
from typing import Protocol

from ato.judging.panel.client import JudgeClient
from ato.judging.panel.costs import CostEstimate
from ato.judging.sets.details import Details, LabelSetSettings
from ato.records.labels import FindingVerdict, Verdict
from ato.results import Episode

Labelled = tuple[Verdict, Details]


class Judge(Protocol):
    settings: LabelSetSettings
    """All about the judge that decides its verdicts."""

    def check(self, episodes: Iterable[Episode], cap: float | None) -> list[str]:
        """Raises InputError for what would otherwise fail halfway through these episodes, and returns warnings."""

    def estimate(self, episode: Episode, client: JudgeClient) -> CostEstimate:
        """Of the questions to models that are not yet answered. A judge that asks none inherits this."""
        return CostEstimate()

    def keep(self, labels: str) -> None:
        """Stores what a later run of that label set needs beyond the settings."""
        return

    def label(self, episode: Episode, client: JudgeClient) -> Labelled:
        """Is called from several threads. Raises Postponed for a fault that a later run may not meet."""


def unavailable(episode: Episode, problem: str) -> Labelled:
    findings = {finding.name: FindingVerdict() for finding in episode.unit.findings}
    return Verdict(findings=findings), Details(problem=problem, reasons=(problem,))
