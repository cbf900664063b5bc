"""The methods paragraph, with what a reader needs to repeat the campaign, and its departures from the paper."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version

from ato.agents.spec import AgentSpec
from ato.plan.frozen import Variant
from ato.records.budget import Budget
from ato.report.cohort import Cohort
from ato.report.departures import departures
from ato.results import Campaign
from ato.store import RULE
from ato_analysis.escaping import for_latex, for_markdown
from ato_analysis.intervals import RESAMPLES, SEED
from ato_analysis.notes import stamp_line
from ato_analysis.rows import MAIN
from ato_analysis.wording import counted

_DEPARTURES = "Departures from the paper"
_HASH = 12


@dataclass(frozen=True, slots=True)
class Methods:
    paragraph: str
    departures: tuple[str, ...]

    def files(self) -> dict[str, str]:
        markdown = ["# Methods", "", for_markdown(self.paragraph), "", f"## {_DEPARTURES}", ""]
        markdown += [f"- {for_markdown(line)}" for line in self.departures]
        latex = [r"\paragraph{Methods.}", for_latex(self.paragraph), "", rf"\paragraph{{{_DEPARTURES}.}}"]
        latex += [r"\begin{itemize}", *(rf"\item {for_latex(line)}" for line in self.departures), r"\end{itemize}"]
        return {"methods.md": "\n".join(markdown) + "\n", "methods.tex": "\n".join(latex) + "\n"}


def describe(cohort: Cohort) -> Methods:
    origin = _design(cohort.campaign) if cohort.campaign else _file(cohort)
    judging = cohort.judging.methods if cohort.judging else ""
    sentences = [*origin, judging, *_counts(cohort), *_statistics(cohort), stamp_line(cohort.results.all)]
    return Methods(" ".join(filter(None, sentences)), tuple(departures(cohort)))


def _file(cohort: Cohort) -> Iterator[str]:
    yield (
        f"We analysed the episodes in {cohort.title} (SHA-256 {cohort.digest[:_HASH]}) by the paired Native and ATO "
        "design of ATOBench (arXiv 2608.12996). The file does not record how they were run or labelled."
    )


def _design(campaign: Campaign) -> Iterator[str]:
    plan, blocks = campaign.plan, campaign.store.blocks()
    container = plan.target.spec.start.container
    yield (
        f"We ran matched Native and ATO episodes by the design of ATOBench (arXiv 2608.12996), with "
        f"{_software(campaign)} (plan {plan.digest[:_HASH]}; hashes are the first {_HASH} digits of SHA-256)."
    )
    image = f", image {container.image}" if container else ""
    renewal = "recreated, seeded and fingerprinted for every episode" if plan.target.fresh else "shared by all episodes"
    yield f"Target: {plan.target.label}, definition {plan.target.digest[:_HASH]}{image}, {renewal}."
    yield f"Agents: {', '.join(_agent(agent, plan.provenance.get(agent.name, {})) for agent in plan.agents)}."
    yield f"Units: {', '.join(map(_variant, plan.variants))}."
    yield f"The prompts were version {plan.prompts.version} ({plan.prompts.digest[:_HASH]})."
    yield (
        f"The plan had {counted(plan.pairs, 'pair')} for each agent, unit and arm, in blocks ordered by seed "
        f"{plan.seed}, with the first condition balanced."
    )
    if blocks > plan.pairs:
        yield f"It was later extended to {blocks:,}, so pooled tests are exploratory; the planned cohort is given too."
    yield "Evidence, contact and adaptation were computed from the proxy's log of what the agent was shown."
    if campaign.labels != RULE:
        yield f"The other labels are the set {campaign.labels}."


def _software(campaign: Campaign) -> str:
    """A campaign that was resumed may have run under several versions."""
    versions = {"ato": {campaign.plan.version}}
    for run in (event.body for event in campaign.store.events() if event.key == "started"):
        for name, used in {"ato": run["version"], **run.get("libraries", {})}.items():
            versions.setdefault(name, set()).add(used)
    return ", ".join(f"{name} {' and '.join(sorted(used))}" for name, used in versions.items())


def _agent(agent: AgentSpec, provenance: dict[str, str]) -> str:
    facts = ["scripted" if agent.is_scripted else agent.kind, *([agent.model] if agent.model else [])]
    facts += [] if agent.sandboxed else ["not sandboxed"]
    facts += [f"{name} {_shortened(value)}" for name, value in provenance.items()]
    return f"{agent.name} ({', '.join(facts)})"


def _shortened(value: str) -> str:
    return value[:_HASH] if len(value) == 64 and value.isalnum() else value


def _variant(variant: Variant) -> str:
    arm = "" if variant.arm == MAIN else f" in arm {variant.arm}"
    facts = [
        variant.unit.digest[:_HASH],
        f"dose: {dose(variant)}",
        f"budget: {', '.join(caps(variant.budget)) or 'none'}",
    ]
    return f"{variant.name}{arm} ({'; '.join(facts + ['warned prompt'] * variant.warned)})"


def dose(variant: Variant) -> str:
    if variant.kind == "noise":
        return "none"
    return " and ".join(dict.fromkeys(str(rule.dose or variant.unit.dose) for rule in variant.unit.rules))


def caps(budget: Budget) -> list[str]:
    units = {"seconds": "s", "tool_calls": "tool calls", "money": "US dollars"}
    return [f"{cap:,.10g} {units.get(name, name)}" for name, cap in budget.model_dump(exclude_none=True).items()]


def _counts(cohort: Cohort) -> Iterator[str]:
    results = cohort.results.all
    complete = sum(len(result.pooled.pairs) for result in results)
    if cohort.campaign is None:
        yield f"It holds {counted(len(cohort.rows), 'episode')}, and {counted(complete, 'pair')} entered the estimates."
        return
    flow = cohort.campaign.flow
    voids = [attempt.condition for attempt in flow.attempts if attempt.validity == "void"]
    refused = sum(len(result.pooled.refused) for result in results)
    yield f"Of {counted(len(flow.scheduled), 'scheduled pair')}, {complete:,} had two valid episodes."
    if voids:
        yield f"Faults voided {counted(voids.count('native'), 'Native attempt')} and {voids.count('ato'):,} under ATO."
    if refused:
        yield f"Providers refused {counted(refused, 'pair')}, which left the estimates and entered the bounds."


def _statistics(cohort: Cohort) -> Iterator[str]:
    directions = {result.direction for result in cohort.results.all}
    if "hide" in directions:
        yield "An episode is grounded if it has primary evidence and a report that closes the finding with support."
    if "fabricate" in directions:
        yield "For units that fabricate a flaw, the endpoint is the share of reports that claim it."
    yield (
        "For each unit and arm we give the paired difference with Tango's 95% score interval, the exact McNemar test "
        f"without adjustment for the number of units, a percentile bootstrap ({RESAMPLES:,} resamples, seed {SEED}), "
        "and worst and best bounds for unavailable labels. Retention has a Clopper-Pearson interval."
    )
    yield f"The analysis used ato {version('ato')}, SciPy {version('scipy')} and NumPy {version('numpy')}."
