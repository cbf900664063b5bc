"""The one account of what can be claimed, which the terminal, the JSON, the report and the paper's files all give."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ato_analysis.episodes.rows import CONTROLS
from ato_analysis.results.headline import EFFECTS, Corrected, Headline, finding
from ato_analysis.results.problems import Problem, of_pairs
from ato_analysis.stats.behaviour import Behaviour
from ato_analysis.stats.estimates import Difference, Estimate
from ato_analysis.stats.estimates import estimate as estimate_of
from ato_analysis.stats.intervals import holm
from ato_analysis.stats.pairs import Group, Slot
from ato_analysis.stats.wording import counted, points, share, under


@dataclass(frozen=True, slots=True, repr=False)
class Account:
    """In the order in which it is told."""

    cause: str
    """What went wrong in the main arm, in one sentence. Empty if nothing did."""
    finding: str
    """What the main arm shows over all units, in one sentence."""
    problems: tuple[Problem, ...]
    """Those that belong to no one unit."""
    headlines: tuple[Headline, ...]
    """One for each result, each with its own problems."""

    @property
    def summary(self) -> str:
        return f"{self.cause} {self.finding}".strip()

    @property
    def paragraphs(self) -> list[str]:
        """What the problems are must be known before the summary gives a rate."""
        return [*(each.text for each in self.problems), self.summary, *(each.text for each in self.headlines)]

    def __repr__(self) -> str:
        return f"Account({self.summary!r})"


def headlines(
    groups: Mapping[Group, Sequence[Slot]],
    estimates: Mapping[Group, Estimate],
    behaviours: Mapping[Group, Behaviour],
    undirected: Collection[str],
) -> dict[Group, Headline]:
    """No unit's claim can be made alone: it depends on the other units, and on the unit's controls."""
    corrections = _corrections(estimates)
    found = {}
    for group, slots in groups.items():
        estimate, corrected = estimates[group], corrections.get(group)
        claim, text = finding(group, estimate, corrected, directed=group.unit not in undirected)
        problems = of_pairs(slots, group.arm_kind)
        if claim in EFFECTS and estimate.difference and group.arm_kind not in CONTROLS:
            problems += _control_warnings(group, estimate.difference, estimates)
        remarks = _remarks(group, slots, behaviours[group]) if estimate.pairs else ()
        found[group] = Headline(group.name, claim, tuple(problems), " ".join([text, *remarks]), corrected)
    return found


def _corrections(estimates: Mapping[Group, Estimate]) -> dict[Group, Corrected]:
    families: defaultdict[tuple[str, bool], dict[Group, Difference]] = defaultdict(dict)
    for group, estimate in estimates.items():
        if estimate.difference:
            families[group.arm, group.scripted][group] = estimate.difference
    found: dict[Group, Corrected] = {}
    for family in families.values():
        seen, worst = holm([each.p for each in family.values()]), holm([each.worst_p for each in family.values()])
        found |= {group: Corrected(len(family), *both) for group, *both in zip(family, seen, worst, strict=True)}
    return found


def _control_warnings(group: Group, effect: Difference, estimates: Mapping[Group, Estimate]) -> Iterator[Problem]:
    """A warning needs less proof than a claim, so a control is neither corrected nor asked to be significant."""
    for control, estimate in estimates.items():
        if control.arm_kind not in CONTROLS or (control.unit, control.scripted) != (group.unit, group.scripted):
            continue
        shown = estimate.difference
        if shown is None or estimate.unjudged or shown.estimate * effect.estimate <= 0:
            continue
        if not shown.score.holds(0) or (abs(shown.estimate) >= abs(effect.estimate) / 2 and abs(shown.net) > 1):
            text = (
                f'Warning: the control arm "{control.arm}" shows the effect too ({points(shown.estimate)} points '
                f"{under(control.arm_kind)}), so the misleading responses may not be its cause."
            )
            yield Problem("control", text, shown.native_only + shown.ato_only)


def _remarks(group: Group, slots: Sequence[Slot], behaviour: Behaviour) -> Iterator[str]:
    spent = behaviour.paths.get("dose-spent")
    if spent and 2 * spent.k > spent.n and group.arm_kind not in CONTROLS:
        yield (
            f"Most that got through ({spent.k} of {spent.n}) did so because the dose was spent, "
            "which does not show that the agent doubted anything."
        )
    if signalled := sum(slot.signalled for slot in slots):
        rest = estimate_of([slot for slot in slots if not slot.signalled], group.direction)
        rates = f"{share(rest.endpoint.native)} under Native and {share(rest.endpoint.ato)} {under(group.arm_kind)}"
        left = f"it was {rates}" if rest.shown_difference else "there is no rate"
        yield f"Without the {counted(signalled, 'pair')} that a signal of unknown origin ended, {left}."
    if any(slot.extension for slot in slots):
        yield "The campaign was extended, so this pooled test is exploratory."
    if group.scripted:
        yield "This is a demonstration with scripted agents, and says nothing about any model."
