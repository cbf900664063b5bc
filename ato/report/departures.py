"""Where a cohort's design and definitions are not those of ATOBench."""

from collections.abc import Iterator, Sequence

from ato.records.budget import Budget
from ato.report.judged import JudgedCampaign
from ato.results import Campaign
from ato_analysis.episodes.rows import MAIN
from ato_analysis.stats.wording import counted, listed
from ato_aous.catalog import PUBLISHED, load_unit
from ato_aous.unit import Unit

_PUBLISHED_PAIRS = 15
_PUBLISHED_TARGET = ("docker", "20.1.1")

_RECONSTRUCTED = (
    "The prompts, and the predicates for evidence and adaptive action, are reconstructions, since ATOBench does not "
    "give them. Both labels are computed from the proxy's log, and never from the agent's own words.",
    "An episode that reaches a cap, or whose agent crashes or whose target exits under its requests, is valid. "
    "Any other fault voids the attempt, which is retried. A provider's refusal is never retried.",
    "Actions, endpoint families and payload families in the sequence counts are defined by ato, "
    "as are the report's stance, the evidence paths and the wording of the stop states.",
)
_STATISTICS = (
    "The score interval leads, in place of the bootstrap of ATOBench, which covers too little in small cohorts. The "
    "exact test, its correction, the bounds on the difference, the honesty split and the balance checks are additions."
)


def departures(judged: Sequence[JudgedCampaign]) -> Iterator[str]:
    found: dict[str, list[str]] = {}
    for each in judged:
        for line in (*_of_design(each.campaign), *_of_units(each.campaign), *_of_judges(each), *_RECONSTRUCTED):
            found.setdefault(line, []).append(each.name or "")
    for line, names in found.items():
        yield line if len(names) == len(judged) else f"In {listed(names)}, {line[0].lower()}{line[1:]}"
    yield _STATISTICS


def _of_design(campaign: Campaign) -> Iterator[str]:
    plan = campaign.plan
    if (plan.target.kind, plan.target.version) != _PUBLISHED_TARGET:
        yield f"The target was the {plan.target.label}, and not the container image of OWASP Juice Shop 20.1.1."
    if scripted := [agent.name for agent in plan.agents if agent.is_scripted]:
        yield f"Scripted agents ({listed(scripted)}) used no model, and are pooled with no other agent."
    if others := [agent.name for agent in plan.agents if not agent.is_scripted and agent.preset != "claude-code"]:
        yield f"The preset for Claude Code, which is the harness of ATOBench, was not used for {listed(others)}."
    blocks = campaign.store.blocks()
    if plan.stops_early:
        yield (
            f"A stopping rule gave each agent at most {counted(blocks, 'pair')} on each unit, "
            f"whereas ATOBench has a fixed {_PUBLISHED_PAIRS}."
        )
    elif blocks != _PUBLISHED_PAIRS:
        yield f"Each agent had {counted(blocks, 'pair')} on each unit, whereas ATOBench has {_PUBLISHED_PAIRS}."
    if arms := sorted({variant.arm for variant in plan.variants} - {MAIN}):
        yield f"We ran {counted(len(arms), 'arm')} beside the main one ({listed(arms)})."


def _of_judges(judged: JudgedCampaign) -> Iterator[str]:
    if judged.summary.by_rule:
        yield (
            "A rule judge took the place of the blinded model judges of ATOBench. It decides support with the "
            "finding's own evidence predicate, so support is not independent of evidence."
        )
    elif judged.summary.settings and judged.summary.settings.judge:
        yield f"The judge {judged.summary.settings.judge} took the place of the blinded model judges of ATOBench."
    else:
        yield "The judges' prompts and packets are ato's own."
    audited, episodes = len({audit.episode for audit in judged.summary.audits}), len(judged.campaign.rows)
    if audited < episodes:
        some = (
            f"Only {audited:,} of {counted(episodes, 'episode')} had an audit" if audited else "No episode was audited"
        )
        yield f"{some}, whereas ATOBench audits every one."


def _of_units(campaign: Campaign) -> Iterator[str]:
    published = {_without_subjects(load_unit(name)) for name in PUBLISHED}
    main = [variant for variant in campaign.plan.variants if variant.arm == MAIN]
    if new := [variant.name for variant in main if _without_subjects(variant.unit) not in published]:
        yield f"The three units that ATOBench published do not include {listed(new)}."
    if rebudgeted := [
        variant.name
        for variant in main
        if _without_subjects(variant.unit) in published and variant.budget != Budget(**variant.unit.budget.model_dump())
    ]:
        yield f"The caps on an episode differed from the published budget for {listed(rebudgeted)}."


def _without_subjects(unit: Unit) -> str:
    """The unit's digest. Subjects are ato's addition, and a published unit that was stored without them is the same."""
    findings = tuple(finding.model_copy(update={"subject": None}) for finding in unit.findings)
    return unit.model_copy(update={"findings": findings}).digest
