"""How each campaign of a cohort was judged, with its pairs named as the cohort names them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ato.judging.sets.summary import Summary, summarize
from ato.results import Campaign
from ato.results.cohort import Cohort
from ato_analysis.episodes.rows import CONTROLS
from ato_analysis.output.tables import Cell, Table


@dataclass(frozen=True, slots=True)
class JudgedCampaign:
    name: str | None
    """None where it is the cohort's only source."""
    campaign: Campaign
    summary: Summary
    ids: Mapping[str, str]
    """The cohort's id of each of its pairs."""

    @property
    def second_side(self) -> str:
        """For a count over all its arms."""
        return "ATO or control" if any(each.kind in CONTROLS for each in self.campaign.plan.variants) else "ATO"

    def tables(self, number: int) -> Iterator[Table]:
        """`number` tells them from those of the other campaigns."""
        for table in self.summary.tables():
            if self.name:
                table = replace(table, name=f"{table.name}-{number}", title=f"{table.title}: {self.name}")
            columns = tuple(self.second_side if column == "ATO" else column for column in table.columns)
            yield replace(table, columns=columns, rows=tuple(tuple(map(self._renamed, row)) for row in table.rows))

    def _renamed(self, cell: Cell) -> Cell:
        return replace(cell, pairs=tuple(self.ids[pair] for pair in cell.pairs)) if cell.pairs else cell


def judged_campaigns(cohort: Cohort) -> list[JudgedCampaign]:
    ids: dict[str, dict[str, str]] = {source.name: {} for source in cohort.sources}
    for scheduled in cohort.flow.scheduled if cohort.flow else ():
        source, own = cohort.locate(scheduled.pair)
        ids[source.name][own] = scheduled.pair
    several = len(cohort.sources) > 1
    return [
        JudgedCampaign(source.name if several else None, source.campaign, summarize(source.campaign), ids[source.name])
        for source in cohort.sources
        if source.campaign
    ]


def judging_tables(judged: Sequence[JudgedCampaign]) -> list[Table]:
    return [table for number, each in enumerate(judged, 1) for table in each.tables(number)]
