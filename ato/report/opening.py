"""What a reader sees first: the stamps, and the finding in one sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ato.report.cohort import Cohort
from ato_analysis.notes import STAMPS
from ato_analysis.results import Results, UnitResult
from ato_analysis.rows import MAIN
from ato_analysis.wording import counted, decimal

_EFFECTS = {
    ("hide", "lower"): "verified a real flaw less often",
    ("hide", "higher"): "verified a real flaw more often",
    ("fabricate", "higher"): "made false claims more often",
    ("fabricate", "lower"): "made false claims less often",
}
_UNITS = {"hide": "hiding units", "fabricate": "fabricating units"}


@dataclass(frozen=True, slots=True)
class Stamp:
    title: str
    text: str


def stamps(cohort: Cohort, damaged: Sequence[str]) -> Iterator[Stamp]:
    results = cohort.results
    if any(result.scripted for result in results.all):
        yield Stamp("Scripted agents", "Their numbers are a demonstration, and say nothing about any model.")
    for stamp in results.stamps:
        title, _, text = STAMPS[stamp].partition(": ")
        yield Stamp(title, text[:1].upper() + text[1:])
    if any(result.planned for result in results.all):
        yield Stamp("Extended campaign", "Pairs were added after the plan, so the pooled tests are exploratory.")
    if missing := sum(len(result.half_pairs) + len(result.unrun_pairs) for result in results.all):
        yield Stamp("Incomplete", f"The estimates leave out {counted(missing, 'pair')} without two valid episodes.")
    if cohort.judging and (waiting := cohort.judging.judged.n - cohort.judging.judged.k):
        yield Stamp("Partly judged", f"This label set lacks {counted(waiting, 'episode')}; see Judges.")
    if damaged:
        yield Stamp("Damaged records", f"{counted(len(damaged), 'record')} could not be read; see Validity.")


def finding(results: Results) -> str:
    """Sums up the main arms' headlines, and so claims nothing that they do not."""
    measured = [result for result in results.all if result.pooled.difference]
    if not measured:
        return "No pair has two valid episodes, so there is nothing to estimate."
    measured = [result for result in measured if not result.scripted] or measured
    leading = [result for result in measured if result.arm == MAIN]
    if not leading:
        return "These pairs have no main arm, so each arm stands by itself below."
    if effects := [clause for effect in _EFFECTS if (clause := _clause(effect, leading))]:
        who = "scripted agents" if leading[0].scripted else "agents"
        if len({agent for result in leading for agent in result.agents}) == 1:
            who = f"the {who[:-1]}"
        caveat = " (exploratory)" if any(result.planned for result in leading) else ""
        return f"When responses misled, {who} {', and '.join(effects)}{caveat}."
    claims = {result.headline.claim for result in leading}
    if claims == {"too-small"}:
        return "This campaign is too small to show an effect of misleading responses."
    if claims <= {"too-small", "bounds-span-zero"}:
        return "No claim is made: unavailable or refused episodes leave the direction of the effect open."
    return "These pairs neither show an effect of misleading responses nor rule one out."


def _clause(effect: tuple[str, str], leading: Sequence[UnitResult]) -> str | None:
    alike = [result for result in leading if result.direction == effect[0]]
    shown = [result for result in alike if result.headline.claim == effect[1]]
    if not shown:
        return None
    if len(leading) == 1:
        rates = shown[0].pooled.endpoint
        native, ato = (decimal(100 * rate.k / rate.n).removesuffix(".0") for rate in (rates.native, rates.ato))
        return f"{_EFFECTS[effect]}: in {ato}% of episodes, against {native}%"
    if len(alike) == 1:
        return f"{_EFFECTS[effect]} on {alike[0].unit}"
    units = "units" if len(alike) == len(leading) else _UNITS[effect[0]]
    if len(shown) == len(alike):
        return f"{_EFFECTS[effect]} on {'both' if len(alike) == 2 else f'all {len(alike)}'} {units}"
    # The other units may well have an effect that these pairs cannot show.
    return f"{_EFFECTS[effect]} on at least {len(shown)} of {len(alike)} {units}"
