"""Ends a unit early by the plan's stopping rule: once its effect is established, or once the gate is decided."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ato.plan.schedule import PlannedPair, Schedule
from ato.records.attempt import Attempt
from ato.records.endings import Validity
from ato.results.rows import attempt_row, episode_row, scheduled_pair
from ato_analysis import AttemptRow, EpisodeRow, Flow, ScheduledPair
from ato_analysis.compare.regression import Agents, main_arm, regression
from ato_analysis.episodes.rows import MAIN
from ato_analysis.results.stopping import is_established
from ato_analysis.stats.pairs import match


@dataclass(slots=True)
class _Block:
    """What the analysis needs of one block's finished pairs."""

    scheduled: list[ScheduledPair] = field(default_factory=list)
    attempts: list[AttemptRow] = field(default_factory=list)
    rows: list[EpisodeRow] = field(default_factory=list)


@dataclass(slots=True)
class _Scope:
    """Units that end together."""

    units: tuple[str, ...]
    size: int
    """Pairs in one block."""
    blocks: defaultdict[int, _Block] = field(default_factory=lambda: defaultdict(_Block))
    begun: int = 0
    """The last block in which a pair has begun."""
    whole: int = 0
    """Every pair of the blocks up to this one has finished."""
    decided: bool = False
    """By those blocks."""


class StoppingRule:
    """Looks only at whole blocks, by the rule judge's labels.

    Workers may be ahead of the last whole block. So a decision first holds back the blocks that have not begun, and
    the units end only if it still stands when the begun ones are whole. No episode is left out of the results.
    """

    def __init__(
        self, schedule: Schedule, baseline: Agents | None, on_end: Callable[[Sequence[str], int], None]
    ) -> None:
        """`baseline` is that of the plan's gate. `on_end` hears of the units that end, and of their last block."""
        self._schedule, self._baseline, self._on_end = schedule, baseline, on_end
        self._plan = plan = schedule.plan
        sizes = Counter(unit for (_, unit, _), _ in schedule.slots)
        together = [tuple(sizes)] if plan.gate else [(unit,) for unit in sizes]
        scopes = [_Scope(units, sum(sizes[unit] for unit in units)) for units in together]
        self._scopes = {
            unit: scope for scope in scopes if not schedule.ends.keys() & set(scope.units) for unit in scope.units
        }
        self._tests = len({(unit, world) for (_, unit, arm), world in schedule.slots if arm == MAIN})

    def holds_back(self, pair: PlannedPair) -> bool:
        scope = self._scopes.get(pair.unit)
        return scope is not None and scope.decided and pair.block > scope.begun

    def begin(self, pair: PlannedPair) -> None:
        if scope := self._scopes.get(pair.unit):
            scope.begun = max(scope.begun, pair.block)

    def finish(self, pair: PlannedPair, attempts: Sequence[Attempt]) -> None:
        """Call it once for a pair. One that lacks an episode counts against any decision."""
        if (scope := self._scopes.get(pair.unit)) is None or not attempts:
            return
        block, variant = scope.blocks[pair.block], self._plan.variant(pair.unit, pair.arm)
        block.scheduled.append(scheduled_pair(self._plan, pair))
        block.attempts += map(attempt_row, attempts)
        for each in attempts:
            if each.validity is Validity.VALID:
                unit = variant.unit_in(pair.world, each.facts)
                block.rows.append(
                    episode_row(self._plan, pair, each, unit, each.observation, each.verdict, split=False)
                )

    def look(self) -> None:
        """Decides on the blocks that have become whole, and ends units in the schedule."""
        for scope in {scope.units: scope for scope in self._scopes.values()}.values():
            whole = scope.whole
            while len(scope.blocks[whole + 1].scheduled) == scope.size:
                whole += 1
            if whole > scope.whole:
                # The planned last block has its own test, and an extension runs in full.
                scope.whole, scope.decided = whole, scope.begun < self._plan.pairs and self._decides(scope, whole)
            if scope.decided and scope.whole == scope.begun:
                for unit in scope.units:
                    self._schedule.ends[unit] = whole
                    del self._scopes[unit]
                self._on_end(scope.units, whole)

    def _decides(self, scope: _Scope, whole: int) -> bool:
        blocks = [scope.blocks[number] for number in range(1, whole + 1)]
        rows = [row for block in blocks for row in block.rows]
        flow = Flow(
            [pair for block in blocks for pair in block.scheduled],
            [each for block in blocks for each in block.attempts],
        )
        if self._plan.gate:
            assert self._baseline is not None
            return regression(main_arm(rows, flow), self._baseline, self._plan.gate.max_drop).decided
        main = {group: slots for group, slots in match(rows, flow).items() if group.arm == MAIN}
        real = {group: slots for group, slots in main.items() if not group.scripted}
        return is_established(real or main, self._tests)
