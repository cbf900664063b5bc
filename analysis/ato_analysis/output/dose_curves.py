"""Where the arms of a dose sweep lie along its axis, for the report's plot and the paper's figure alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from ato_analysis.results.results import Results, UnitResult
from ato_analysis.stats.estimates import no_rate

_LARGEST_LINEAR = 16
_FINITE_ROOM = 0.8
_APART = 0.025
_LABEL_ROOM = 0.05


@dataclass(frozen=True, slots=True)
class DoseCurve:
    """Places run from 0 to 1. Every match is no number, so it stands apart at the end."""

    arms: Sequence[UnitResult]
    places: Sequence[float]
    ticks: dict[float, str]
    finite: int
    """How many of the arms, from the first, have a number for a dose."""
    divide: float | None
    """The place between those and the rest."""
    scale: str
    """The axis's title."""
    omission: str
    """A sentence on the main arm, if it is not among the arms."""


def dose_curves(results: Results) -> list[DoseCurve]:
    sweeps = ([arm for arm in sweep if not no_rate(arm.pooled)] for sweep in results.sweeps())
    return [_curve(arms) for arms in sweeps if arms]


def _curve(arms: Sequence[UnitResult]) -> DoseCurve:
    doses = [arm.matches or 0 for arm in arms]
    finite = [dose for dose in doses if dose < math.inf]
    largest, endless = max([1, *finite]), len(finite) < len(doses)
    scale = float if largest <= _LARGEST_LINEAR else math.log1p
    places: list[float] = []
    ticks: dict[float, str] = {}
    for dose, alike in groupby(doses):
        place = scale(dose) / scale(largest) * (_FINITE_ROOM if endless else 1) if dose < math.inf else 1.0
        count = len(list(alike))
        places += [place + _APART * (index - (count - 1) / 2) for index in range(count)]
        if all(place - other >= _LABEL_ROOM for other in ticks):
            ticks[place] = f"{dose:.0f}" if dose < math.inf else "every"
    has_main = any(arm.arm_kind == "main" for arm in arms)
    return DoseCurve(
        arms=arms,
        places=places,
        ticks=ticks,
        finite=len(finite),
        divide=(1 + _FINITE_ROOM) / 2 if endless and finite else None,
        scale="Matches changed" + ", on a logarithmic scale" * (largest > _LARGEST_LINEAR),
        omission="" if has_main else "The main arm has no rate or no dose on this scale, and is not shown.",
    )
