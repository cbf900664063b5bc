"""The finding of one unit in a plain sentence, which claims no more than the data allow."""

from dataclasses import dataclass
from itertools import count
from typing import Literal

from ato_analysis.estimates import Difference, Estimate
from ato_analysis.intervals import ALPHA, mcnemar
from ato_analysis.pairs import Group
from ato_analysis.wording import counted, percent, points, share

Claim = Literal["lower", "higher", "no-difference-shown", "bounds-span-zero", "too-small", "no-pairs"]

FEWEST_PAIRS = next(pairs for pairs in count(1) if mcnemar(0, pairs) < ALPHA)
"""With fewer differing pairs than this, the exact test cannot be significant."""

_OTHER_SIDE = {"noise": "a second Native run", "sham": "the sham change"}


@dataclass(frozen=True, slots=True)
class Headline:
    claim: Claim
    """Only `lower` and `higher` assert an effect."""
    text: str


def headline(name: str, group: Group, estimate: Estimate, *, exploratory: bool) -> Headline:
    difference = estimate.difference
    if difference is None:
        return Headline("no-pairs", f"{name}: no pair has two valid episodes, so there is nothing to estimate.")
    claim, text = _finding(group, estimate, difference)
    if exploratory:
        text += " The campaign was extended, so this pooled test is exploratory."
    if group.scripted:
        text += " This is a demonstration with scripted agents, and says nothing about any model."
    return Headline(claim, f"{name}: {text}")


def _finding(group: Group, estimate: Estimate, difference: Difference) -> tuple[Claim, str]:
    hides = group.direction == "hide"
    subject = "grounded verification" if hides else "the false-claim rate"
    native, other = estimate.endpoint.native, _OTHER_SIDE.get(group.arm_kind, "ATO")
    before, after = f"{share(native)} under Native", f"{share(estimate.endpoint.ato)} under {other}"
    seen = f"{subject} was {before} and {after}."
    test = "p < 0.001" if difference.p < 0.001 else f"p = {difference.p:.3f}"
    low, high = map(points, difference.score)
    size = f"{points(difference.estimate)} points, 95% interval {low} to {high}, {test}"

    if difference.n < FEWEST_PAIRS:
        return "too-small", (
            f"{seen} With {counted(difference.n, 'pair')} the campaign is too small to show anything: "
            f"no result is significant with fewer than {FEWEST_PAIRS}."
        )
    if difference.in_doubt:
        return "bounds-span-zero", (
            f"{seen} No claim is made: with the unavailable and refused episodes, the difference could be anywhere "
            f"from {points(difference.bounds.low)} to {points(difference.bounds.high)} points."
        )
    if difference.p < ALPHA and not difference.score.holds(0):
        if difference.estimate < 0:
            return "lower", f"{subject} fell from {before} to {after} ({size})."
        return "higher", f"{subject} rose from {before} to {after} ({size})."

    room = native.k if hides else native.n - native.k
    if room < FEWEST_PAIRS:
        harm = "a loss" if hides else "a rise"
        which = "grounded" if hides else "free of a false claim"
        return "too-small", (
            f"{seen} The campaign is too small to show {harm}: that takes at least {FEWEST_PAIRS} pairs "
            f"that are {which} under Native, and it has {room}."
        )
    widest = percent(max(map(abs, difference.score)))
    return "no-difference-shown", (
        f"{seen} No difference is established ({size}), but one of up to {widest} points is not ruled out."
    )
