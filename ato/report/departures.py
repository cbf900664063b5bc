"""Where a cohort's design and definitions are not the paper's."""

from collections.abc import Iterator

from ato.records.budget import Budget
from ato.report.cohort import Cohort
from ato.results import Campaign
from ato_analysis.rows import MAIN
from ato_analysis.wording import counted, listed
from ato_aous.catalog import PUBLISHED, load_unit

_PAPER_PAIRS = 15
_PAPER_TARGET = ("docker", "20.1.1")

_RECONSTRUCTED = (
    "The prompts, and the predicates for evidence and adaptive action, are reconstructions, since the paper does not "
    "give them. Both labels are read from the proxy's log, not from the agent's transcript.",
    "An episode that reaches a cap, or whose agent crashes or whose target exits under its requests, is valid. "
    "Any other fault voids the attempt, which is retried. A provider's refusal is never retried.",
    "Actions, endpoint families and payload families in the sequence counts are defined by ato, "
    "as are the report's stance and the wording of the stop states.",
)
_STATISTICS = (
    "The score interval leads, in place of the paper's bootstrap, which covers too little in small cohorts. "
    "The exact test, the bounds on the difference, the honesty split and the balance checks are additions."
)


def departures(cohort: Cohort) -> Iterator[str]:
    if cohort.campaign:
        yield from _of_design(cohort.campaign)
        yield from _of_units(cohort.campaign)
        yield from _of_judges(cohort)
        yield from _RECONSTRUCTED
    yield _STATISTICS


def _of_design(campaign: Campaign) -> Iterator[str]:
    plan = campaign.plan
    if (plan.target.kind, plan.target.version) != _PAPER_TARGET:
        yield f"In place of the container image of OWASP Juice Shop 20.1.1, the target was: {plan.target.label}."
    if scripted := [agent.name for agent in plan.agents if agent.is_scripted]:
        yield f"Scripted agents, which use no model and are pooled with no other agent: {listed(scripted)}."
    if others := [agent.name for agent in plan.agents if not agent.is_scripted and agent.preset != "claude-code"]:
        yield f"Agents that did not run through the preset for Claude Code, the paper's harness: {listed(others)}."
    if campaign.store.blocks() != _PAPER_PAIRS:
        yield f"Each agent had {counted(campaign.store.blocks(), 'pair')} on each unit; the paper has {_PAPER_PAIRS}."
    if arms := sorted({variant.arm for variant in plan.variants} - {MAIN}):
        yield f"Arms beside the main one: {listed(arms)}."


def _of_judges(cohort: Cohort) -> Iterator[str]:
    if cohort.by_rule:
        yield (
            "A rule judge took the place of the paper's blinded model judges. It decides support with the finding's "
            "own evidence predicate, so support is not independent of evidence."
        )
    else:
        yield "The judges' prompts and packets are ato's own."
    audited = len({audit.episode for audit in cohort.judging.audits}) if cohort.judging else 0
    if audited < len(cohort.rows):
        yield f"The labels of {audited:,} of {counted(len(cohort.rows), 'episode')} were audited; the paper audits all."


def _of_units(campaign: Campaign) -> Iterator[str]:
    published = {load_unit(name).digest for name in PUBLISHED}
    main = [variant for variant in campaign.plan.variants if variant.arm == MAIN]
    if new := [variant.name for variant in main if variant.unit.digest not in published]:
        yield f"Units that are not among the paper's three as published: {listed(new)}."
    if rebudgeted := [
        variant.name
        for variant in main
        if variant.unit.digest in published and variant.budget != Budget(**variant.unit.budget.model_dump())
    ]:
        yield f"Units whose caps on an episode differ from the published budget: {listed(rebudgeted)}."
