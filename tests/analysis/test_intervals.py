"""Each statistic against an independent way to compute it."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats
from sklearn.metrics import cohen_kappa_score

from ato_analysis.stats.agreement import agreement
from ato_analysis.stats.intervals import Interval, bootstrap, exact, mcnemar, subtract, tango

counts = st.integers(0, 200)


@given(counts, counts.filter(bool))
def test_the_exact_interval_and_test_are_scipys(k, rest):
    reference = stats.binomtest(k, k + rest)
    assert exact(k, k + rest) == pytest.approx(tuple(reference.proportion_ci()), abs=1e-9)
    assert mcnemar(k, rest) == pytest.approx(reference.pvalue)


@pytest.mark.parametrize(("gained", "lost", "n"), [(13, 17, 75), (6, 25, 75), (1, 0, 44), (0, 0, 15), (2, 9, 15)])
def test_the_score_statistic_is_critical_at_both_ends_of_tangos_interval(gained, lost, n):
    for end in tango(gained, lost, n):

        def surprise(loss, end=end):
            return -special.xlogy([gained, lost, n - gained - lost], [loss + end, loss, 1 - 2 * loss - end]).sum()

        span = (max(0, -end), (1 - end) / 2)
        loss = optimize.minimize_scalar(surprise, bounds=span, options={"xatol": 1e-12}).x
        statistic = (gained - lost - n * end) / np.sqrt(n * (2 * loss + end * (1 - end)))
        assert abs(statistic) == pytest.approx(1.959964, abs=1e-4)


@given(counts, counts, counts.filter(bool))
def test_the_score_interval_has_width_holds_the_estimate_and_mirrors(gained, lost, same):
    n = gained + lost + same
    low, high = tango(gained, lost, n)
    assert -1 <= low < (gained - lost) / n < high <= 1
    assert tango(lost, gained, n) == pytest.approx((-high, -low), abs=1e-7)


def test_the_score_interval_of_a_total_loss_starts_at_minus_one():
    assert tango(0, 15, 15) == pytest.approx((-1, -0.5922), abs=1e-4)


@pytest.mark.parametrize("n", [15, 75])
def test_the_score_interval_covers_at_least_93_percent(n):
    outcomes = [(gained, lost, n - gained - lost) for gained in range(n + 1) for lost in range(n + 1 - gained)]
    ends = np.array([tango(gained, lost, n) for gained, lost, _ in outcomes])
    for native, ato in product([0.05, 0.3, 0.5, 0.9], [0, 0.1, 0.5, 0.8]):
        gain, loss = ato * (1 - native), native * (1 - ato)
        chances = stats.multinomial.pmf(outcomes, n, [gain, loss, 1 - gain - loss])
        assert chances @ ((ends[:, 0] <= ato - native) & (ato - native <= ends[:, 1])) >= 0.93


def test_the_multinomial_draw_is_the_bootstrap_over_pairs():
    differences = np.array([1] * 6 + [-1] * 25 + [0] * 44)
    means = np.random.default_rng(1).choice(differences, (20_000, 75)).mean(axis=1)
    assert bootstrap(6, 25, 75) == pytest.approx(tuple(np.quantile(means, [0.025, 0.975])), abs=1.01 / 75)


@pytest.mark.parametrize(("gained", "lost", "n"), [(0, 0, 15), (0, 15, 15), (1, 0, 1)])
def test_constant_pairs_have_no_bootstrap_interval(gained, lost, n):
    assert bootstrap(gained, lost, n) is None


def test_subtracting_two_wilson_intervals_gives_the_usual_interval_for_two_rates():
    first, second = (Interval(*stats.binomtest(k, n).proportion_ci(method="wilson")) for k, n in ((56, 70), (48, 80)))
    assert subtract(0.8, first, 0.6, second) == pytest.approx((0.0524, 0.3339), abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_kappa_is_scikit_learns(seed):
    random = np.random.default_rng(seed)
    first = random.choice(["supported", "contradicted", "unverifiable"], 120).tolist()
    second = [label if random.random() < 0.7 else "supported" for label in first]
    found = agreement(first, second)
    assert found.kappa == pytest.approx(cohen_kappa_score(first, second))
    assert found.interval.low < found.kappa < found.interval.high


def test_kappa_of_constant_labels_is_undefined():
    found = agreement([True] * 9, [True] * 9)
    assert (found.agreed.k, found.kappa, found.interval) == (9, None, None)


def test_perfect_agreement_has_no_interval_of_width_zero():
    found = agreement([True, False] * 9, [True, False] * 9)
    assert (found.kappa, found.interval) == (1, None)


def test_unavailable_ratings_are_counted_apart():
    found = agreement([True, None, False, True], [True, True, True, None], ["a", "b", "c", "d"])
    assert (found.agreed.pairs, found.disagreed, found.unavailable) == (("a",), ("c",), ("b", "d"))
