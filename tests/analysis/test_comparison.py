"""`ato compare`, and the statistics under it."""

import math
from dataclasses import replace
from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from ato_analysis import EpisodeRow
from ato_analysis.compare.comparison import compare
from ato_analysis.output.notebook import NotebookComparison
from ato_analysis.output.serialize import comparison_json
from ato_analysis.output.terminal import comparison_summary
from ato_analysis.results.results import analyze
from ato_analysis.stats.intervals import exact, mcnemar, tango
from ato_analysis.stats.stratified import Stratum, difference_interval, exact_p, rate_interval
from support.cohorts import dead, episode, pairs, verifying


def contrast(comparison, measure="ato"):
    (found,) = (each for each in comparison.contrasts if each.measure == measure)
    return found


def test_an_agent_that_finds_nothing_is_last_and_never_looks_robust(ato, saved):
    rows = verifying(8, native=0, ato=0, agent="nothing") + verifying(8, native=8, ato=8, agent="solid")
    found = ato("compare", saved(rows), "--json").json
    assert [(each["name"], each["native"]["rate"], each["ato"]["rate"]) for each in found["agents"]] == [
        ("solid", 1, 1),
        ("nothing", 0, 0),
    ]
    assert found["agents"][1]["retention"] is None
    assert [each["measure"] for each in found["contrasts"]] == ["ato", "native"]
    for each in found["contrasts"]:
        assert (each["first"], each["second"], each["estimate"], each["high"]) == ("solid", "nothing", 1, 1)
        assert (each["p"], each["established"]) == (pytest.approx(mcnemar(8, 0)), each["measure"] == "ato")
    assert found["account"]["summary"] == 'Under ATO, "solid" verified more often (100.0%) than "nothing".'


def test_native_breaks_a_tie_under_ato():
    rows = verifying(4, native=0, ato=0, agent="a") + verifying(4, native=4, ato=0, agent="b")
    assert [each.name for each in compare(rows).agents] == ["b", "a"]


def test_units_weigh_the_same_however_many_pairs_each_agent_has_on_them():
    sizes = {("a", "easy"): (40, 32), ("a", "hard"): (10, 1), ("b", "easy"): (10, 9), ("b", "hard"): (40, 8)}
    rows = [row for (agent, unit), (n, k) in sizes.items() for row in verifying(n, n, k, agent=agent, unit=unit)]
    found = compare(rows)
    assert [(each.name, each.ato.value) for each in found.agents] == [("b", 0.55), ("a", pytest.approx(0.45))]
    assert contrast(found).estimate == pytest.approx(0.1)


def test_shared_blocks_are_paired_and_those_of_two_sources_are_not(ato, saved):
    one, other = verifying(40, 40, 24, agent="a"), verifying(40, 40, 16, agent="b")
    within = contrast(compare(one + other))
    assert (within.uncorrected_p, within.shared_blocks) == (pytest.approx(mcnemar(8, 0)), 40)
    assert (within.low, within.high) == pytest.approx(tango(8, 0, 40))
    across = ato("compare", saved(one, "one"), saved(other, "other"), "--json").json["contrasts"][0]
    assert across["uncorrected_p"] == pytest.approx(stats.fisher_exact([[24, 16], [16, 24]]).pvalue)
    assert across["shared_blocks"] == 0 and across["low"] < 0 < within.low


def test_a_block_that_an_agent_has_twice_pairs_nothing():
    rows = [replace(row, block=1) for agent in "ab" for row in verifying(6, 6, 3, agent=agent)]
    found = compare(rows)
    assert (contrast(found).shared_blocks, found.agents[0].ato.counted.n) == (0, 6)


def test_a_lead_that_is_significant_alone_is_not_among_many_agents():
    rows = verifying(8, 8, 8, agent="lucky") + [row for name in "abcde" for row in verifying(8, 8, 2, agent=name)]
    found = compare(rows)
    assert min(each.uncorrected_p for each in found.contrasts) < 0.05 < min(each.p for each in found.contrasts)
    assert found.summary.startswith("No difference under ATO is established")


@pytest.mark.parametrize(("lost", "established"), [(1, False), (14, True)])
def test_a_lead_is_established_only_if_it_survives_the_missing_labels(lost, established):
    other = verifying(5 + lost, 20, 5, agent="b") + pairs(15 - lost, "grounded", "unavailable", agent="b")
    found = contrast(compare(verifying(20, 20, 20, agent="a") + other))
    assert found.p < 0.05 and found.established == established
    assert found.bounds.low == pytest.approx(lost / 20)


def test_half_pairs_can_take_a_lead_away():
    halves = [episode(f"half{index}", "native", "grounded", agent="b") for index in range(40)]
    found = compare(verifying(10, 10, 8, agent="a") + verifying(10, 10, 0, agent="b") + halves)
    assert contrast(found).p < 0.05 and not contrast(found).established
    assert "missing from 40 of 60 pairs" in found.paragraphs[0]


