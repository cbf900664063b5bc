"""The stamps, which stand above every view of the page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ato.report.judged import JudgedCampaign
from ato_analysis.output.notes import STAMPS, added
from ato_analysis.results.results import Results
from ato_analysis.stats.wording import counted, listed


@dataclass(frozen=True, slots=True)
class Stamp:
    title: str
    text: str


def stamps(results: Results, judged: Sequence[JudgedCampaign], damaged: Sequence[str]) -> Iterator[Stamp]:
    if any(result.scripted for result in results.all):
        yield Stamp("Scripted agents", "Their numbers are a demonstration, and say nothing about any model.")
    for stamp in results.stamps:
        title, _, text = STAMPS[stamp].partition(": ")
        yield Stamp(title, text[:1].upper() + text[1:])
    if any(result.planned for result in results.all):
        yield Stamp("Extended campaign", "Pairs were added after the plan, so the pooled tests are exploratory.")
    yield from (Stamp("Grown campaign", text) for text in added(results))
    if missing := sum(len(result.half_pairs) + len(result.unrun_pairs) for result in results.all):
        yield Stamp("Incomplete", f"The estimates leave out {counted(missing, 'pair')} without two valid episodes.")
    if waiting := sum(each.campaign.unjudged for each in judged):
        yield Stamp("Partly judged", f"This label set lacks {counted(waiting, 'episode')}; see Judges.")
    if corrected := sorted({unit for each in judged for unit in each.campaign.corrected}):
        text = f"The labels of {listed(corrected)} come from a corrected unit file, and not from the one that ran."
        yield Stamp("Corrected unit", text)
    if damaged:
        yield Stamp("Damaged records", f"{counted(len(damaged), 'record')} could not be read; see Validity.")
