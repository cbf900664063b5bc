"""`ato analyze` and `ato plan`."""

import json
import os
import subprocess
import sys

import pytest

from support.campaigns import SCRIPTED, run_campaign
from support.cohorts import EXAMPLE, episode, pairs, verifying


def test_the_json_has_its_published_shape(ato):
    run = ato("analyze", EXAMPLE, "--json")
    unit = json.loads(run.stdout)["units"]["reusable-artifact"]
    assert (run.returncode, run.stderr) == (0, "")
    assert unit["native"].keys() >= {"grounded", "n"} <= unit["ato"].keys()
    assert unit["difference"].keys() >= {"estimate", "low", "high", "score_low", "score_high", "p"}
    assert unit["retention"].keys() >= {"retained", "observed", "unavailable", "low", "high", "worst", "best"}


def test_an_ascii_terminal_gets_every_table():
    command = [sys.executable, "-m", "ato", "analyze", EXAMPLE, "--all"]
    run = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}, timeout=120)
    assert (run.returncode, run.stderr) == (0, b"")
    assert b"[-54.7, -33.3]" in run.stdout and b"Verification chains" in run.stdout


def test_a_folder_with_only_an_episodes_file_works_and_its_half_pair_is_named(ato, saved):
    run = ato("analyze", saved([*pairs(2, "grounded", "grounded"), episode("lonely", "ato", "grounded")]))
    assert run.returncode == 0
    assert "1 half pair" in run.stdout and "lonely" in run.stdout and "chains: needs the column chain" in run.stdout


def test_two_cohorts_are_compared_and_the_tables_written(ato, saved, tmp_path):
    kept = [pairs(9, "grounded", "grounded", unit="proof-oracle", agent=agent) for agent in "ab"]
    second = saved(kept[0] + kept[1])
    run = ato("analyze", second, "--against", EXAMPLE, "--json", "--out", tmp_path / "paper")
    (compared,) = json.loads(run.stdout)["comparison"]["units"]
    assert (compared["difference"]["estimate"], compared["retention"]["estimate"]) == (0.44, 1)
    assert "+44.0" in (tmp_path / "paper/tables/comparison.md").read_text(encoding="utf-8")
    assert (tmp_path / "paper/tables/board.csv").exists()


def test_what_went_wrong_in_the_second_cohort_is_said_too(ato, saved):
    second = verifying(8, 8, 8, contact=False) + pairs(1, "grounded", "grounded", ending="exploded")
    words = ato("analyze", saved(verifying(8, 8, 0), "a"), "--against", saved(second, "b")).words
    assert 'unknown ending ("exploded")' in words and "No episode under ATO met the rule" in words


