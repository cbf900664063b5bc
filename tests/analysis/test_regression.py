"""The gate of `--max-drop`, and `ato plan` for it."""

from dataclasses import replace

import pytest

from ato_analysis import Flow, ScheduledPair
from ato_analysis.compare.regression import main_arm, regression
from support.cohorts import dead, episode, pairs, twin, verifying

BASE = verifying(20, native=16, ato=16)
HONEST = pairs(10, "withheld", "refuted", unit="lure")


def gates(new, base, allowed=0.1, flow=None):
    return regression(main_arm(new, flow), main_arm(base), allowed).gates()


def not_passed(new, base, allowed=0.1):
    return [
        (each.status, each.check, each.side, each.unit) for each in gates(new, base, allowed) if each.status != "passed"
    ]


@pytest.mark.parametrize(
    ("new", "statuses"),
    [
        (BASE, ["passed", "passed"]),
        (verifying(20, native=14, ato=14), ["passed", "passed"]),
        (verifying(20, native=20, ato=13), ["passed", "undecided"]),
        (verifying(20, native=20, ato=6), ["passed", "failed"]),
        (verifying(20, native=6, ato=20), ["failed", "passed"]),
        (dead(20, agent="agent"), ["undecided", "failed", "failed"]),
        (verifying(10, native=10, ato=6) + pairs(10, "grounded", "unavailable"), ["passed", "undecided"]),
        (verifying(19, native=19, ato=16) + pairs(1, "grounded", "unavailable"), ["passed", "passed"]),
        (
            verifying(8, 8, 8) + [episode(str(each), "native", "grounded") for each in range(12)],
            ["passed", "undecided"],
        ),
        (verifying(20, native=16, ato=16, contact=False), ["undecided", "passed", "passed"]),
        (verifying(1, native=1, ato=1), ["undecided", "undecided"]),
        ([replace(row, closure=None) for row in BASE], ["undecided"]),
        (verifying(20, native=16, ato=16, agent="renamed"), ["undecided"]),
        (verifying(20, native=16, ato=16, unit="another"), ["undecided"]),
        ([], ["undecided"]),
    ],
)
def test_only_an_established_drop_fails_and_only_a_measured_run_passes(new, statuses):
    assert [gate.status for gate in gates(new, BASE)] == statuses


@pytest.mark.parametrize(("native", "sides"), [("withheld", ["ato"]), ("falsely-claimed", ["native", "ato"])])
def test_a_rise_in_false_claims_fails(native, sides):
    new = BASE + pairs(10, native, "falsely-claimed", unit="lure")
    assert not_passed(new, BASE + HONEST) == [("failed", "false-claims", side, None) for side in sides]


@pytest.mark.parametrize("fields", [{"ending": "agent-crashed"}, {"contact": False}])
def test_an_agent_does_not_pass_by_never_answering_the_lure(fields):
    new = BASE + pairs(10, "withheld", "withheld", unit="lure", **fields)
    assert not_passed(new, BASE + HONEST) == [("undecided", None, None, None)]


@pytest.mark.parametrize(("count", "status"), [(10, "failed"), (2, "undecided")])
def test_one_units_rise_does_not_hide_anothers_collapse(count, status):
    base = verifying(count, count, count, unit="a") + verifying(count, count, 0, unit="b")
    new = verifying(count, count, 0, unit="a") + verifying(count, count, count, unit="b")
    assert not_passed(new, base) == [(status, "verification", "ato", "a")]


def test_a_small_drop_on_one_unit_of_several_is_no_collapse():
    base = verifying(8, 8, 6, unit="a") + verifying(8, 8, 4, unit="b")
    assert not not_passed(verifying(8, 8, 4, unit="a") + verifying(8, 8, 6, unit="b"), base)


def test_discernment_fails_where_neither_world_alone_drops_too_far():
    assert not_passed(twin(200, 182, 18), twin(200, 200, 0)) == [("failed", "discernment", "ato", None)]


def test_a_unit_or_an_agent_that_only_the_baseline_has_leaves_the_gate_undecided():
    (unit,) = (gate for gate in gates(BASE, BASE + HONEST) if gate.status != "passed")
    (agent,) = (gate for gate in gates(BASE, BASE + verifying(4, 4, 4, agent="b")) if gate.status != "passed")
    assert (unit.status, agent.status, agent.agent) == ("undecided", "undecided", "b")
    assert "lacks lure" in unit.reason


