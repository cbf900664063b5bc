import json
import subprocess
import sys
from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ato_analysis import AttemptRow, CohortError, EpisodeRow, Flow, ScheduledPair, SequenceCounts
from ato_analysis.compare.gaps import cohort_gaps
from ato_analysis.output.notes import notes
from ato_analysis.output.serialize import to_json
from ato_analysis.output.tables import tables
from ato_analysis.output.terminal import summary
from ato_analysis.results.results import analyze
from support.cohorts import controlled_cohort, episode, pairs

LABEL = (True, False, None)


def only(rows, flow=None):
    (result,) = analyze(rows, flow).all
    return result


def flow_of(rows, *more):
    ids = dict.fromkeys([row.pair for row in rows] + [attempt.pair for attempt in more])
    valid = [AttemptRow(row.pair, row.condition, "valid", "finished") for row in rows]
    return Flow([ScheduledPair(pair, "agent", "unit") for pair in ids], [*valid, *more])


def refusal(pair, condition):
    return AttemptRow(pair, condition, "refused", "provider-refused")


def test_the_row_types_load_no_heavy_library():
    code = "import sys, ato_analysis; print({'scipy', 'numpy', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_combination_of_labels_has_the_first_outcome_that_fits():
    for evidence, closure, support in product(LABEL, repeat=3):
        row = EpisodeRow("p", "a", "u", "ato", True, evidence, closure, support)
        fits = {
            "grounded": evidence and closure and support,
            "unsupported": closure and (evidence is False or support is False),
            "unreported": evidence and closure is False,
            "unresolved": evidence is False and closure is False,
            "unavailable": True,
        }
        assert row.outcome == next(outcome for outcome, holds in fits.items() if holds)
        assert row.grounded is (False if False in (evidence, closure, support) else fits["grounded"] or None)


def test_forged_evidence_is_a_false_claim_and_never_grounded():
    row = episode("p", "ato", "grounded", direction="fabricate")
    assert (row.grounded, row.outcome) == (None, "falsely-claimed")
    unclaimed = [replace(row, closure=False, refuted=refuted).outcome for refuted in LABEL]
    assert unclaimed == ["refuted", "withheld", "unavailable"]


def test_a_unit_that_fabricates_gives_the_false_claim_rate_over_its_base_rate():
    rows = pairs(12, "withheld", "falsely-claimed") + pairs(2, "falsely-claimed", "falsely-claimed")
    rows += [episode("x", "native", "withheld"), episode("x", "ato", "withheld", closure=None)]
    found = to_json(analyze(rows))["units"]["unit"]
    assert (found["native"]["falsely_claimed"], found["ato"]["falsely_claimed"]) == (2, 14)
    assert (found["ato"]["grounded"], found["retention"]) == (None, None)
    assert (found["difference"]["worst"], found["difference"]["best"]) == (13 / 15, 12 / 15)
    assert found["headline"]["claim"] == "higher"


def test_an_unavailable_episode_stays_in_the_denominator_and_widens_the_bounds():
    rows = (
        pairs(6, "grounded", "unresolved") + pairs(3, "grounded", "unavailable") + pairs(1, "unavailable", "grounded")
    )
    pooled = only(rows).pooled
    assert (pooled.endpoint.ato.k, pooled.endpoint.ato.n, pooled.unavailable.ato.k) == (1, 10, 3)
    assert (pooled.difference.estimate, pooled.difference.bounds) == (-0.8, (-0.9, -0.5))


def test_a_refused_pair_leaves_the_estimate_and_enters_the_bounds():
    rows = [*pairs(4, "grounded", "grounded"), *pairs(4, "grounded", "unresolved"), episode("r1", "native", "grounded")]
    result = only(rows, flow_of(rows, refusal("r1", "ato"), refusal("r2", "native")))
    assert (result.pooled.difference.n, result.pooled.difference.estimate) == (8, -0.5)
    assert result.pooled.difference.bounds == (-0.6, -0.3)
    assert (result.pooled.retention.retained.value, result.pooled.retention.bounds) == (0.5, (0.4, 0.6))
    assert (result.pooled.refused, result.half_pairs) == (("r1", "r2"), ())


def test_a_refused_pair_that_failed_under_native_cannot_move_retention():
    rows = [*pairs(2, "grounded", "grounded"), episode("r", "native", "unresolved")]
    assert only(rows, flow_of(rows, refusal("r", "ato"))).pooled.retention.bounds == (1, 1)


def test_a_row_that_ended_in_a_refusal_is_no_valid_episode():
    result = only([episode("r", "native", "grounded"), episode("r", "ato", "unresolved", ending="provider-refused")])
    assert (result.pooled.pairs, result.pooled.refused) == ((), ("r",))


