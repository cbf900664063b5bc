"""What `ato plan` takes to be true, from a pilot or from the user's words."""

from collections.abc import Callable
from pathlib import Path

from ato.results.cohort import Cohort, read_cohort, refusing
from ato.store.folder import Folder
from ato_analysis.compare.planning import Scenario, TwoAgents, from_pilot
from ato_analysis.episodes.escaping import printable
from ato_aous.files.errors import InputError


def read_pilot(path: Path, labels: str | None, warn: Callable[[str], object]) -> Cohort:
    # A campaign keeps its pilot in a folder inside its own.
    return read_cohort(Folder(path).pilot if Folder(path).pilot.is_dir() else path, labels, warn)


def pilot_scenarios(pilot: Cohort) -> tuple[list[Scenario], list[str]]:
    """Those of the units that were measured, and notes on what went wrong. Raises InputError if none was."""
    scenarios = from_pilot(pilot.results, pilot.rows)
    notes = []
    for result in pilot.results.all:
        estimate = result.pooled
        problems = [f"{result.name}: {problem.text}" for problem in result.headline.problems]
        notes += problems if estimate.shown_difference else [result.headline.text]
    if not scenarios:
        why = notes[0] if notes else pilot.results.account.summary
        raise InputError(printable(f"{pilot.sources[0].path}: there is nothing to plan from. {why}"))
    return scenarios, notes


def two_agents(first: str, second: str, pilot: Cohort | None) -> TwoAgents:
    """`first` and `second` are agents of the pilot or, without one, rates. Raises InputError otherwise."""
    if pilot:
        with refusing(f"{pilot.sources[0].path}: "):
            return TwoAgents.of_pilot(pilot.comparison, first, second)
    return TwoAgents(_rate(first), _rate(second))


def _rate(text: str) -> float:
    try:
        if 0 <= (rate := float(text)) <= 1:
            return rate
    except ValueError:
        pass
    raise InputError(printable(f'--compare has "{text}", but without --pilot takes two fractions, such as 0.8 0.5'))
