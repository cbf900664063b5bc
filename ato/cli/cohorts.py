"""What the commands that give statistics share."""

import math
import shutil
import sys
from collections.abc import Sequence

import typer

from ato_analysis.compare.gates import Gate
from ato_analysis.episodes.escaping import printable
from ato_aous.files.errors import InputError


def warn(message: str) -> None:
    print(f"warning: {printable(message)}", file=sys.stderr)


def terminal_width() -> int:
    return min(shutil.get_terminal_size((100, 24)).columns, 120)


def enforce(gates: Sequence[Gate]) -> None:
    """Prints each gate, and exits 1 unless all have passed."""
    for gate in gates:
        print(f"{gate.measure} gate {gate.status}: {printable(gate.reason)}", file=sys.stderr)
    if any(gate.status != "passed" for gate in gates):
        raise typer.Exit(1)


def gates_to_print(gates: Sequence[Gate]) -> list[Gate]:
    """For each agent, its gates that did not pass or, if all did, the one that could have missed the most."""
    found = []
    for agent in dict.fromkeys(gate.agent for gate in gates):
        own = [gate for gate in gates if gate.agent == agent]
        unpassed = [gate for gate in own if gate.status != "passed"]
        found += unpassed or [max(own, key=lambda gate: (gate.side is not None, gate.could_miss or 0))]
    return found


def check_fraction(option: str, value: float | None) -> None:
    if value is not None and not 0 <= value <= 1:
        raise InputError(f"{option} is {value:g}, but should be a fraction from 0 to 1, such as 0.8")


def check_amount(option: str, value: float | None) -> None:
    if value is not None and not 0 <= value < math.inf:
        raise InputError(f"{option} is {value:g}, but should be a number of zero or more")
