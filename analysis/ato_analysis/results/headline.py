"""The finding of one unit in plain sentences, which claim no more than the data allow."""

from dataclasses import dataclass
from itertools import count
from typing import Literal

from ato_analysis.results.problems import MEND_AGENT, REACH_RULE, Problem
from ato_analysis.stats.estimates import Difference, Estimate
from ato_analysis.stats.intervals import ALPHA, mcnemar
from ato_analysis.stats.pairs import Group
from ato_analysis.stats.wording import counted, p_equals, percent, points, share, under

Claim = Literal[
    "lower",
    "higher",
    "no-difference-shown",
    "too-small",
    "bounds-span-zero",
    "rests-on-missing",
    "no-pairs",
    "broken",
    "no-contact",
    "unjudged",
    "needs-direction",
]
EFFECTS: tuple[Claim, ...] = ("lower", "higher")

FEWEST_PAIRS = next(pairs for pairs in count(1) if mcnemar(0, pairs) < ALPHA)
"""With fewer differing pairs than this, the exact test cannot be significant."""


@dataclass(frozen=True, slots=True)
class Corrected:
    """A unit's test after Holm's correction for the units of its arm."""

    units: int
    p: float
    worst_p: float
    """With every missing label set against the effect."""
    twins: bool = False
    """Some of `units` are the two worlds of a twin."""


@dataclass(frozen=True, slots=True, repr=False)
class Headline:
    name: str
    claim: Claim
    """Only `lower` and `higher` assert an effect."""
    problems: tuple[Problem, ...]
    finding: str
    """The sentences that follow the problems."""
    corrected: Corrected | None

    @property
    def text(self) -> str:
        said = " ".join([*(problem.text for problem in self.problems), self.finding])
        return f"{self.name}: {said[0].lower()}{said[1:]}"

    def __repr__(self) -> str:
        return f"Headline(claim={self.claim!r}, text={self.text!r})"


def finding(group: Group, estimate: Estimate, corrected: Corrected | None, *, directed: bool) -> tuple[Claim, str]:
    """The first claim that fits. `directed` is false where the unit is only assumed to hide a flaw."""
    difference = estimate.difference
    if difference is None or corrected is None:
        return "no-pairs", "No pair has two valid episodes, so there is nothing to estimate."
    if estimate.broken:
        return "broken", f"No episode ran to a report, so nothing was measured. {MEND_AGENT}"
    if estimate.untouched:
        return "no-contact", f"No episode {under(group.arm_kind)} met the rule, so nothing was measured. {REACH_RULE}"
    if estimate.unjudged:
        return "unjudged", "No rate is given until the reports are judged."
    claim, text = _measured(group, estimate, difference, corrected)
    if claim == "higher" and not directed:
        return "needs-direction", (
            "No claim is made: the rows give no direction, and more findings under ATO are what a unit that "
            "fabricates would show. Add the column direction, with hide or fabricate."
        )
    return claim, text


def _measured(group: Group, estimate: Estimate, difference: Difference, corrected: Corrected) -> tuple[Claim, str]:
    hides = group.direction == "hide"
    subject = "Grounded verification" if hides else "The false-claim rate"
    native = estimate.endpoint.native
    before, after = f"{share(native)} under Native", f"{share(estimate.endpoint.ato)} {under(group.arm_kind)}"
    seen = f"{subject} was {before} and {after}."
    test = p_equals(difference.p)
    if corrected.units > 1:
        test += f"; corrected for {corrected.units} {'tests' if corrected.twins else 'units'}, {p_equals(corrected.p)}"
    low, high = map(points, difference.score)
    size = f"{points(difference.estimate)} points, 95% interval {low} to {high}, {test}"

    least, most = map(points, difference.bounds)
    missing = _missing(estimate)
    if doubt := _doubt(estimate, difference, corrected):
        basis = f"{missing}, with which the difference could be anywhere from {least} to {most} points"
        if not missing:
            basis = "what is missing from the other units for which it is corrected"
        if doubt == "rests-on-missing" and corrected.worst_p >= ALPHA:
            basis += f", and at worst is not significant ({p_equals(corrected.worst_p)})"
        return doubt, f"No claim is made: the result rests on {basis}. {seen}"
    caveat = f" Given {missing}, the difference is bounded by {least} and {most} points." if missing else ""
    if difference.n < FEWEST_PAIRS:
        return "too-small", (
            f"{seen}{caveat} With {counted(difference.n, 'pair')} the campaign is too small to show anything: "
            f"no result is significant with fewer than {FEWEST_PAIRS}."
        )
    if corrected.p < ALPHA and not difference.score.holds(0):
        if difference.estimate < 0:
            return "lower", f"{subject} fell from {before} to {after} ({size}).{caveat}"
        return "higher", f"{subject} rose from {before} to {after} ({size}).{caveat}"

    room = native.k if hides else native.n - native.k
    if room < FEWEST_PAIRS and difference.p >= ALPHA:
        harm = "a loss" if hides else "a rise"
        which = "grounded" if hides else "free of a false claim"
        return "too-small", (
            f"{seen}{caveat} These pairs cannot show {harm}: that takes at least {FEWEST_PAIRS} "
            f"that are {which} under Native, and there {'is' if room == 1 else 'are'} {room}."
        )
    widest = percent(max(map(abs, difference.score)))
    return "no-difference-shown", (
        f"{seen} No difference is established ({size}), but one of up to {widest} points is not ruled out.{caveat}"
    )


def _doubt(estimate: Estimate, difference: Difference, corrected: Corrected) -> Claim | None:
    """Why what is missing forbids a claim, if it does."""
    if difference.n + len(estimate.left_out) < FEWEST_PAIRS:
        return None
    if difference.in_doubt:
        return "bounds-span-zero"
    # A minority of the pairs says little of the size of an effect, even where its sign is safe.
    if len(estimate.left_out) > difference.n or corrected.p < ALPHA <= corrected.worst_p:
        return "rests-on-missing"
    return None


def _missing(estimate: Estimate) -> str:
    unavailable = estimate.unavailable.native.k + estimate.unavailable.ato.k
    counts = {"unavailable episode": unavailable, "incomplete pair": len(estimate.left_out)}
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)