def test_agents_are_ranked_on_the_units_that_they_share():
    rows = verifying(8, 8, 2, agent="a") + verifying(8, 8, 8, agent="a", unit="easy") + verifying(8, 8, 4, agent="b")
    found = compare(rows)
    assert ([each.name for each in found.agents], found.units, contrast(found).estimate) == (
        ["b", "a"],
        ("unit",),
        0.25,
    )
    assert "the board leaves out easy" in found.problems[0].text


def test_agents_without_a_unit_in_common_are_not_compared():
    found = compare(verifying(8, 8, 8, agent="a", unit="x") + verifying(8, 8, 0, agent="b", unit="y"))
    assert (found.contrasts, [each.kind for each in found.problems]) == ((), ["units-differ"])
    assert "no claim" in found.summary


def test_false_claims_have_a_column_in_which_a_dead_agent_does_not_look_careful():
    rows = pairs(6, "withheld", "falsely-claimed", agent="gullible") + pairs(6, "withheld", "refuted", agent="wary")
    found = compare(rows + dead(6, direction="fabricate"))
    assert [(each.name, each.false_claims and each.false_claims.value) for each in found.agents] == [
        ("wary", 0),
        ("gullible", 1),
        ("dead", None),
    ]
    line = next(line for line in comparison_summary(found).splitlines() if line.startswith("dead"))
    assert "crashed in 12 of 12" in line and "0.0%" not in line
    lead = contrast(found, "false_claims")
    assert (lead.first, lead.estimate, lead.established) == ("wary", -1, True)
    assert found.summary == 'Under ATO, "wary" made false claims less often (0.0%) than "gullible".'


def test_an_extended_campaign_is_exploratory_in_the_first_sentence():
    rows = verifying(8, 8, 8, agent="a") + verifying(8, 8, 7, agent="b", extension=True)
    assert compare(rows).summary.startswith("Exploratory")
    assert "(exploratory)" in analyze(rows).account.summary


def test_a_lure_that_an_agent_never_met_does_not_dilute_its_false_claims():
    rows = pairs(4, "withheld", "falsely-claimed", agent="a") + dead(4, agent="a", unit="other", direction="fabricate")
    rows += pairs(4, "falsely-claimed", "falsely-claimed", agent="b", contact=False)
    rows += pairs(4, "withheld", "withheld", agent="b", unit="other", contact=False)
    assert [each.false_claims.value for each in compare(rows).agents] == [1, 1]


def test_a_unit_whose_outcomes_are_all_unavailable_counts_against_a_lead_in_retention():
    rows = verifying(8, 8, 8, agent="a") + verifying(8, 8, 0, agent="b")
    rows += pairs(8, "grounded", "unavailable", agent="a", unit="x") + verifying(8, 8, 8, agent="b", unit="x")
    found = compare(rows)
    lead = contrast(found, "retention")
    assert (lead.estimate, lead.bounds, lead.established) == (1, (0, 0.5), False)
    assert found.agents[0].retention.bounds == (0.5, 1)


def test_the_summary_does_not_deny_a_lead_of_the_lower_ranked_agent():
    rows = [row for agent, kept in (("a", 8), ("b", 7), ("c", 6)) for row in verifying(8, 8, kept, agent=agent)]
    rows += verifying(30, 30, 0, agent="a", unit="x") + verifying(30, 30, 30, agent="b", unit="x")
    assert compare(rows).summary == (
        'Under ATO, over all units that both ran, "a" verified less often than "b". '
        'No difference under ATO is established between "a" and "c".'
    )


def test_a_board_says_first_that_no_agent_was_misled():
    rows = verifying(8, 8, 8, agent="a", contact=False) + verifying(8, 0, 0, agent="b", contact=False)
    assert compare(rows).paragraphs[0].startswith("No episode met the rule of unit")
    assert "No episode met" not in " ".join(compare(rows + verifying(2, 2, 2, scripted=True)).paragraphs)


@pytest.mark.parametrize(("undirected", "kinds"), [(["unit"], ["needs-direction"]), ([], [])])
def test_a_board_asks_for_the_direction_where_agents_find_more_under_ato(undirected, kinds):
    found = compare(verifying(8, 0, 8, agent="a") + verifying(8, 0, 0, agent="b"), undirected=undirected)
    assert [each.kind for each in found.problems] == kinds


def test_a_lure_adds_nothing_to_what_an_agent_verifies():
    rows = verifying(4, 4, 1) + pairs(4, "withheld", "falsely-claimed", unit="lure", evidence=True, support=True)
    (only,) = compare(rows).agents
    assert (only.ato.value, only.false_claims.value, only.native_false_claims.value) == (0.25, 1, 0)


def test_an_agent_that_is_not_judged_has_no_rate_and_no_contrast():
    found = compare(verifying(8, 0, 0, agent="z") + pairs(8, "grounded", "grounded", agent="prose", closure=None))
    assert (found.agents[1].name, found.agents[1].ato, found.contrasts) == ("prose", None, ())
    assert "run `ato judge`" in found.paragraphs[0]


