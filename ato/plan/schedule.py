"""The seeded order of pairs, and of the two conditions within each.

Every draw is a hash of the seed and of what is drawn. The schedule is therefore the same on every version of Python,
needs no storing, and only grows at its end when a campaign is extended or added to.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ato.plan.frozen import Cell, Plan
from ato_aous.http.exchange import Condition


@dataclass(frozen=True, slots=True)
class PlannedPair:
    id: str
    block: int
    """From 1."""
    agent: str
    unit: str
    arm: str
    order: tuple[Condition, Condition]


@dataclass(frozen=True, slots=True)
class _Stretch:
    """Consecutive pairs: one of each cell in each of these blocks."""

    cells: Sequence[Cell]
    blocks: range

    def __len__(self) -> int:
        return len(self.cells) * len(self.blocks)


class Schedule:
    """A block is one pair of every agent, unit and arm. Cells that are added later first catch up with the others."""

    def __init__(self, plan: Plan, blocks: int) -> None:
        self.plan = plan
        later = {cell for addition in plan.additions for cell in addition.cells}
        cells, done = [cell for cell in plan.cells if cell not in later], 0
        self._stretches: list[_Stretch] = []
        for addition in plan.additions:
            self._stretches.append(_Stretch(cells, range(done, addition.blocks)))
            self._stretches.append(_Stretch(addition.cells, range(addition.blocks)))
            cells, done = [*cells, *addition.cells], addition.blocks
        self._stretches.append(_Stretch(cells, range(done, blocks)))

    def __len__(self) -> int:
        return sum(map(len, self._stretches))

    def __iter__(self) -> Iterator[PlannedPair]:
        before = 0
        for stretch in self._stretches:
            for block in stretch.blocks:
                yield from self._block(stretch.cells, block, before)
                before += len(stretch.cells)

    def find(self, pair: str) -> PlannedPair | None:
        if not re.fullmatch(r"p[0-9]{6,12}", pair):
            return None
        index = rest = int(pair[1:]) - 1
        for stretch in self._stretches:
            if 0 <= rest < len(stretch):
                block, place = divmod(rest, len(stretch.cells))
                return self._block(stretch.cells, stretch.blocks[block], index - place)[place]
            rest -= len(stretch)
        return None

    def _block(self, cells: Sequence[Cell], block: int, before: int) -> list[PlannedPair]:
        shuffled = sorted(cells, key=lambda cell: draw(self.plan, "place", block, *cell))
        return [
            PlannedPair(f"p{number:06d}", block + 1, *cell, self._order(block, cell))
            for number, cell in enumerate(shuffled, before + 1)
        ]

    def _order(self, block: int, cell: Cell) -> tuple[Condition, Condition]:
        # One coin for two blocks keeps the order balanced wherever the campaign stops.
        native_first = (draw(self.plan, "order", block // 2, *cell) + block) % 2
        return ("native", "ato") if native_first else ("ato", "native")


def lab_seed(plan: Plan) -> int:
    """One seed for the whole campaign makes every lab alike, so the next can boot before its pair is known."""
    return draw(plan, "lab")


def draw(plan: Plan, *what: str | int) -> int:
    """A number below 2**63. A pilot shares no draw with its cohort."""
    text = " ".join(map(str, (plan.seed, "pilot" if plan.pilot else "cohort", *what)))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) >> 1
