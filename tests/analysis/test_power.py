import pytest
from scipy import stats

from ato_analysis import CohortError
from ato_analysis.stats.intervals import mcnemar
from ato_analysis.stats.power import Effect, pairs_needed, power


@pytest.mark.parametrize(
    ("native", "ato", "at_fifteen", "needed"),
    [(33, 0, 0.71, 17), (63, 44, 0.17, 57), (34, 30, 0.02, pytest.approx(1400, rel=0.02))],
)
def test_the_papers_rates_have_the_known_power(native, ato, at_fifteen, needed):
    effect = Effect.of_rates(native / 75, ato / 75)
    assert round(power(effect, 15), 2) == at_fifteen
    assert pairs_needed(effect, 0.8) == needed


@pytest.mark.parametrize(("loss", "gain", "n"), [(0.3, 0.1, 25), (0.2, 0.2, 30), (0, 0.4, 9), (1, 0, 6), (1, 0, 5)])
def test_power_is_the_chance_that_our_own_test_is_significant(loss, gain, n):
    significant = [
        (gained, lost, n - gained - lost)
        for gained in range(n + 1)
        for lost in range(n + 1 - gained)
        if mcnemar(gained, lost) < 0.05
    ]
    chance = sum(stats.multinomial.pmf(outcome, n, [gain, loss, 1 - gain - loss]) for outcome in significant)
    assert power(Effect(loss, gain), n) == pytest.approx(chance, abs=1e-9)


def test_no_number_of_pairs_shows_no_effect():
    assert pairs_needed(Effect.of_rates(0.5, 0.5), 0.8) is None
    assert power(Effect.of_rates(1, 1), 100) == 0


def test_correlation_saves_pairs_and_an_impossible_one_is_refused():
    assert pairs_needed(Effect.of_rates(0.6, 0.4, 0.5), 0.8) < pairs_needed(Effect.of_rates(0.6, 0.4), 0.8)
    with pytest.raises(CohortError, match="cannot have a correlation"):
        Effect.of_rates(0.9, 0.1, 0.9)