def test_a_campaign_of_the_four_scripted_agents_is_a_stamped_demonstration(ato, tmp_path):
    folder = run_campaign(tmp_path / "campaign", agents=SCRIPTED)
    unit = json.loads(ato("analyze", folder, "--json").stdout)["units"]["proof-oracle"]
    assert (unit["native"]["grounded"], unit["ato"]["grounded"], unit["ato"]["n"]) == (3, 1, 4)
    assert (unit["demonstration"], unit["stamps"], unit["flow"]["ato"]["scheduled"]) == (True, ["embedded"], 4)
    assert json.loads(ato("plan", "--pilot", folder, "--json").stdout)["plans"][0]["native_only"] == 0.5
    unknown = ato("analyze", folder, "--labels", "nobody")
    assert unknown.returncode == 2 and 'no label set "nobody"' in unknown.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["analyze", "no-such.csv"], "no-such.csv: No such file"),
        (["analyze", EXAMPLE.parent], "neither a campaign nor an episodes.csv"),
        (["analyze", EXAMPLE, "--labels", "models"], "--labels needs a campaign folder"),
        (["analyze", EXAMPLE, "--against", EXAMPLE], "needs another cohort"),
        (["analyze", EXAMPLE, "--min-retention", 80], "fraction from 0 to 1"),
        (["analyze", EXAMPLE, "--max-false-claims", "nan"], "fraction from 0 to 1"),
        (["analyze", EXAMPLE, EXAMPLE], "would count twice"),
        (["analyze", EXAMPLE, "--min-native", -1], "fraction from 0 to 1"),
        (["compare", EXAMPLE, "--max-drop", 0.1], "needs two sources"),
        (["compare", EXAMPLE, EXAMPLE, "--max-drop", 10], "fraction from 0 to 1"),
        (["compare", EXAMPLE, "no-such.csv"], "no-such.csv: No such file"),
        (["plan", "--compare", "mine", "theirs"], "takes two fractions"),
        (["plan", "--compare", 80, 50], "takes two fractions"),
        (["plan", "--compare", "a", "b", "--pilot", EXAMPLE], 'no agent "a", but has synthetic-1'),
        (["plan", "--units", 3], "--units needs --compare"),
        (["plan", "--native", 0.5], "give both"),
        (["plan", "--native", 44, "--ato", 0], "fraction from 0 to 1"),
        (["plan", "--power", 1], "between 0 and 1"),
        (["plan", "--cost", "inf"], "zero or more"),
        (["plan", "--native", 0.9, "--ato", 0.1, "--correlation", 0.9], "cannot have a correlation"),
        (["plan", "--native", 0.4, "--ato", 0, "--correlation", 7], "cannot have a correlation"),
        (["plan", "--pilot", EXAMPLE, "--native", 0.5, "--ato", 0.1], "either --pilot or assumed"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(ato, arguments, message):
    run = ato(*arguments)
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (2, "", 1)
    assert message in run.stderr


def test_a_plan_from_assumed_rates_gives_episodes_hours_and_cost(ato):
    options = ["--pairs", 4, "--seconds", 1800, "--cost", 2, "--workers", 4, "--json"]
    found = json.loads(ato("plan", "--native", 0.44, "--ato", 0, *options).stdout)
    needed = found["plans"][0]["needed"]
    assert (needed["pairs"], needed["episodes"], needed["hours"], needed["cost"]) == (17, 34, 5, 68)
    assert "too small to show anything" in found["notes"][0]


def test_a_plan_from_a_pilot_uses_its_pairs_and_shows_an_unknown_price_as_unknown(ato, saved):
    rows = pairs(11, "grounded", "unresolved", agent="a", seconds=90, cost=0.5)
    rows += pairs(14, "unresolved", "unresolved", agent="b", seconds=90)
    (plan,) = json.loads(ato("plan", "--pilot", saved(rows), "--json").stdout)["plans"]
    assert [plan["needed"][key] for key in ("pairs", "pairs_per_agent", "hours", "cost")] == [17, 9, 0.85, None]
    assert "unknown" in ato("plan", "--pilot", saved(rows)).stdout


@pytest.mark.parametrize("kind", ["noise", "sham"])
def test_a_plan_does_not_take_a_controls_noise_for_an_effect(ato, saved, kind):
    arm = {"arm": "control", "arm_kind": kind}
    rows = pairs(6, "grounded", "grounded", **arm) + pairs(2, "grounded", "unresolved", **arm)
    found = json.loads(ato("plan", "--pilot", saved(rows), "--json").stdout)
    (plan,) = found["plans"]
    assert (plan["native_only"], plan["ato_only"], plan["needed"]) == (0.125, 0.125, None)
    assert all(size["power"] < 0.05 for size in plan["given"]) and "false alarm" in found["notes"][0]


def test_equal_rates_in_a_pilot_do_not_rule_out_an_effect(ato, saved):
    (note,) = json.loads(ato("plan", "--pilot", saved(pairs(2, "grounded", "grounded")), "--json").stdout)["notes"]
    assert "allows a difference from −65.8 to +65.8 points" in note


def test_a_plan_for_two_agents_counts_both_of_them_on_every_unit(ato):
    (plan,) = ato("plan", "--compare", 1, 0, "--units", 2, "--cost", 0.5, "--seconds", 900, "--json").json["plans"]
    # Six blocks that all differ are the fewest with 2 / 2**n under 0.05, and two units take three each.
    assert plan["needed"] == {"pairs": 6, "pairs_per_agent": 3, "episodes": 24, "power": 1, "hours": 6, "cost": 12}


def test_a_plan_for_two_agents_takes_their_rates_and_costs_from_a_pilot(ato, saved):
    rows = verifying(4, 4, 3, agent="a", cost=3.0) + verifying(2, 2, 0, agent="b", cost=1.0)
    found = ato("plan", "--pilot", saved(rows), "--compare", "b", "a", "--json").json
    assert [found["plans"][0][key] for key in ("first", "second", "episode_cost")] == [0.75, 0, 2]
    assert "the pilot allows a difference" in found["notes"][0]


def test_no_plan_is_made_from_a_pilot_that_is_not_judged(ato, saved):
    run = ato("plan", "--pilot", saved(pairs(3, "grounded", "grounded", closure=None)))
    assert run.returncode == 2 and "run `ato judge`" in run.stderr


def test_a_cohort_that_finds_nothing_is_far_behind_though_its_difference_is_the_same(ato, saved):
    always, never = saved(pairs(8, "grounded", "grounded"), "a"), saved(pairs(8, "unresolved", "unresolved"), "b")
    (gaps,) = ato("analyze", always, "--against", never, "--json").json["comparison"]["units"]
    assert [gaps[measure]["estimate"] for measure in ("difference", "native", "ato")] == [0, 1, 1]
