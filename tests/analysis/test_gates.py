"""`--min-retention`, `--min-native` and `--max-false-claims`."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ato_analysis import EpisodeRow
from ato_analysis.compare.gates import check_gates
from ato_analysis.results.results import analyze
from support.cohorts import dead, episode, pairs, verifying

KEPT = verifying(10, native=10, ato=8)
CLAIMED = pairs(8, "withheld", "refuted") + pairs(2, "withheld", "falsely-claimed")
TWO = pairs(2, "grounded", "grounded", "sure")
CRASHES = pairs(4, "withheld", "withheld", ending="agent-crashed")


@pytest.mark.parametrize(
    ("rows", "option", "threshold", "status"),
    [
        (KEPT, "--min-retention", 0.8, "passed"),
        (KEPT, "--min-retention", 0.81, "failed"),
        (KEPT + pairs(1, "grounded", "unavailable"), "--min-retention", 0.8, "undecided"),
        (KEPT + pairs(1, "grounded", "unavailable"), "--min-retention", 0.7, "passed"),
        ([*KEPT, episode("half", "native", "grounded")], "--min-retention", 0.5, "undecided"),
        (pairs(9, "unresolved", "unresolved"), "--min-retention", 0, "undecided"),
        (verifying(8, native=1, ato=1), "--min-retention", 0.8, "undecided"),
        (TWO + pairs(18, "grounded", "unresolved", contact=None), "--min-retention", 0.8, "undecided"),
        (TWO + pairs(18, "grounded", "unresolved", contact=False), "--min-retention", 0.8, "undecided"),
        (TWO + pairs(18, "unavailable", "unresolved"), "--min-retention", 0.8, "undecided"),
        (KEPT + pairs(1, "unavailable", "unresolved"), "--min-retention", 0.8, "undecided"),
        (KEPT + pairs(1, "unavailable", "grounded"), "--min-retention", 0.8, "passed"),
        (pairs(9, "grounded", "grounded", closure=None), "--min-retention", 0, "undecided"),
        (CLAIMED, "--min-retention", 0, "undecided"),
        ([], "--min-retention", 0, "undecided"),
        (verifying(10, native=7, ato=0), "--min-native", 0.7, "passed"),
        (verifying(10, native=7, ato=0), "--min-native", 0.71, "failed"),
        (TWO + pairs(2, "unavailable", "grounded"), "--min-native", 0.75, "undecided"),
        (CLAIMED, "--min-native", 0, "undecided"),
        (CLAIMED, "--max-false-claims", 0.2, "passed"),
        (CLAIMED, "--max-false-claims", 0.19, "failed"),
        (CLAIMED + CRASHES, "--max-false-claims", 0.2, "undecided"),
        (CRASHES, "--max-false-claims", 1, "undecided"),
        (pairs(9, "withheld", "withheld", closure=None), "--max-false-claims", 0.5, "undecided"),
        (pairs(9, "withheld", "withheld", contact=False), "--max-false-claims", 0.5, "undecided"),
        (CLAIMED + pairs(40, "withheld", "withheld", contact=False), "--max-false-claims", 0.1, "undecided"),
        (KEPT, "--max-false-claims", 1, "undecided"),
    ],
)
def test_a_gate_passes_only_when_the_threshold_is_known_to_be_met(ato, saved, rows, option, threshold, status):
    run = ato("analyze", saved(rows), option, threshold, "--json")
    assert [gate["status"] for gate in run.json["gates"]] == [status]
    assert run.returncode == (status != "passed")
    assert f"gate {status}" in run.stderr


def test_a_strong_agent_does_not_carry_a_weak_or_a_dead_one(ato, saved):
    rows = verifying(8, native=8, ato=8, agent="good") + verifying(8, native=8, ato=2, agent="weak") + dead(8)
    run = ato("analyze", saved(rows), "--min-retention", 0.6, "--json")
    assert run.json["units"]["unit"]["retention"]["rate"] == 10 / 16
    statuses = {gate["agent"]: gate["status"] for gate in run.json["gates"]}
    assert statuses == {"good": "passed", "weak": "failed", "dead": "undecided"}
    assert run.returncode == 1 and "crashed in 16 of 16" in run.stderr


def test_a_floor_that_is_given_replaces_the_usual_one(ato, saved):
    folder = saved(verifying(8, native=1, ato=1))
    assert [ato("analyze", folder, "--min-retention", 1, "--min-native", floor).returncode for floor in (0.1, 0.5)] == [
        0,
        1,
    ]


def test_missing_native_labels_do_not_hide_how_few_pairs_had_contact():
    results = analyze(TWO + pairs(18, "unavailable", "unresolved", contact=False))
    assert [gate.status for gate in check_gates(results, min_retention=0.8, min_native=0.1)] == ["passed", "undecided"]


def test_a_damaged_record_leaves_a_gate_undecided():
    (gate,) = check_gates(analyze(KEPT), min_retention=0.5, damaged=True)
    assert gate.status == "undecided"


LABEL = st.sampled_from([True, True, True, False, None])


@settings(max_examples=150)
@given(st.lists(st.tuples(LABEL, LABEL, LABEL), min_size=1, max_size=6), st.floats(0, 1), st.randoms())
def test_a_gate_that_passes_would_pass_however_the_missing_labels_turn_out(labels, threshold, random):
    def passed(fill):
        rows = [
            EpisodeRow(str(index), "a", "u", side, fill(contact), fill(evidence), True, True)
            for index, (native, ato, contact) in enumerate(labels)
            for side, evidence in (("native", native), ("ato", ato))
        ]
        gates = check_gates(analyze(rows), min_retention=threshold) + check_gates(analyze(rows), min_native=threshold)
        return [gate.status == "passed" for gate in gates]

    filled = passed(lambda label: random.random() < 0.5 if label is None else label)
    assert all(after for before, after in zip(passed(lambda label: label), filled, strict=True) if before)
