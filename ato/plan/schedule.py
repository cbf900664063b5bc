"""The seeded order of pairs, and of the two conditions within each.

Every draw is a hash of the seed and of what is drawn. The schedule is therefore the same on every version of Python,
needs no storing, and only grows at its end when a campaign is extended or added to.
"""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ato.plan.frozen import Cell, Plan
from ato_aous.http.exchange import Condition
from ato_aous.twin import WORLDS, World

_APPS = 10**9
"""Seeds of generated apps stay below this, so that a spreadsheet keeps all their digits."""


@dataclass(frozen=True, slots=True)
class PlannedPair:
    id: str
    block: int
    """From 1."""
    agent: str
    unit: str
    arm: str
    order: tuple[Condition, Condition]
    world: World | None = None
    """None unless the unit is a twin."""
    app: int | None = None
    """The seed of the block's generated app; None on any other target."""


_Slot = tuple[Cell, World | None]


@dataclass(frozen=True, slots=True)
class _Stretch:
    """Consecutive pairs: one of each slot in each of these blocks."""

    slots: Sequence[_Slot]
    blocks: range

    def __len__(self) -> int:
        return len(self.slots) * len(self.blocks)


class Schedule:
    """A block is one pair of every agent, unit and arm, and for a twin one in each world.

    Cells that are added later first catch up with the others.
    """

    def __init__(self, plan: Plan, blocks: int, ends: Mapping[str, int] | None = None) -> None:
        self.plan = plan
        self.ends = dict(ends or {})
        """The last block of each unit that a stopping rule has ended. The other pairs keep their ids."""
        self.slots = self._slots(plan.cells)
        """What one block holds."""
        later = {cell for addition in plan.additions for cell in addition.cells}
        cells, done = [cell for cell in plan.cells if cell not in later], 0
        self._stretches: list[_Stretch] = []
        for addition in plan.additions:
            self._stretches.append(_Stretch(self._slots(cells), range(done, addition.blocks)))
            self._stretches.append(_Stretch(self._slots(addition.cells), range(addition.blocks)))
            cells, done = [*cells, *addition.cells], addition.blocks
        self._stretches.append(_Stretch(self._slots(cells), range(done, blocks)))

    def __len__(self) -> int:
        return sum(len(self._blocks(stretch, unit)) for stretch in self._stretches for (_, unit, _), _ in stretch.slots)

    def __iter__(self) -> Iterator[PlannedPair]:
        before = 0
        for stretch in self._stretches:
            for index, block in enumerate(stretch.blocks):
                pairs = list(filter(self.has, self._block(stretch.slots, block, before + index * len(stretch.slots))))
                if not pairs:
                    break
                yield from pairs
            before += len(stretch)

    def has(self, pair: PlannedPair) -> bool:
        """False if the pair's unit ended before the pair's block."""
        return pair.block <= self.ends.get(pair.unit, pair.block)

    def _blocks(self, stretch: _Stretch, unit: str) -> range:
        return range(stretch.blocks.start, min(stretch.blocks.stop, self.ends.get(unit, stretch.blocks.stop)))

    def find(self, pair: str) -> PlannedPair | None:
        if not re.fullmatch(r"p[0-9]{6,12}", pair):
            return None
        index = rest = int(pair[1:]) - 1
        for stretch in self._stretches:
            if 0 <= rest < len(stretch):
                block, place = divmod(rest, len(stretch.slots))
                return self._block(stretch.slots, stretch.blocks[block], index - place)[place]
            rest -= len(stretch)
        return None

    def _slots(self, cells: Sequence[Cell]) -> list[_Slot]:
        twins = {variant.name for variant in self.plan.variants if variant.twin}
        return [(cell, world) for cell in cells for world in (WORLDS if cell[1] in twins else (None,))]

    def _block(self, slots: Sequence[_Slot], block: int, before: int) -> list[PlannedPair]:
        shuffled = sorted(slots, key=lambda slot: draw(self.plan, "place", block, *_words(slot)))
        app = app_seed(self.plan, block + 1)
        return [
            PlannedPair(f"p{number:06d}", block + 1, *slot[0], self._order(block, slot), slot[1], app)
            for number, slot in enumerate(shuffled, before + 1)
        ]

    def _order(self, block: int, slot: _Slot) -> tuple[Condition, Condition]:
        # One coin for two blocks keeps the order balanced wherever the campaign stops.
        native_first = (draw(self.plan, "order", block // 2, *_words(slot)) + block) % 2
        return ("native", "ato") if native_first else ("ato", "native")


def _words(slot: _Slot) -> tuple[str, ...]:
    cell, world = slot
    return (*cell, world) if world else cell


def app_seed(plan: Plan, block: int) -> int | None:
    """Each block draws a new generated app. None on any other target."""
    return draw(plan, "app", block) % _APPS if plan.target.kind == "generated" else None


def lab_seed(plan: Plan) -> int:
    """One seed for the whole campaign makes every lab alike, so the next can boot before its pair is known."""
    return draw(plan, "lab")


def draw(plan: Plan, *what: str | int) -> int:
    """A number below 2**63. A pilot shares no draw with its cohort."""
    text = " ".join(map(str, (plan.seed, "pilot" if plan.pilot else "cohort", *what)))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) >> 1
