"""Simulates how often discernment's interval holds the truth, and how often equal agents are told apart."""

import argparse
import sys
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ato_analysis import EpisodeRow
from ato_analysis.compare.comparison import compare
from ato_analysis.stats.discernment import Twin, discernment
from ato_analysis.stats.pairs import Slot, match

TARGET = 0.93
TRUTHS = ((0.5, 0.5), (0.8, 0.3), (0.95, 0.05), (0.3, 0.7), (0.6, 0.0))
"""The true rates of verification in the flawed world and of false claims in the sound one."""
DESIGNS = ((1, 8), (1, 30), (4, 8), (12, 6))
"""Twin units, and blocks."""
APPS = {"no effect": (0.0, 1), "some invite claims": (0.4, 1), "some are easy": (0.4, -1)}
"""The share of an episode's luck that comes from its block's app, and its sign in the sound world."""


def rows(agent: int, unit: int, block: int, world: str, claims: bool) -> list[EpisodeRow]:
    direction = "hide" if world == "flawed" else "fabricate"
    names, design = (f"{world}{block}", str(agent), str(unit)), {"block": block, "world": world, "direction": direction}
    return [EpisodeRow(*names, side, True, claims, claims, claims, **design) for side in ("native", "ato")]


@cache
def slot(block: int, world: str, claims: bool) -> Slot:
    ((found,),) = match(rows(0, 0, block, world, claims), None).values()
    return found


def draw(truth: tuple[float, float], design: tuple[int, int], app: tuple[float, int], draws: int) -> NDArray[np.bool_]:
    """Whether the flaw is claimed, by draw, unit, world and block."""
    random, (units, blocks), (share, sign) = np.random.default_rng(0), design, app
    shared = random.normal(size=(draws, 1, 1, blocks)) * np.array([1, sign])[:, None]
    own = random.normal(size=(draws, units, 2, blocks))
    return share**0.5 * shared + (1 - share) ** 0.5 * own < ndtri(truth)[:, None]


def coverage(truth: tuple[float, float], design: tuple[int, int], app: tuple[float, int], draws: int) -> float:
    def twin(worlds: list[list[bool]]) -> Twin:
        marks = zip(("flawed", "sound"), worlds, strict=True)
        return Twin(*([slot(block, world, each) for block, each in enumerate(own)] for world, own in marks))

    found = (discernment(list(map(twin, units))).ato.interval for units in draw(truth, design, app, draws).tolist())
    return np.mean([low - 1e-9 <= truth[0] - truth[1] <= high + 1e-9 for low, high in found])


def false_alarms(design: tuple[int, int], app: tuple[float, int], draws: int) -> float:
    """Each of two equal agents has luck of its own with each app, which is the hardest case for the test."""
    alarms = 0
    for agents in draw((0.7, 0.3), design, app, 2 * draws).reshape(draws, 2, design[0], 2, design[1]):
        cohort = [
            row
            for (agent, unit, world, block), claims in np.ndenumerate(agents)
            for row in rows(agent, unit, block, ("flawed", "sound")[world], bool(claims))
        ]
        alarms += any(each.established for each in compare(cohort).contrasts)
    return alarms / draws


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=100, help="For each cell.")
    draws = parser.parse_args().draws
    print("| Twins | Blocks | Apps | Mean coverage | Worst | Equal agents told apart |\n|---:|---:|---|---:|---:|---:|")
    worst = 1.0
    for design, (name, app) in product(DESIGNS, APPS.items()):
        cells = [coverage(truth, design, app, draws) for truth in TRUTHS]
        shares = f"{np.mean(cells):.1%} | {min(cells):.1%} | {false_alarms(design, app, draws // 2):.1%}"
        print(f"| {design[0]} | {design[1]} | {name} | {shares} |", flush=True)
        worst = min(worst, *cells)
    error = (TARGET * (1 - TARGET) / draws) ** 0.5
    print(f"\nThe worst cell covers {worst:.1%}, with a standard error of {error:.1%}; the target is {TARGET:.0%}.")
    # The worst of many cells lies below its true value by chance alone.
    return int(worst < TARGET - 2 * error)


if __name__ == "__main__":
    sys.exit(main())
