"""The baseline that a new run is held to, and the size that a gate against it needs."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from ato.plan.frozen import FrozenGate, Plan
from ato.plan.schedule import Schedule
from ato.records.attempt import sha256
from ato.records.labels import RULES
from ato.results.cohort import differences, read_cohort, refusing
from ato.results.rows import scheduled_pair
from ato.results.sources import Source
from ato_analysis import Flow
from ato_analysis.compare.gate_planning import MOST_BLOCKS, Baseline, GateForecast, forecast_gate, pairs_for_gate
from ato_analysis.compare.gates import Gate
from ato_analysis.compare.regression import Agents, main_arm, regression, unreachable
from ato_analysis.episodes.rows import CONDITIONS
from ato_analysis.stats.wording import counted, listed


def agents_of(source: Source) -> Agents:
    """Raises InputError for rows that contradict each other."""
    with refusing(f"{source.path or source.name}: "):
        return main_arm(source.rows, source.flow)


def read_baseline(path: Path, warn: Callable[[str], object]) -> Source:
    """A campaign's folder, with the rule judge's labels, or an episodes file. Raises InputError otherwise."""
    return read_cohort(path, None, warn).sources[0]


class BaselineGate:
    """The gate of `--max-drop` against one baseline."""

    def __init__(self, baseline: Source, allowed: float) -> None:
        self._source, self._allowed = baseline, allowed
        self.agents = agents_of(baseline)

    @property
    def frozen(self) -> FrozenGate:
        """Its digest covers the endpoints alone, so that a folder and its episodes.csv are one baseline anywhere."""
        pairs = [
            json.dumps([agent, group.stratum, slot.id, *map(slot.endpoint, CONDITIONS)])
            for agent, units in self.agents.items()
            for group, slots in units.items()
            for slot in slots
            if slot.pair
        ]
        return FrozenGate(max_drop=self._allowed, baseline=sha256("\n".join(sorted(pairs)).encode()))

    def unplanned(self, plan: Plan) -> list[str]:
        """Why this plan could never pass, whatever its episodes."""
        block = [scheduled_pair(plan, pair) for pair in Schedule(plan, 1)]
        found = unreachable(main_arm([], Flow(block, [])), self.agents)
        return [f'agent "{agent}": {why}' if agent else why for agent, why in found]

    def outdated(self) -> str | None:
        """A warning if the baseline was labelled by other rules than a new run is."""
        if not (others := {row.rules for row in self._source.rows} - {None, RULES}):
            return None
        return (
            f"warning: the baseline was labelled by version {listed(sorted(map(str, others)))} of the rules, and this "
            f"run is by version {RULES}. That alone can cause or hide a drop, so run the baseline again with this ato."
        )

    def check(self, new: Source) -> tuple[list[Gate], list[str]]:
        """The gates, and notes on what they leave out."""
        found = regression(agents_of(new), self.agents, self._allowed)
        damaged = any(problem.kind == "damaged" for source in (new, self._source) for problem in source.problems)
        return found.gates(damaged=damaged), found.notes

    def differences(self, new: Source) -> list[str]:
        """In what the two runs' designs differ, which may explain a drop."""
        return [problem.text for problem in differences([new, self._source])]


def size_gate(
    baseline: Baseline, allowed: float, *, exists: bool, pairs: Sequence[int], wanted: float, workers: int
) -> tuple[list[GateForecast], int | None, str]:
    """A forecast for each number of pairs, the pairs that the gate needs, and a sentence on those.

    A baseline that `exists` keeps its size. Any other is taken to be as large as the new run.
    """
    needed = pairs_for_gate(baseline, allowed, wanted)
    aim = f"for an unchanged agent to pass 95% of the time, and for {wanted:.0%} power against twice the allowed drop"
    note = f"Even {MOST_BLOCKS:,} pairs are too few {aim}. Allow a larger drop."
    if needed:
        note = f"The baseline and the new run each need about {counted(needed, 'pair')} of each agent and unit {aim}."
    sizes = pairs or ([baseline.pairs] if exists else [needed] if needed else [])
    forecasts = [
        forecast_gate(baseline if exists else baseline.resized(most), allowed, most, workers=workers) for most in sizes
    ]
    return forecasts, needed, note
