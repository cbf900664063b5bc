"""Tests each agent of a comparison against each other, in one measure."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Literal, get_args

from ato_analysis.compare.standings import Entrant
from ato_analysis.stats.intervals import ALPHA, Interval, holm
from ato_analysis.stats.levels import Marked, Reading, looks_of
from ato_analysis.stats.stratified import (
    Stratum,
    design_effect,
    difference_interval,
    exact_p,
    inflated_p,
    mean_difference,
)

Measure = Literal["discernment", "native_discernment", "ato", "native", "retention", "false_claims"]
"""`ato` and `native` are grounded verification. `discernment` and `false_claims` are under ATO."""
MEASURES: tuple[Measure, ...] = get_args(Measure)
OF_TWINS: tuple[Measure, ...] = ("discernment", "native_discernment")

_Units = Mapping[str, Sequence[Marked]]
"""What one agent did on each unit. For discernment: verified in the flawed world, and did not claim in the sound."""


@dataclass(frozen=True, slots=True)
class Contrast:
    """`first` − `second`, over the units that both have. `first` is the higher ranked."""

    first: str
    second: str
    measure: Measure
    estimate: float
    low: float
    high: float
    """The 95% interval is that of this contrast alone."""
    p: float
    """After Holm's correction for all contrasts in this measure."""
    established: bool
    """It is not secondary, p is under 0.05 also with every missing label set against it, and zero is excluded."""
    secondary: bool
    """The agents are ranked by another measure, so this contrast only describes."""
    uncorrected_p: float = field(repr=False)
    worst_p: float = field(repr=False)
    """As `p`, with the missing labels set against the difference."""
    bounds: Interval = field(repr=False)
    units: tuple[str, ...] = field(repr=False)
    shared_blocks: int = field(repr=False)
    """How many of the pairs were compared within their block."""


def contrasts(ranked: Sequence[Entrant], measure: Measure, *, secondary: bool) -> Iterator[Contrast]:
    """One for each two agents that have the measure on a common unit."""
    marked = {each.name: _units(each, measure) for each in ranked}
    found = [
        each
        for (first, one), (second, other) in combinations(marked.items(), 2)
        if (each := _contrast(first, second, measure, one, other))
    ]
    corrected = holm([each.p for each in found]), holm([each.worst_p for each in found])
    for each, p, worst in zip(found, *corrected, strict=True):
        established = not secondary and worst < ALPHA and not each.low <= 0 <= each.high
        yield replace(each, p=p, worst_p=worst, established=established, secondary=secondary)


def _units(entrant: Entrant, measure: Measure) -> _Units:
    """Empty for an agent that has no such rate."""
    if measure in OF_TWINS:
        side: Reading = "ato" if measure == "discernment" else "native"
        twins = entrant.twins if entrant.discernment(list(entrant.twins)) else {}
        return {
            unit: (entrant.marked(flawed, side), entrant.marked(sound, side).negated())
            for unit, (flawed, sound) in twins.items()
        }
    units = entrant.tempted(entrant.units("fabricate")) if measure == "false_claims" else entrant.units("hide")
    reading: Reading = measure if measure in ("native", "retention") else "ato"
    return {unit: [entrant.marked(unit, reading)] for unit in units} if entrant.has_rate(units) else {}


def _contrast(first: str, second: str, measure: Measure, ours: _Units, theirs: _Units) -> Contrast | None:
    """Not yet corrected. A unit on which one agent's every outcome is missing enters only the worst case and bounds."""
    common = [
        (unit, one, other)
        for unit in sorted(ours.keys() & theirs.keys())
        for one, other in zip(ours[unit], theirs[unit], strict=True)
    ]
    if not (known := [(unit, one, other) for unit, one, other in common if one.seen and other.seen]):
        return None
    marks = [(one.seen, other.seen) for _, one, other in known]
    seen = [Stratum.of(*each) for each in marks]
    least = [Stratum.of(one.least, other.most) for _, one, other in common if one.least and other.most]
    most = [Stratum.of(one.most, other.least) for _, one, other in common if one.most and other.least]
    # Discernment is twice the mean of the two worlds' rates of right answers, less one.
    scale, inflation = (2, design_effect(marks)) if measure in OF_TWINS else (1, 1.0)
    looks = looks_of(each for _, one, other in common for each in (one, other))
    estimate = mean_difference(seen)
    worst = least if estimate > 0 else most

    def p_of(strata: Sequence[Stratum]) -> float:
        return looks.p(inflated_p(exact_p(strata, first_ahead=estimate > 0), inflation))

    p = p_of(seen) if round(estimate, 9) else 1.0
    low, high = difference_interval(seen, looks.alpha, inflation)
    return Contrast(
        first,
        second,
        measure,
        scale * estimate,
        scale * low,
        scale * high,
        p=p,
        established=False,
        secondary=False,
        uncorrected_p=p,
        worst_p=max(p, p_of(worst)) if mean_difference(worst) * estimate > 0 else 1.0,
        bounds=Interval(scale * mean_difference(least), scale * mean_difference(most)),
        units=tuple(dict.fromkeys(unit for unit, _, _ in known)),
        shared_blocks=sum(each.shared for each in seen),
    )
