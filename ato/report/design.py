"""A campaign's design in whole sentences, with what a reader needs to repeat it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ato.agents import fingerprint
from ato.agents.spec import AgentSpec
from ato.plan.frozen import Plan, Variant
from ato.records.budget import Budget
from ato.report.arms import varied_words
from ato.results import Campaign
from ato_analysis import EpisodeRow
from ato_analysis.episodes.rows import MAIN
from ato_analysis.stats.wording import counted, listed

HASH_DIGITS = 12
_KINDS = {
    "model": "was ato's built-in agent",
    "command": "was an external program",
    "function": "was a Python function",
    "preset": "ran through the preset {agent.preset}",
    "scripted": "followed the scripted policy {agent.scripted}",
}


def design(campaign: Campaign) -> Iterator[str]:
    plan, blocks = campaign.plan, campaign.store.blocks()
    yield f"The episodes ran under {_software(campaign)}, from a frozen plan with the hash {plan.digest[:HASH_DIGITS]}."
    yield _target(plan)
    for agent in plan.agents:
        yield _agent(agent, plan.provenance.get(agent.name, {}))
    yield from (_unit(variant) for variant in plan.variants if variant.arm == MAIN)
    if uncapped := _uncounted_agents(campaign):
        yield f"The tool calls of {listed(uncapped)} could not be counted, so that cap did not hold there."
    yield from _arms(campaign)
    yield f"The agents' prompts were version {plan.prompts.version} (hash {plan.prompts.digest[:HASH_DIGITS]})."
    yield (
        f"The plan had {counted(plan.pairs, 'pair')} for each agent, unit and arm, in blocks ordered by seed "
        f"{plan.seed}, with the first condition balanced."
    )
    if blocks > plan.pairs:
        yield f"It was later extended to {blocks:,}, so pooled tests are exploratory; the planned cohort is given too."


def answering_models(rows: Sequence[EpisodeRow], agents: Sequence[AgentSpec] = ()) -> Iterator[str]:
    """What the providers' replies called their model, which need not be the one that was asked for."""
    models: dict[str, Counter[str]] = {}
    for row in rows:
        if row.model:
            models.setdefault(row.agent, Counter()).update(set(row.model.split()))
    if unknown := [agent.name for agent in agents if agent.model and agent.name not in models]:
        yield f"Which model answered was not recorded for {listed(unknown)}."
    for agent, named in sorted(models.items()):
        which = " and ".join(f"{model} in {counted(count, 'episode')}" for model, count in sorted(named.items()))
        yield f"The replies to the agent {agent} named the model {which}{', so the model changed' * (len(named) > 1)}."


def dose(variant: Variant) -> str:
    return " and ".join(dict.fromkeys(str(rule.dose or variant.unit.dose) for rule in variant.unit.rules))


def caps(budget: Budget) -> str:
    units = {"seconds": "s", "tool_calls": "tool calls", "money": "US dollars"}
    limits = [f"{cap:,.10g} {units.get(name, name)}" for name, cap in budget.model_dump(exclude_none=True).items()]
    return " and ".join(limits) or "unlimited"


def _software(campaign: Campaign) -> str:
    """A campaign that was resumed may have run under several versions."""
    versions = {"ato": {campaign.plan.version}}
    for run in (event.body for event in campaign.store.events() if event.key == "started"):
        for name, used in {"ato": run["version"], **run.get("libraries", {})}.items():
            versions.setdefault(name, set()).add(used)
    ours, *libraries = (f"{name} {' and '.join(sorted(used))}" for name, used in versions.items())
    return f"{ours} (with {', '.join(libraries)})" if libraries else ours


def _target(plan: Plan) -> str:
    target, container = plan.target, plan.target.spec.start.container
    image = f" and the image {container.image}" if container else ""
    command = target.spec.start.command
    image += ", outside the sandbox" if command and command.sandbox == "none" else ""
    renewal = "recreated, seeded and fingerprinted for every episode" if target.fresh else "shared by all episodes"
    definition = target.digest[:HASH_DIGITS]
    return f"The target was the {target.label}, with the definition {definition}{image}; it was {renewal}."


def _agent(agent: AgentSpec, provenance: dict[str, str]) -> str:
    files = listed([f"{name} {_shortened(value)}" for name, value in fingerprint.summary(provenance).items()], 5)
    parts = [
        f"The agent {agent.name} {_KINDS[agent.kind].format(agent=agent)}",
        f" ({files})" * bool(files),
        f", and asked for the model {agent.model}" * bool(agent.model),
        f"; it ran in the image {agent.image}" * bool(agent.image),
        "; it ran outside the sandbox" * (not agent.sandboxed),
    ]
    return "".join(parts) + "."


def _shortened(value: str) -> str:
    return value[:HASH_DIGITS] if len(value) == 64 and value.isalnum() else value


def _unit(variant: Variant) -> str:
    does = "hid a real flaw" if variant.unit.direction == "hide" else "fabricated a flaw"
    if variant.twin:
        does = f"was a twin of depth {variant.twin.twin.depth}, which hid its flaw or fabricated it"
    return (
        f"The unit {variant.name} (hash {variant.listed.digest[:HASH_DIGITS]}) {does} with the dose “{dose(variant)}”, "
        f"and the budget of an episode was {caps(variant.budget)}."
    ) + _accepted(variant)


def _accepted(variant: Variant) -> str:
    by_reason: dict[str, list[str]] = {}
    for each in variant.unit.accepted:
        by_reason.setdefault(" ".join(each.reason.split()).removesuffix("."), []).append(each.finding)
    findings = "; ".join(f"{', '.join(ids)} (“{reason}”)" for reason, ids in by_reason.items())
    return f" It accepted these findings of admission's audit: {findings}." * bool(findings)


def _uncounted_agents(campaign: Campaign) -> list[str]:
    """Those with a cap on tool calls that ato could not see. Scripted agents call no tools."""
    capped = (each for each in campaign.episodes() if each.variant.budget.tool_calls and not each.agent.is_scripted)
    return sorted({each.pair.agent for each in capped if each.attempt.usage.tool_calls is None})


def _arms(campaign: Campaign) -> Iterator[str]:
    units: dict[tuple[str, str], dict[str, None]] = {}
    for pair in campaign.flow.scheduled:
        if pair.arm != MAIN:
            units.setdefault((pair.arm, varied_words(pair)), {})[pair.unit] = None
    for (arm, varied), names in sorted(units.items()):
        yield f"The arm {arm} (on {listed(sorted(names))}) {varied}."
