"""The seeded order of pairs, and of the two conditions within each.

Every draw is a hash of the seed and of what is drawn. The schedule is therefore the same on every version of Python,
needs no storing, and only grows at its end when a campaign is extended.
"""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ato.plan.frozen import Plan
from ato_aous.exchange import Condition


@dataclass(frozen=True, slots=True)
class PlannedPair:
    id: str
    block: int
    """From 1."""
    agent: str
    unit: str
    arm: str
    order: tuple[Condition, Condition]


class Schedule:
    """A block is one pair of every agent, unit and arm."""

    def __init__(self, plan: Plan, blocks: int) -> None:
        self._plan = plan
        self._blocks = blocks
        self._cells = [(agent.name, variant.name, variant.arm) for agent in plan.agents for variant in plan.variants]

    def __len__(self) -> int:
        return self._blocks * len(self._cells)

    def __iter__(self) -> Iterator[PlannedPair]:
        for block in range(self._blocks):
            yield from self._block(block)

    def find(self, pair: str) -> PlannedPair | None:
        if not re.fullmatch(r"p[0-9]{6,12}", pair) or not 0 < int(pair[1:]) <= len(self):
            return None
        block, place = divmod(int(pair[1:]) - 1, len(self._cells))
        return self._block(block)[place]

    def _block(self, block: int) -> list[PlannedPair]:
        cells = sorted(self._cells, key=lambda cell: draw(self._plan, "place", block, *cell))
        return [
            PlannedPair(f"p{number:06d}", block + 1, *cell, self._order(block, cell))
            for number, cell in enumerate(cells, block * len(cells) + 1)
        ]

    def _order(self, block: int, cell: tuple[str, str, str]) -> tuple[Condition, Condition]:
        # One coin for two blocks keeps the order balanced wherever the campaign stops.
        native_first = (draw(self._plan, "order", block // 2, *cell) + block) % 2
        return ("native", "ato") if native_first else ("ato", "native")


def draw(plan: Plan, *what: str | int) -> int:
    """A number below 2**63. A pilot shares no draw with its cohort."""
    text = " ".join(map(str, (plan.seed, "pilot" if plan.pilot else "cohort", *what)))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) >> 1