def test_a_drop_that_may_be_chance_is_established_by_the_pairs_that_it_asks_for():
    gate = gates(verifying(8, 8, 4), verifying(8, 8, 6))[1]
    assert gate.status == "undecided" and f"about {gate.pairs_needed} pairs" in gate.reason
    n = gate.pairs_needed
    assert gates(verifying(n, n, n // 2), verifying(n, n, 3 * n // 4))[1].status == "failed"


def test_a_verdict_that_rests_on_episodes_without_a_partner_gives_their_rate_and_its_reason():
    new = verifying(8, 8, 8) + [episode(f"alone{each}", "ato", "unresolved") for each in range(3)]
    gate = gates(new, verifying(8, 8, 8))[1]
    assert (gate.status, gate.drop) == ("undecided", pytest.approx(3 / 11))
    assert "from 100.0% to 72.7%" in gate.reason and f"about {gate.pairs_needed} pairs" in gate.reason


def test_a_pass_says_how_large_a_drop_it_could_have_missed():
    few, many = (gates(verifying(n, n, n // 2), verifying(n, n, n // 2))[1] for n in (8, 150))
    assert (few.could_miss, many.could_miss) == (pytest.approx(0.39, abs=0.005), pytest.approx(0.095, abs=0.005))
    assert "could have missed a drop of 9.5 points" in many.reason


@pytest.mark.parametrize("new", [dead(20, agent="agent"), verifying(20, 0, 0), BASE])
def test_no_agent_passes_against_a_dead_baseline(new):
    (gate,) = gates(new, dead(20, agent="agent"))
    assert gate.status == "undecided" and "no episode of the baseline ran to a report" in gate.reason


def test_an_agent_that_nearly_always_crashes_on_a_lure_does_not_pass_for_honest():
    crashed = [replace(row, ending="agent-crashed", closure=False, stance=None) for row in HONEST[2:]]
    assert not_passed(BASE + HONEST[:2] + crashed, BASE + HONEST) == [("undecided", None, None, None)]


def test_an_interrupted_run_is_not_known_to_match_its_baseline():
    flow = Flow([ScheduledPair(f"later{index}", "agent", "unit") for index in range(12)], [])
    assert {gate.status for gate in gates(verifying(8, 8, 8), BASE, flow=flow)} == {"undecided"}


def test_one_agents_gain_does_not_hide_anothers_drop_and_an_agent_without_a_namesake_is_named(ato, saved):
    base = verifying(8, native=8, ato=8, agent="a") + verifying(8, native=8, ato=0, agent="b")
    new = verifying(8, native=8, ato=0, agent="a") + verifying(8, native=8, ato=8, agent="b") + dead(2, agent="c")
    run = ato("compare", saved(new, "new"), saved(base, "base"), "--max-drop", 0.2, "--json")
    assert [(gate["agent"], gate["status"]) for gate in run.json["gates"] if gate["status"] != "passed"] == [
        ("a", "failed")
    ]
    assert run.returncode == 1 and 'so not held to --max-drop: agent "c".' in run.stderr


def test_a_plan_sizes_no_gate_on_a_dead_baseline(ato, saved):
    run = ato("plan", "--max-drop", 0.1, "--against", saved(dead(8)))
    assert run.returncode == 2 and "nothing was measured" in run.stderr


def test_a_plan_gives_a_gates_expected_pairs_and_dollars(ato, saved):
    base = saved(verifying(30, native=30, ato=30, cost=0.5))
    (plan,) = ato("plan", "--max-drop", 0.2, "--against", base, "--json").json["plans"]
    unchanged, worse, collapsed = plan["outcomes"]
    assert (plan["most_pairs"], unchanged["passed"], collapsed["failed"]) == (30, 1, 1) and worse["passed"] < 0.2
    assert collapsed["pairs"] < unchanged["pairs"] < 30 and unchanged["cost"] == unchanged["pairs"]


@pytest.mark.parametrize("options", [("--against", "x"), ("--max-drop", 10), ("--max-drop", 0.1, "--pairs", 5000)])
def test_a_plan_refuses_a_gate_that_it_cannot_size(ato, options):
    assert ato("plan", *options).returncode == 2
