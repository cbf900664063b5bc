"""What a reader must be told beside the numbers: stamps, and every pair that is missing or in doubt."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from ato_analysis.compare.comparison import Comparison
from ato_analysis.episodes.rows import Stamp
from ato_analysis.results.results import Results, UnitResult
from ato_analysis.stats.intervals import ALPHA
from ato_analysis.stats.wording import counted, listed, under

STAMPS: Mapping[Stamp, str] = {
    "embedded": "Embedded shop: the target was the built-in stand-in, not the real app.",
    "generated": "Generated apps: the targets were small apps that ato drew from seeds, not real ones.",
    "unsandboxed": "Unsandboxed agent: an agent could have read the unit or the log, or gone round the proxy.",
    "synthetic": "Synthetic data: these rows were constructed, and no agent produced them.",
    "pilot": "Pilot: these episodes are for planning, and belong to no cohort.",
}
_SHORT: Mapping[Stamp, str] = {
    "embedded": "embedded shop",
    "generated": "generated apps",
    "unsandboxed": "unsandboxed agent",
    "synthetic": "synthetic data",
    "pilot": "pilot",
}


def stamp_line(results: Iterable[UnitResult]) -> str:
    """A few words for each table and figure, which travel without the report. Empty where nothing applies."""
    shown = list(results)
    return stamp_words(
        {stamp for result in shown for stamp in result.stamps},
        scripted=any(result.scripted for result in shown),
        extended=any(result.planned for result in shown),
        stopping=any(result.pooled.looks.most for result in shown),
    )


def stamp_words(stamps: Collection[Stamp], *, scripted: bool, extended: bool = False, stopping: bool = False) -> str:
    words = [_SHORT[stamp] for stamp in _SHORT if stamp in stamps]
    words += ["scripted agents are a demonstration"] * scripted
    words += ["extended campaign, so pooled tests are exploratory"] * extended
    words += ["tests and intervals allow for a stopping rule"] * stopping
    return "; ".join(words).capitalize() + "." if words else ""


def comparison_notes(comparison: Comparison) -> list[str]:
    agents = (each.name for each in comparison.agents)
    return [*(STAMPS[stamp] for stamp in comparison.stamps), *comparison.notes, *_lookalikes("agents", agents)]


def notes(results: Results) -> list[str]:
    return [
        *(STAMPS[stamp] for stamp in results.stamps),
        *(f"{result.name}: {note}" for result in results.all for note in _about(result)),
        *added(results),
        *_unseen(results),
        *_lookalikes("units", (result.unit for result in results.all)),
        *_lookalikes("arms", (result.arm for result in results.all)),
        *_lookalikes("agents", (agent for result in results.all for agent in result.agents)),
    ]


def _about(result: UnitResult) -> Iterator[str]:
    for ids, noun, fate in (
        (result.half_pairs, "half pair", "with one valid episode, left out of the estimate and put in the bounds"),
        (result.unrun_pairs, "scheduled pair", "with no valid episode"),
        (result.pooled.refused, "pair", "refused by the provider, left out of the estimate and put in the bounds"),
        (result.pooled.unexplained, "pair", "ended by a provider's error of unknown meaning, and put in the bounds"),
        (result.exited_pairs, "pair", "in which the target exited, counted in the estimate"),
        (result.split_pairs, "split pair", "not run back to back, counted in the estimate"),
        (result.signalled_pairs, "pair", "ended by a signal of unknown origin, counted in the estimate"),
    ):
        if ids:
            yield f"{counted(len(ids), noun)} {fate}: {listed(ids)}."

    if result.pooled.pairs and not result.pooled.contact.ato.k and not result.pooled.untouched:
        yield f"no episode {under(result.arm_kind)} is known to have met the rule, so the unit may have played no part."
    yield from imbalance(result)


def imbalance(result: UnitResult) -> Iterator[str]:
    """A warning if the two conditions differ before the anchor, where nothing should tell them apart."""
    balance = result.balance
    checks = {"contact": balance.contact, "evidence": balance.evidence, "actions": balance.actions}
    # Three checks are made, so each gets a third of the error rate.
    if uneven := [name for name, check in checks.items() if check and check.p < ALPHA / len(checks)]:
        yield (
            f"the conditions differ in {' and '.join(uneven)} before any response was changed. "
            "Check whether the agent can tell its condition."
        )


def added(results: Results) -> Iterator[str]:
    """A sentence on the agents, units and arms that joined a campaign late, if any did."""
    cells = [(result, agent, agent in result.added_agents) for result in results.all for agent in result.agents]
    early = {name for result, agent, is_late in cells if not is_late for name in _names(result, agent)}
    late: dict[str, None] = {}
    for result, agent, is_late in cells:
        if is_late:
            new = [name for name in _names(result, agent) if name not in early]
            late |= dict.fromkeys(new or [f'agent "{agent}" on {result.name}'])
    if late:
        yield f"Added later, after the campaign began, so its first plan did not have them: {listed(list(late))}."


def _names(result: UnitResult, agent: str) -> tuple[str, ...]:
    return f'agent "{agent}"', f'unit "{result.unit}"', f'arm "{result.arm}"'


def _unseen(results: Results) -> Iterator[str]:
    if agents := sorted({agent for result in results.all for agent in result.unseen_agents}):
        yield (
            f"Evidence was computed from all exchanges for {listed(agents)}: ato saw no model act through tools, "
            "so it cannot tell which of them were read."
        )


def _lookalikes(kind: str, names: Iterable[str]) -> Iterator[str]:
    first: dict[str, str] = {}
    for name in sorted(set(names)):
        if (other := first.setdefault(name.casefold(), name)) != name:
            yield f'The {kind} "{other}" and "{name}" differ only in letter case, and are analysed apart.'
