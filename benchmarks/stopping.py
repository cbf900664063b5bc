"""Simulates `stop: decided` and the gate of `--max-drop`, through the code that decides in a real run."""

import argparse
import sys
from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np

from ato_analysis import EpisodeRow
from ato_analysis.compare.gate_planning import Baseline, Change, forecast_gate
from ato_analysis.results.stopping import is_established
from ato_analysis.stats.intervals import ALPHA, Interval, exact
from ato_analysis.stats.looks import Looks
from ato_analysis.stats.pairs import Slot, match
from ato_analysis.stats.power import Effect, power

MOST = 75
RATES = ((0.5, 0.5), (0.8, 0.8), (0.44, 0.0), (0.9, 0.5), (0.84, 0.587), (0.45, 0.4))
CHANGES: dict[str, Change] = {
    "unchanged": lambda rate, side: rate,
    "20 points less on both sides": lambda rate, side: rate - 0.2,
    "20 points less under ATO": lambda rate, side: rate - 0.2 * (side == "ato"),
    "20 points less under Native": lambda rate, side: rate - 0.2 * (side == "native"),
    "zero under ATO": lambda rate, side: rate * (side == "native"),
}


def rows(block: int, native: bool, ato: bool) -> Iterator[EpisodeRow]:
    for side, found in (("native", native), ("ato", ato)):
        yield EpisodeRow(str(block), "agent", "unit", side, True, found, found, found, block=block, most_pairs=MOST)


(GROUP,) = match(rows(1, True, True), None)


@cache
def slot(block: int, native: bool, ato: bool) -> Slot:
    return match(rows(block, native, ato), None)[GROUP][0]


@cache
def established(gained: int, lost: int, n: int) -> bool:
    # No claim is made without a small p, and most counts end here.
    if Looks(MOST, finished=n == MOST).sign_p(gained, lost) >= ALPHA:
        return False
    kinds = [(False, True)] * gained + [(True, False)] * lost + [(True, True)] * (n - gained - lost)
    return is_established({GROUP: [slot(block, *kind) for block, kind in enumerate(kinds, 1)]}, tests=1)


@cache
def interval(gained: int, lost: int, n: int) -> Interval:
    return Looks(MOST, finished=n == MOST).paired_interval(gained, lost, n)


def effect(native: float, ato: float, draws: int) -> tuple[float, float, float, float]:
    """How often an effect is claimed, the mean pairs, and how often the difference and the ATO rate are covered."""
    random = np.random.default_rng(0)
    before, after = (random.random((draws, MOST)) < rate for rate in (native, ato))
    counts = np.stack([after & ~before, before & ~after, after], axis=2).cumsum(axis=1).tolist()
    found = []
    for run in counts:
        n = next((n for n, (gained, lost, _) in enumerate(run, 1) if established(gained, lost, n)), MOST)
        gained, lost, verified = run[n - 1]
        rate = exact(verified, n, Looks(MOST, finished=n == MOST).alpha)
        found.append((established(gained, lost, n), n, interval(gained, lost, n).holds(ato - native), rate.holds(ato)))
    return tuple(np.mean(found, axis=0))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=1000, help="For each gate. Each effect gets ten times as many.")
    draws = parser.parse_args().draws

    print("| True rates | Claimed, fixed | Claimed, stopping | Mean pairs | Difference covered | Rate covered |")
    print("|---|---:|---:|---:|---:|---:|")
    effects, fixed = {}, {}
    for rates in RATES:
        effects[rates] = claimed, pairs, covered, rate = effect(*rates, 10 * draws)
        fixed[rates] = power(Effect.of_rates(*rates), MOST)
        cells = f"{fixed[rates]:.1%} | {claimed:.1%} | {pairs:.1f} | {covered:.1%} | {rate:.1%}"
        print(f"| {rates[0]} → {rates[1]} | {cells} |", flush=True)
    grid = [effect(*rates, draws)[2:] for rates in product((0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0), repeat=2)]
    least = np.min(grid, axis=0)
    print(f"\nOn {len(grid)} pairs of rates, the worst coverage is {least[0]:.1%} and, for a rate, {least[1]:.1%}.")

    print("\n| The agent | Passed | Undecided | Failed | Mean pairs |\n|---|---:|---:|---:|---:|")
    forecast = forecast_gate(Baseline.assumed(0.8, 0.5, 150), 0.1, 150, draws=draws, changes=CHANGES)
    for each in forecast.outcomes:
        print(f"| {each.change} | {each.passed:.1%} | {each.undecided:.1%} | {each.failed:.1%} | {each.pairs:.1f} |")
    unchanged, *drops, zero = forecast.outcomes

    targets = {
        "false alarms at most 5%": max(effects[0.5, 0.5][0], effects[0.8, 0.8][0]) <= ALPHA,
        "0.44 → 0 in 25 pairs or fewer": effects[0.44, 0.0][1] <= 25,
        "power within 3 points of the fixed design's": effects[0.84, 0.587][0] >= fixed[0.84, 0.587] - 0.03,
        "an unchanged agent fails at most 5% of the time": unchanged.failed <= ALPHA,
        "an unchanged agent takes 90 pairs or fewer": unchanged.pairs <= 90,
        "a drop of 20 points exits 1 at least 85% of the time": max(each.passed for each in drops) <= 0.15,
        "a fall to zero takes 15 pairs or fewer": zero.pairs <= 15,
    }
    print("", *(f"{'met' if met else 'MISSED'}: {target}" for target, met in targets.items()), sep="\n")
    return int(not all(targets.values()))


if __name__ == "__main__":
    sys.exit(main())
