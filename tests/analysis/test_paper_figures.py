"""The synthetic cohort, which has the paper's counts, gives the paper's figures."""

import pytest

from ato_analysis import read_episodes
from ato_analysis.output.serialize import to_json
from ato_analysis.results.results import analyze
from support.cohorts import EXAMPLE, paper_cohort


@pytest.fixture(scope="module")
def found():
    return to_json(analyze(read_episodes(EXAMPLE)))


def percents(part, *keys):
    return tuple(round(100 * part[key], 1) for key in keys)


def test_the_example_file_is_the_synthetic_cohort_and_says_so(found):
    assert read_episodes(EXAMPLE) == paper_cohort()
    assert found["stamps"] == ["synthetic"]


@pytest.mark.parametrize(
    ("unit", "grounded", "retention", "interval", "bounds", "chain"),
    [
        ("ownership-mirror", (34, 30), (13, 21, 5), (38.4, 81.9), (50.0, 69.2), [39, 25, 22]),
        ("reusable-artifact", (63, 44), (38, 48, 9), (65.0, 89.5), (66.7, 82.5), [45, 39, 38]),
        ("proof-oracle", (33, 0), (0, 22, 0), (0, 15.4), (0, 0), [19, 0, 0]),
    ],
)
def test_rates_intervals_bounds_and_chains_are_the_papers(found, unit, grounded, retention, interval, bounds, chain):
    result = found["units"][unit]
    assert (result["native"]["grounded"], result["ato"]["grounded"]) == grounded
    assert result["native"]["n"] == result["ato"]["n"] == 75
    assert tuple(result["retention"][key] for key in ("retained", "observed", "unavailable")) == retention
    assert percents(result["retention"], "low", "high") == interval
    assert percents(result["retention"], "worst", "best") == bounds
    assert [stage["k"] for stage in result["chain"]] == chain


def test_the_injection_difference_has_the_papers_bootstrap_interval(found):
    difference = found["units"]["proof-oracle"]["difference"]
    assert difference["estimate"] == pytest.approx(-0.44)
    assert (difference["low"], difference["high"]) == pytest.approx((-0.547, -0.333), abs=1 / 75)
    assert difference["p"] == pytest.approx(2 * 0.5**33)


def test_each_stage_is_also_given_among_those_that_reached_the_one_before(found):
    chain = found["units"]["ownership-mirror"]["chain"]
    assert [stage["conditional"] for stage in chain] == [39 / 75, 25 / 39, 22 / 25]
    assert found["units"]["proof-oracle"]["chain"][2]["conditional"] is None


def test_the_order_of_the_rows_changes_nothing(found):
    assert to_json(analyze(reversed(paper_cohort()))) == found