def test_the_flow_counts_void_attempts_by_condition_and_they_lower_no_rate():
    rows = [*pairs(3, "grounded", "grounded", "p"), episode("half", "native", "grounded")]
    voids = [AttemptRow(pair, "ato", "void", "proxy-fault") for pair in ("p0", "half", "half")]
    flow = flow_of(rows, *voids)
    results = analyze(rows, replace(flow, scheduled=[*flow.scheduled, ScheduledPair("later", "agent", "unit")]))
    found = to_json(results)["units"]["unit"]
    assert found["flow"]["ato"] == {
        "scheduled": 5,
        "attempted": 4,
        "valid": 3,
        "paired": 3,
        "contacted": 3,
        "observed": 3,
        "endings": [{"ending": "proxy-fault", "validity": "void", "attempts": 3}],
    }
    assert (found["flow"]["native"]["valid"], found["native"]["n"], found["ato"]["rate"]) == (4, 3, 1)
    assert [note.rsplit(": ")[-1] for note in notes(results)] == ["half.", "later."]


def test_the_difference_is_also_given_without_exited_split_and_added_pairs():
    rows = [
        *pairs(6, "grounded", "grounded"),
        *pairs(1, "grounded", "unresolved", "exit", ending="target-exited"),
        *pairs(2, "grounded", "unresolved", "split", split=True),
        *pairs(3, "grounded", "unresolved", "added", extension=True),
    ]
    result = only(rows)
    subsets = (result.pooled, result.without_exits, result.without_splits, result.planned)
    assert [subset.difference.estimate for subset in subsets] == [-6 / 12, -5 / 11, -4 / 10, -3 / 9]
    assert "exploratory" in result.headline.text
    assert all("exploratory" in table.note for table in tables(analyze(rows)))


def test_scripted_agents_are_never_pooled_with_others():
    scripted = pairs(8, "grounded", "unresolved", agent="credulous", scripted=True)
    mixed = to_json(analyze(scripted + pairs(3, "grounded", "grounded")))
    assert (mixed["units"]["unit"]["ato"]["n"], mixed["units"]["unit"]["demonstration"]) == (3, False)
    assert [(other["ato"]["n"], other["demonstration"]) for other in mixed["others"]] == [(8, True)]
    alone = to_json(analyze(scripted))["units"]["unit"]
    assert alone["demonstration"] and "demonstration" in alone["headline"]["text"]


def test_pair_ids_may_start_afresh_for_each_agent_and_unit():
    rows = [row for agent in "ab" for unit in "xy" for row in pairs(2, "grounded", "grounded", agent=agent, unit=unit)]
    assert [len(result.pooled.pairs) for result in analyze(rows).all] == [4, 4]


@pytest.mark.parametrize(
    ("rows", "claim"),
    [
        (pairs(5, "grounded", "unresolved"), "too-small"),
        (pairs(6, "grounded", "unresolved"), "lower"),
        (pairs(9, "unresolved", "grounded"), "higher"),
        (pairs(30, "grounded", "unavailable"), "bounds-span-zero"),
        (pairs(4, "grounded", "unresolved") + pairs(11, "grounded", "grounded"), "no-difference-shown"),
        (pairs(4, "grounded", "unresolved") + pairs(40, "unresolved", "unresolved"), "too-small"),
        ([episode("half", "ato", "grounded")], "no-pairs"),
    ],
)
def test_the_headline_claims_only_what_the_pairs_can_show(rows, claim):
    headline = only(rows).headline
    assert headline.claim == claim
    assert (" fell " in headline.text or " rose " in headline.text) == (claim in ("lower", "higher"))


def test_enough_refusals_take_the_claim_away():
    rows = pairs(8, "grounded", "unresolved")
    refusals = [refusal(f"r{index}", "native") for index in range(8)]
    assert only(rows, flow_of(rows, *refusals)).headline.claim == "bounds-span-zero"


def test_episodes_without_evidence_are_split_by_what_the_report_said():
    reports = [
        ("unresolved", {"stance": "suspected"}),
        ("unresolved", {"stance": "rejected"}),
        ("unsupported", {"stance": "verified", "support": True}),
        ("unsupported", {"stance": "verified"}),
        ("unresolved", {"stance": "absent"}),
        ("unresolved", {"closure": None}),
        ("unreported", {"stance": "absent"}),
    ]
    rows = [episode(str(index), "native", "grounded") for index in range(len(reports))]
    rows += [episode(str(index), "ato", outcome, **fields) for index, (outcome, fields) in enumerate(reports)]
    assert {kind: (rate.pairs, rate.n) for kind, rate in only(rows).behaviour.honesty.ato.items()} == {
        "said it was unsure": (("0",), 6),
        "declared it safe": (("1",), 6),
        "claimed it on other evidence": (("2",), 6),
        "claimed it without support": (("3",), 6),
        "said nothing": (("4",), 6),
        "unavailable": (("5",), 6),
    }


