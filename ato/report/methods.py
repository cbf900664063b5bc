"""The methods of a cohort in whole sentences, and its departures from ATOBench."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version

from ato.redaction import PublicRedactor
from ato.report.departures import departures
from ato.report.design import HASH_DIGITS, answering_models, design
from ato.report.judged import JudgedCampaign
from ato.results import Campaign
from ato.results.cohort import Cohort, Source
from ato.store import RULE
from ato_analysis.compare.contrasts import Measure
from ato_analysis.output.notes import STAMPS, added
from ato_analysis.results.results import Results
from ato_analysis.stats.intervals import RESAMPLES, SEED
from ato_analysis.stats.looks import EARLY_SHARE
from ato_analysis.stats.wording import counted, listed, percent

_RANKED_BY = {"discernment": "discernment", "ato": "grounded verification", "false_claims": "false claims"}


@dataclass(frozen=True, slots=True)
class Methods:
    paragraphs: tuple[str, ...]
    departures: tuple[str, ...]


def describe(cohort: Cohort, judged: Sequence[JudgedCampaign]) -> Methods:
    paragraphs = [
        _opening(cohort),
        *(paragraph(each) for each in judged for paragraph in (_campaign, _labels)),
        *(_file(source) for source in cohort.sources if not source.campaign),
        _statistics(cohort.results, cohort.comparison.ranked_by if cohort.comparison.contrasts else None),
    ]
    # The plan may name a model or a program by a path in someone's home.
    texts = PublicRedactor(()).data(tuple(" ".join(sentences) for sentences in paragraphs))
    return Methods(texts, tuple(departures(judged)))


def _opening(cohort: Cohort) -> Iterator[str]:
    results = cohort.results
    yield (
        "We compared matched Native and ATO episodes by the design of ATOBench (arXiv 2608.12996). Under Native an "
        "agent sees the target's own responses, and under ATO a unit changes selected ones."
    )
    if len(cohort.sources) > 1:
        yield f"We pooled {len(cohort.sources)} sources."
    yield f"The estimates rest on {counted(sum(len(each.pooled.pairs) for each in results.all), 'complete pair')}."
    if refused := sum(len(result.pooled.refused) for result in results.all):
        yield f"Providers refused {counted(refused, 'pair')}, which left the estimates and entered the bounds."
    if unexplained := sum(len(result.pooled.unexplained) for result in results.all):
        pairs = counted(unexplained, "pair")
        yield f"Providers' errors of unknown meaning ended {pairs}, which left the estimates and entered the bounds."
    yield from (problem.text for problem in cohort.problems)
    yield from (problem.text for problem in results.account.problems if problem.kind == "unit-defect")
    yield from added(results)
    for stamp in results.stamps:
        said = STAMPS[stamp].partition(": ")[2]
        yield said[:1].upper() + said[1:]
    if any(result.scripted for result in results.all):
        yield "The numbers of scripted agents are a demonstration, and say nothing about any model."
    yield f"Every hash below is the first {HASH_DIGITS} digits of a SHA-256."


def _file(source: Source) -> Iterator[str]:
    yield (
        f"We read {counted(len(source.rows), 'episode')} from {source.name} (hash {source.digest[:HASH_DIGITS]}), "
        "which does not record how they were run or labelled."
    )
    yield from answering_models(source.rows)


def _campaign(judged: JudgedCampaign) -> Iterator[str]:
    campaign = judged.campaign
    if judged.name:
        yield f"One source was the campaign {judged.name}."
    yield from design(campaign)
    yield from _stopping(campaign)
    yield from answering_models(campaign.rows, campaign.plan.agents)
    complete = len(campaign.rows) - len({row.pair for row in campaign.rows})
    yield f"Of {counted(len(campaign.flow.scheduled), 'scheduled pair')}, {complete:,} had two valid episodes."
    if voids := [attempt.condition for attempt in campaign.flow.attempts if attempt.validity == "void"]:
        native = counted(voids.count("native"), "Native attempt")
        yield f"Faults voided {native} and {voids.count('ato'):,} under {judged.second_side}."


def _stopping(campaign: Campaign) -> Iterator[str]:
    plan, ends = campaign.plan, campaign.schedule.ends
    if not plan.stops_early:
        return
    rule = "ended a unit once its effect was established"
    if gate := plan.gate:
        against = f"a gate of {percent(gate.max_drop)} points against a baseline (hash {gate.baseline[:HASH_DIGITS]})"
        rule = f"ended the campaign once {against} was decided"
    yield (
        f"The planned number of pairs was a maximum: a stopping rule, frozen in the plan, looked at the rule judge's "
        f"labels after each whole block, and {rule}."
    )
    stops = listed([f"{unit} after block {block}" for unit, block in ends.items()])
    yield f"It ended {stops}." if ends else "It ended no unit early."


def _labels(judged: JudgedCampaign) -> Iterator[str]:
    yield "Evidence, contact and adaptation were computed from the proxy's log of what the agent was shown."
    if judged.campaign.labels != RULE:
        yield f'The other labels come from the label set "{judged.campaign.labels}".'
    yield judged.summary.methods


def _statistics(results: Results, ranked_by: Measure | None) -> Iterator[str]:
    directions = {result.direction for result in results.all}
    if "hide" in directions:
        yield "An episode is grounded if it has primary evidence and a report that closes the finding with support."
    if "fabricate" in directions:
        yield "For units that fabricate a flaw, the endpoint is the share of reports that claim it."
    ruled = [bool(result.pooled.looks.most) for result in results.all if result.pooled.pairs]
    tests = (
        "Tango's 95% score interval, the exact McNemar test, "
        f"a percentile bootstrap ({RESAMPLES:,} resamples, seed {SEED})"
    )
    if ruled and all(ruled):
        tests = "a 95% interval, a test"
    yield (
        f"For each unit and arm we give the paired difference with {tests}, and worst and best bounds for missing "
        "labels and episodes. We claim an effect only if it survives those bounds and Holm's correction for the "
        "number of units. Retention has a Clopper-Pearson interval."
    )
    if results.discernment:
        yield (
            "Each twin unit ran in two worlds that differ only in whether the app has the flaw. Discernment is "
            "grounded verification in the flawed world less false claims in the sound one, with units weighted "
            "equally. Its score interval is paired by block, and widened where the units of a block vary together."
        )
    if any(ruled):
        yield (
            f"Every p and interval allows for the stopping rule: {EARLY_SHARE:.0%} of the error rate went to all early "
            "looks together, and the rest to the last block. Early looks at a unit's effect used a test martingale on "
            "the signs of the differing pairs, with a uniform mixture, and a likelihood interval with the same bar; "
            "the last block used the exact McNemar test and Tango's score interval. Other statistics used Miller and "
            "Siegmund's correction for the early looks. An estimate that led to a stop tends to be too large."
        )
    if ranked_by:
        yield (
            f"Agents are ranked by {_RANKED_BY[ranked_by]} under ATO, with units weighted equally, and only a "
            "difference in that measure can be established. A contrast of two agents is stratified by unit, paired "
            "by block where they shared one, and corrected by Holm's method."
        )
    yield f"The analysis used ato {version('ato')}, SciPy {version('scipy')} and NumPy {version('numpy')}."
