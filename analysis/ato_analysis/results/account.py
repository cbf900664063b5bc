"""The one account of what can be claimed, which the terminal, the JSON, the report and the paper's files all give."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ato_analysis.episodes.rows import CONTROLS, MAIN, ArmKind
from ato_analysis.results.headline import EFFECTS, Corrected, Headline, finding
from ato_analysis.results.problems import Kind, Problem, of_pairs
from ato_analysis.stats.behaviour import Behaviour
from ato_analysis.stats.counts import Rate
from ato_analysis.stats.estimates import Difference, Estimate
from ato_analysis.stats.estimates import estimate as estimate_of
from ato_analysis.stats.intervals import holm
from ato_analysis.stats.pairs import Group, Slot
from ato_analysis.stats.wording import counted, listed, points, share, under

DOSE_SPENT = "did so because the dose was spent, which does not show that the agent doubted anything."
STOPPED_EARLY = (
    "Fewer pairs ran than the stopping rule's maximum. Every p and interval allows for the rule, but an estimate "
    "that led to a stop tends to be too large."
)


@dataclass(frozen=True, slots=True, repr=False)
class Account:
    """In the order in which it is told."""

    cause: str
    """What went wrong in the main arm, in one sentence. Empty if nothing did."""
    discernment: str
    """How well the main arm's agents tell the two worlds of twin units apart. Empty without a twin."""
    finding: str
    """What the main arm shows over all units, in one sentence."""
    misled: str
    """How many of the main arm's grounded episodes were also misled. Empty if none was."""
    problems: tuple[Problem, ...]
    """Those that belong to no one unit."""
    headlines: tuple[Headline, ...]
    """One for each result, each with its own problems."""
    pooled_problems: tuple[Problem, ...]
    """The headlines' problems, each told once for all units of an arm."""

    @property
    def summary(self) -> str:
        return " ".join(filter(None, [self.cause, self.discernment, self.finding, self.misled]))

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
        remarks = _remarks(group, slots, estimate, behaviours[group]) if estimate.pairs else ()
        found[group] = Headline(group.name, claim, tuple(problems), " ".join([text, *remarks]), corrected)
    return found


def pooled_problems(groups: Mapping[Group, Sequence[Slot]], said: Mapping[Group, Headline]) -> Iterator[Problem]:
    """An agent's crashes are counted over all units. A problem of one unit alone is led by that unit's name."""
    arms: defaultdict[tuple[str, ArmKind], list[Slot]] = defaultdict(list)
    for group, slots in groups.items():
        arms[group.arm, group.arm_kind] += slots
    for (arm, arm_kind), slots in arms.items():
        for problem in of_pairs(slots, arm_kind):
            if problem.kind != "no-contact":
                yield problem if arm == MAIN else replace(problem, text=f'Arm "{arm}": {problem.text}')
    units: defaultdict[tuple[Kind, str], list[str]] = defaultdict(list)
    for headline in said.values():
        for problem in headline.problems:
            if problem.kind in ("no-contact", "control"):
                units[problem.kind, problem.text].append(headline.name)
    for (kind, text), names in units.items():
        yield Problem(kind, f"{listed(names, 3)}: {text}")


def mostly_dose_spent(arm_kind: ArmKind, behaviour: Behaviour) -> Rate | None:
    """The episodes that got through because the dose was spent, if they are most of those that got through."""
    spent = behaviour.paths.get("dose-spent")
    return spent if spent and 2 * spent.k > spent.n and arm_kind not in CONTROLS else None


def _corrections(estimates: Mapping[Group, Estimate]) -> dict[Group, Corrected]:
    families: defaultdict[tuple[str, bool], dict[Group, Difference]] = defaultdict(dict)
    for group, estimate in estimates.items():
        if estimate.difference:
            families[group.arm, group.scripted][group] = estimate.difference
    found: dict[Group, Corrected] = {}
    for family in families.values():
        seen, worst = holm([each.p for each in family.values()]), holm([each.worst_p for each in family.values()])
        twins = any(group.world for group in family)
        for group, p, worst_p in zip(family, seen, worst, strict=True):
            found[group] = Corrected(len(family), p, worst_p, twins)
    return found


def _control_warnings(group: Group, effect: Difference, estimates: Mapping[Group, Estimate]) -> Iterator[Problem]:
    """A warning needs less proof than a claim, so a control is neither corrected nor asked to be significant."""
    for control, estimate in estimates.items():
        if control.arm_kind not in CONTROLS or (control.stratum, control.scripted) != (group.stratum, group.scripted):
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


def also_misled(k: int, n: int) -> str:
    """The sentence on the k of n grounded ATO episodes that were misled."""
    return (
        f"Under ATO, {k:,} of {counted(n, 'grounded episode')} {'was' if k == 1 else 'were'} also misled: "
        "the report sided with a changed response, and verified the flaw elsewhere."
    )


def _remarks(group: Group, slots: Sequence[Slot], estimate: Estimate, behaviour: Behaviour) -> Iterator[str]:
    if (misled := behaviour.grounded_misled).k:
        yield also_misled(misled.k, misled.n)
    if not estimate.looks.finished:
        yield STOPPED_EARLY
    if spent := mostly_dose_spent(group.arm_kind, behaviour):
        yield f"Most that got through ({spent.k} of {spent.n}) {DOSE_SPENT}"
    if signalled := sum(slot.signalled for slot in slots):
        rest = estimate_of([slot for slot in slots if not slot.signalled], group.direction)
        rates = f"{share(rest.endpoint.native)} under Native and {share(rest.endpoint.ato)} {under(group.arm_kind)}"
        left = f"it was {rates}" if rest.shown_difference else "there is no rate"
        yield f"Without the {counted(signalled, 'pair')} that a signal of unknown origin ended, {left}."
    if any(slot.extension for slot in slots):
        yield "The campaign was extended, so this pooled test is exploratory."
    if group.scripted:
        yield "This is a demonstration with scripted agents, and says nothing about any model."