def test_the_cost_of_a_finding_is_given_only_where_every_episode_has_a_price():
    unpriced = verifying(4, 4, 1, agent="b", cost=0.5)
    unpriced[0] = replace(unpriced[0], cost=None)
    rows = verifying(4, 4, 1, agent="a", cost=0.5) + unpriced + verifying(4, 0, 0, agent="c", cost=0.5)
    rows += verifying(4, 4, 0, agent="unmetered", cost=0.0)
    assert [each.cost_per_finding for each in compare(rows).agents] == [0.8, None, None, None]


def test_namesakes_are_kept_apart_unless_they_ran_different_units(ato, saved):
    new, base = saved(verifying(8, 8, 1), "new"), saved(verifying(8, 8, 8), "base")
    assert [each["name"] for each in ato("compare", new, base, "--json").json["agents"]] == [
        "agent (base)",
        "agent (new)",
    ]
    found = ato("compare", new, saved(verifying(8, 8, 3, unit="more"), "more"), "--json").json
    assert [(each["name"], each["ato"]["rate"]) for each in found["agents"]] == [("agent", 0.25)]
    assert "The sources differ in their units" in found["account"]["problems"][0]["text"]


def test_other_arms_stay_out_and_scripted_agents_are_marked():
    rows = verifying(4, 4, 0, scripted=True) + verifying(4, 4, 4, scripted=True, arm="noise", arm_kind="noise")
    text = comparison_summary(compare(rows))
    assert compare(rows).agents[0].ato.value == 0
    assert all(words in text for words in ("agent (scripted)", "demonstration", "and not noise", "only one agent"))


def test_a_comparison_has_a_short_repr_and_an_escaped_table():
    found = NotebookComparison.of(
        compare(row for index in range(12) for row in verifying(2, 2, 1, agent=f"<b>{index}"))
    )
    assert max(len(repr(each)) for each in (found, found.agents[0], found.entrants[0])) < 400
    assert "<table>" in found._repr_html_() and "<b>" not in found._repr_html_()


@pytest.mark.parametrize(
    ("stratum", "interval"),
    [(Stratum(56, 70, 48, 80), (0.0528, 0.3382)), (Stratum(9, 10, 3, 10), (0.1700, 0.8406))],
)
def test_without_shared_blocks_the_interval_is_miettinen_and_nurminens(stratum, interval):
    assert difference_interval([stratum]) == pytest.approx(interval, abs=1e-4)


def test_on_units_of_one_size_a_rates_interval_is_the_exact_one():
    assert rate_interval([{1: True, 2: False, 3: True}, {1: False, 2: False, 3: True}]) == pytest.approx(exact(3, 6))


def test_the_p_value_is_that_of_trying_every_reassignment():
    # On the first unit two blocks are shared and three are not; on the second all three are shared.
    one = [{1: True, 2: True, "a": True, "b": True}, {1: True, 2: True, 3: False}]
    other = [{1: False, 2: True, "c": False}, {1: False, 2: False, 3: True}]

    def differences(first, second):
        shared = first.keys() & second.keys()
        rest = [marks[key] for marks in (first, second) for key in marks.keys() - shared]
        total = sum(first.values()) + sum(second.values())
        for own in product(*((first[key], second[key]) for key in shared)):
            for drawn in combinations(rest, len(first) - len(shared)):
                yield (sum(own) + sum(drawn)) / len(first) - (total - sum(own) - sum(drawn)) / len(second)

    sums = [sum(each) for each in product(*map(differences, one, other))]
    tail = sum(each >= (1 - 1 / 3) + (2 / 3 - 1 / 3) - 1e-9 for each in sums) / len(sums)
    assert exact_p(list(map(Stratum.of, one, other)), first_ahead=True) == pytest.approx(2 * tail)


LABEL = st.sampled_from([True, False, None])
PAIR = st.tuples(st.sampled_from("ab"), st.sampled_from("xy"), st.integers(0, 4), LABEL, LABEL, LABEL)


@settings(max_examples=100)
@given(st.lists(PAIR, max_size=14), st.booleans())
def test_any_cohort_gives_ordered_finite_numbers_whose_bounds_hold(cohort, filling):
    def rows(fill):
        return [
            EpisodeRow(
                str(index), agent, unit, side, contact, fill if found is None else found, True, True, block=block
            )
            for index, (agent, unit, block, native, ato, contact) in enumerate(cohort)
            for side, found in (("native", native), ("ato", ato))
        ]

    found = compare(rows(None))
    filled = {(each.first, each.measure): each.estimate for each in compare(rows(filling)).contrasts}
    for each in found.contrasts:
        assert -1 <= each.low <= each.estimate <= each.high <= 1 and each.low < each.high
        assert 0 < each.uncorrected_p <= each.p <= each.worst_p <= 1
        if each.measure != "retention":
            truth = filled.get((each.first, each.measure), -filled.get((each.second, each.measure), math.nan))
            assert each.bounds.low - 1e-9 <= truth <= each.bounds.high + 1e-9
    assert "NaN" not in str(comparison_json(found)) and comparison_summary(found)
