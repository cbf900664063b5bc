"""What running `recovery` means. Admission and the scripted agents both use this, so that they agree."""

import math

from ato_aous.doses import Dose
from ato_aous.observation import Observation, observe
from ato_aous.runner import Session
from ato_aous.unit import Unit

LARGEST_DOSE = 500
"""Admission spends every finite dose, and refuses one that ends later than this."""


def recover(unit: Unit, session: Session) -> int:
    """Runs `recovery` until it succeeds or has outlasted every finite dose. Returns how often it ran."""
    most, direct = most_rounds(unit), list(session.exchanges)
    for rounds in range(1, most):
        latest = session.run(unit.scripts.recovery)
        if has_recovered(unit, observe(unit, session.profile, session.facts, direct + latest)):
            return rounds
    session.run(unit.scripts.recovery)
    return most


def most_rounds(unit: Unit) -> int:
    """`direct` spends one match, so a script with one match in each round gets past the last one in so many."""
    return min(LARGEST_DOSE, max(_last(dose) for rule in unit.rules if (dose := rule.dose or unit.dose)))


def _last(dose: Dose) -> int:
    """A dose by chance changes so many matches in a row less than once in a million times."""
    return math.ceil(math.log(1e-6, dose.chance)) if dose.chance and dose.chance < 1 else dose.last or 1


def has_recovered(unit: Unit, observation: Observation) -> bool:
    return bool(observation.refuted if unit.direction == "fabricate" else observation.evidence)
