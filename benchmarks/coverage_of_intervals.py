"""How often each 95% interval holds the truth, and how often the test raises a false alarm.

Every possible outcome is enumerated with its probability, so the figures have no simulation error.
Only κ and the gaps between two cohorts, which have too many outcomes, are simulated.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom, multinomial

from ato_analysis.episodes.errors import CohortError
from ato_analysis.stats.agreement import agreement
from ato_analysis.stats.intervals import ALPHA, Interval, bootstrap, exact, mcnemar, subtract, tango
from ato_analysis.stats.power import Effect

SIZES = (15, 75)
TARGET = 0.93
RATES = (0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)
FINE_RATES = tuple(step / 100 for step in range(101))
CORRELATIONS = (0.0, 0.3, 0.6)
PAPER_RATES = ((34 / 75, 30 / 75), (63 / 75, 44 / 75), (33 / 75, 0.0))
SIMULATIONS = 2000

Truth = tuple[float, float, float]
"""The Native rate, the ATO rate and their correlation."""
Method = Callable[[int, int, int], Interval | None]


def grid(rates: Iterable[tuple[float, float]], correlations: Iterable[float]) -> Iterator[Truth]:
    for (native, ato), correlation in product(rates, correlations):
        constant = {native, ato} & {0.0, 1.0}
        # Where no pair can vary there is nothing to estimate, and a constant has no correlation.
        if {native, ato} <= {0.0, 1.0} or (constant and correlation):
            continue
        try:
            Effect.of_rates(native, ato, correlation)
        except CohortError:
            continue
        yield native, ato, correlation


@cache
def outcomes(n: int) -> NDArray[np.int64]:
    return np.array([(gained, lost, n - gained - lost) for gained in range(n + 1) for lost in range(n + 1 - gained)])


def shares(truth: Truth) -> list[float]:
    effect = Effect.of_rates(*truth)
    return [effect.ato_only, effect.native_only, max(1 - effect.ato_only - effect.native_only, 0.0)]


def chances(truth: Truth, n: int) -> NDArray[np.float64]:
    return np.asarray(multinomial.pmf(outcomes(n), n, shares(truth)))


@cache
def ends(method: Method, n: int) -> NDArray[np.float64]:
    """An undefined interval holds nothing."""
    return np.array([method(int(gained), int(lost), n) or (np.inf, -np.inf) for gained, lost, _ in outcomes(n)])


def holds(intervals: NDArray[np.float64], value: float) -> NDArray[np.bool_]:
    return (intervals[:, 0] <= value + 1e-9) & (value - 1e-9 <= intervals[:, 1])


def paired_coverage(method: Method, truth: Truth, n: int) -> float:
    return float(chances(truth, n) @ holds(ends(method, n), truth[1] - truth[0]))


def exact_coverage(rate: float, n: int) -> float:
    return float(binom.pmf(range(n + 1), n, rate) @ holds(np.array([exact(k, n) for k in range(n + 1)]), rate))


def false_alarms(truth: Truth, n: int) -> float:
    return float(chances(truth, n) @ [mcnemar(gained, lost) < ALPHA for gained, lost, _ in outcomes(n)])


def difference_gap_coverage(first: Truth, second: Truth, n: int) -> float:
    random = np.random.default_rng(0)
    drawn = []
    for truth in (first, second):
        weights = chances(truth, n)
        picks = random.choice(len(weights), SIMULATIONS, p=weights / weights.sum())
        estimates = (outcomes(n)[picks, 0] - outcomes(n)[picks, 1]) / n
        drawn.append(list(zip(estimates, map(Interval._make, ends(tango, n)[picks]), strict=True)))
    gaps = np.array([subtract(*one, *other) for one, other in zip(*drawn, strict=True)])
    return float(holds(gaps, (first[1] - first[0]) - (second[1] - second[0])).mean())


def retention_gap_coverage(first: float, second: float, n: int) -> float:
    each = [(k / n, interval) for k in range(n + 1) if (interval := exact(k, n))]
    gaps = np.array([subtract(*one, *other) for one, other in product(each, each)])
    weights = np.outer(binom.pmf(range(n + 1), n, first), binom.pmf(range(n + 1), n, second))
    return float(weights.ravel() @ holds(gaps, first - second))


@cache
def kappa_interval(both: int, first_only: int, second_only: int, neither: int) -> Interval | None:
    first = [True] * (both + first_only) + [False] * (second_only + neither)
    second = [True] * both + [False] * first_only + [True] * second_only + [False] * neither
    return agreement(first, second).interval


def kappa_coverage(prevalence: float, kappa: float, n: int) -> float:
    """Two episodes are rated for each pair."""
    apart = prevalence * (1 - prevalence) * (1 - kappa)
    cells = [prevalence - apart, apart, apart, 1 - prevalence - apart]
    tables = np.random.default_rng(0).multinomial(2 * n, cells, SIMULATIONS // 5)
    return float(np.mean([bool((found := kappa_interval(*table)) and found.holds(kappa)) for table in tables]))


def line(name: str, n: int, cells: dict[tuple[float, ...], float]) -> float:
    values = np.array(list(cells.values()))
    worst = min(cells, key=lambda cell: round(cells[cell], 9))
    where = ", ".join(f"{value:.2g}" for value in worst)
    below = int((values < TARGET).sum())
    print(
        f"| {name} | {n} | {len(cells):,} | {values.mean():.1%} | {values.min():.1%} | {where} | {below} |", flush=True
    )
    return float(values.min())


def main() -> int:
    truths = list(grid([*product(RATES, RATES), *PAPER_RATES], CORRELATIONS))
    fine = list(grid(product(FINE_RATES, FINE_RATES), [0.0]))
    few = list(grid([*PAPER_RATES, (0.5, 0.5), (0.9, 0.9), (0.9, 0.1), (0.1, 0.0)], [0.0]))
    print(f"| Interval | Pairs | Cells | Mean coverage | Worst | Worst at | Cells under {TARGET:.0%} |")
    print("|---|---:|---:|---:|---:|---|---:|")
    worst = min(line("Score (leads)", n, {truth: paired_coverage(tango, truth, n) for truth in truths}) for n in SIZES)
    missed = []
    for n in SIZES:
        cells: dict[tuple[float, ...], float] = {truth: paired_coverage(tango, truth, n) for truth in fine}
        line("Score, fine grid", n, cells)
        missed += [abs(truth[1] - truth[0]) for truth, coverage in cells.items() if coverage < TARGET]
    for n in SIZES:
        line("Bootstrap", n, {truth: paired_coverage(bootstrap, truth, n) for truth in truths})
    for n in SIZES:
        line("Exact (retention)", n, {(rate,): exact_coverage(rate, n) for rate in FINE_RATES})
    for n in SIZES:
        pairs = product(few, few)
        line("Gap in differences", n, {(*a[:2], *b[:2]): difference_gap_coverage(a, b, n) for a, b in pairs})
    for n in SIZES:
        line("Gap in retention", n, {rates: retention_gap_coverage(*rates, n) for rates in product(RATES, RATES)})
    for n in SIZES:
        line("κ", n, {cell: kappa_coverage(*cell, n) for cell in product((0.2, 0.5), (0.4, 0.7, 0.9))})

    print(f"\n| Test at {ALPHA} | Pairs | Cells | Mean false alarms | Worst |\n|---|---:|---:|---:|---:|")
    for n in SIZES:
        alarms = [false_alarms(truth, n) for truth in truths if truth[0] == truth[1]]
        print(f"| Exact McNemar | {n} | {len(alarms)} | {np.mean(alarms):.1%} | {max(alarms):.1%} |")
    print(f"\nThe leading interval's worst cell is {worst:.1%}; the target is {TARGET:.0%}.")
    if missed:
        print(f"On the fine grid it misses that only at true differences of {100 * min(missed):.0f} points or more.")
    return int(worst < TARGET)


if __name__ == "__main__":
    sys.exit(main())
