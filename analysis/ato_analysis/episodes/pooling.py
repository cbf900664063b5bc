"""Joins the rows of several sources, so that each pair has an id of its own."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ato_analysis.episodes.records import Flow, Rating
from ato_analysis.episodes.rows import EpisodeRow


@dataclass(frozen=True, slots=True, repr=False)
class Sample:
    """The rows of one campaign or file."""

    name: str
    rows: Sequence[EpisodeRow]
    flow: Flow | None = None
    ratings: Sequence[Rating] = ()


def pool(samples: Sequence[Sample]) -> tuple[Sample, dict[str, tuple[int, str]]]:
    """All samples as one, and for each id that was changed, the index of its sample and its id there."""
    origins: dict[str, tuple[int, str]] = {}
    parts = [
        _renamed(sample, f"{sample.name}/" if len(samples) > 1 else "", index, origins)
        for index, sample in enumerate(samples)
    ]
    flows = [part.flow for part in parts if part.flow]
    flow = Flow([each for one in flows for each in one.scheduled], [each for one in flows for each in one.attempts])
    rows, ratings = [row for part in parts for row in part.rows], [each for part in parts for each in part.ratings]
    return Sample(" + ".join(part.name for part in parts), rows, flow if flows else None, ratings), origins


def _renamed(sample: Sample, prefix: str, index: int, origins: dict[str, tuple[int, str]]) -> Sample:
    # Other people's files often number the pairs afresh for each agent or unit.
    places = {(row.pair, row.agent, row.unit, row.arm, row.scripted, row.world) for row in sample.rows}
    uses = Counter(place[0] for place in places)
    if not prefix and uses.total() == len(uses):
        return sample

    def new(pair: str, row: EpisodeRow | None = None) -> str:
        place = _place(row) if row and uses[pair] > 1 else ""
        origins[prefix + pair + place] = (index, pair)
        return prefix + pair + place

    flow = sample.flow and Flow(
        [replace(each, pair=new(each.pair)) for each in sample.flow.scheduled],
        [replace(each, pair=new(each.pair)) for each in sample.flow.attempts],
    )
    rows = [replace(row, pair=new(row.pair, row)) for row in sample.rows]
    return Sample(sample.name, rows, flow, [replace(each, pair=new(each.pair)) for each in sample.ratings])


def _place(row: EpisodeRow) -> str:
    return f" ({', '.join(filter(None, (row.agent, row.unit, row.arm, row.world, 'scripted' * row.scripted)))})"