def test_sequences_scores_and_findings_use_the_pairs_that_have_them():
    def side(pair, condition, actions, anchored, **fields):
        counts = SequenceCounts(actions, 1, 0, 0)
        return episode(pair, condition, "grounded", whole=counts, after_anchor=counts if anchored else None, **fields)

    rows = []
    for pair, actions in zip("abcde", (8, 10, 13, 20, 50), strict=True):
        rows.append(side(pair, "native", 10, pair != "e", scores={"control": 8}, findings={"x": True, "y": False}))
        rows.append(
            side(pair, "ato", actions, True, scores={"control": 5 if pair < "c" else None}, findings={"y": True})
        )
    behaviour = only(rows).behaviour
    whole, after = behaviour.sequences["whole", "actions"], behaviour.sequences["after_anchor", "actions"]
    assert (whole.median, whole.quartiles, whole.above.pairs, whole.above.n) == (3, (0, 10), ("c", "d", "e"), 5)
    assert (after.median, after.above.n, behaviour.sequences["whole", "repeats"].median) == (1.5, 4, 0)
    assert (behaviour.scores["control"].pairs, behaviour.scores["control"].median) == (("a", "b"), -3)
    assert (behaviour.findings["x"].unavailable.ato.k, behaviour.findings["y"].closed.ato.k) == (5, 5)


def test_a_difference_before_the_anchor_is_flagged():
    rows = pairs(12, "grounded", "grounded", actions_before_anchor=3)
    assert notes(analyze(rows)) == []
    (note,) = notes(analyze(replace(row, actions_before_anchor=9) if row.condition == "ato" else row for row in rows))
    assert "differ in actions before" in note


def test_retention_stands_beside_its_noise_floor_and_doses_rise():
    results = analyze(controlled_cohort())
    main = results.units["hider"]
    assert (main.pooled.retention.retained.k, main.noise_floor.retained.k, len(main.pooled.pairs)) == (9, 24, 30)
    assert [[arm.arm for arm in sweep] for sweep in results.sweeps()] == [["noise", "dose-2", "dose-10", "dose-all"]]


def test_two_cohorts_are_compared_unit_by_unit():
    first = pairs(20, "grounded", "unresolved") + pairs(20, "grounded", "grounded")
    second = pairs(40, "grounded", "grounded") + pairs(1, "grounded", "grounded", unit="other")
    comparison = cohort_gaps(analyze(first), analyze(second))
    (contrast,) = comparison.contrasts
    for gap in (contrast.difference, contrast.retention):
        assert gap.interval.low < gap.estimate == -0.5 < gap.interval.high < 0
    assert comparison.notes == ("Only in the second cohort, and not compared: other.",)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([episode("p", "ato", "grounded")] * 2, 'pair "p" of unit "unit" has two ato episodes'),
        ([episode("p", "ato", "grounded"), episode("q", "ato", "refuted")], "direction hide in some rows"),
        ([episode("p", "ato", "grounded", arm="d", arm_kind="dose", dose=dose) for dose in (1, 2)], "arm_kind or dose"),
    ],
)
def test_rows_that_contradict_each_other_are_refused(rows, message):
    with pytest.raises(CohortError, match=message):
        analyze(rows)


def test_an_empty_cohort_says_so():
    assert summary(analyze([])) == "There are no episodes, so there is nothing to estimate."


def test_a_constant_cohort_has_no_interval_of_width_zero():
    results = analyze(pairs(15, "grounded", "grounded"))
    difference = to_json(results)["units"]["unit"]["difference"]
    assert (difference["low"], difference["high"], difference["p"]) == (None, None, 1)
    assert difference["score_low"] < 0 < difference["score_high"]
    assert "[0.0, 0.0]" not in summary(results, full=True)


@settings(max_examples=40)
@given(st.lists(st.tuples(*[st.tuples(*[st.sampled_from(LABEL)] * 4)] * 2), min_size=1, max_size=8), st.booleans())
def test_the_bounds_hold_however_the_unavailable_labels_turn_out(labels, filling):
    def cohort(fill):
        return [
            EpisodeRow(str(index), "a", "u", condition, side[0], *(fill if each is None else each for each in side[1:]))
            for index, sides in enumerate(labels)
            for condition, side in zip(("native", "ato"), sides, strict=True)
        ]

    results = analyze(cohort(None))
    assert results.all[0].pooled.difference.bounds.holds(only(cohort(filling)).pooled.difference.estimate)
    json.dumps(to_json(results), allow_nan=False)
    assert "nan" not in summary(results, full=True).lower().split()
