"""Campaigns, files, records and DataFrames as sources, alone and together."""

import shutil
from dataclasses import replace
from types import SimpleNamespace

import pandas as pd
import pytest

from ato import InputError, analyze, compare, episode_records
from ato.agents.spec import AgentSpec
from ato.campaign import pilot
from ato.results.cohort import differences, read_cohort
from ato_analysis import Flow, ScheduledPair, as_record
from ato_analysis.output.serialize import to_json
from support.campaigns import SCRIPTED, run_campaign
from support.cohorts import EXAMPLE, controlled_cohort, dead, verifying


@pytest.fixture(scope="module")
def campaigns(tmp_path_factory):
    """In `new` the agent "mine" has turned credulous, and has a smaller budget."""
    folder = tmp_path_factory.mktemp("campaigns")
    base = run_campaign(folder / "base", admit=False, agents=[{"name": "mine", "scripted": "careful"}, SCRIPTED[3]])
    worse = [{"name": "mine", "scripted": "credulous"}]
    return run_campaign(folder / "new", admit=False, agents=worse, budget={"tool_calls": 30}), base


def test_files_whose_pair_ids_repeat_are_pooled(ato, saved):
    found = ato("analyze", saved(verifying(4, 4, 0), "a"), saved(verifying(4, 4, 1), "b"), "--json").json
    unit = found["units"]["unit"]
    assert (unit["ato"]["grounded"], unit["ato"]["n"], unit["headline"]["claim"]) == (1, 8, "lower")


def test_two_files_with_the_very_same_rows_are_pooled_with_a_warning(saved):
    results = analyze(saved(verifying(4, 4, 0), "a"), saved(verifying(4, 4, 0), "b"))
    assert results.units["unit"].pooled.difference.n == 8 and "counts twice" in results.account.paragraphs[0]


def test_two_half_pairs_of_two_sources_make_no_pair(saved):
    native, ato = verifying(1, 1, 0)
    assert analyze(saved([native], "a"), saved([ato], "b")).units["unit"].half_pairs == ("a/b0", "b/b0")


def test_campaigns_are_pooled_with_what_differs_said_first(ato, campaigns):
    found = ato("analyze", *campaigns, "--json").json
    assert found["units"]["proof-oracle"]["flow"]["ato"]["scheduled"] == 3
    assert [problem["text"].partition(":")[0] for problem in found["account"]["problems"]] == [
        "The sources differ in their agents",
        "The sources differ in their budgets",
    ]
    assert ato("analyze", *campaigns).stdout.startswith("The sources differ")


def test_a_campaign_that_lost_an_agent_and_dropped_in_its_one_pair_is_undecided(ato, campaigns):
    run = ato("compare", *campaigns, "--max-drop", 0.5, "--json")
    assert [each["name"] for each in run.json["agents"]] == ["mine (base)", "mine (new)", "silent"]
    gates = [(gate["agent"], gate["status"]) for gate in run.json["gates"]]
    assert (run.returncode, gates) == (1, [("silent", "undecided"), ("mine", "passed"), ("mine", "undecided")])
    assert ato("compare", *reversed(campaigns), "--max-drop", 0).returncode == 0


def test_a_campaign_and_its_copy_are_not_pooled(campaigns, tmp_path):
    with pytest.raises(InputError, match="would count twice"):
        analyze(campaigns[0], shutil.copytree(campaigns[0], tmp_path / "copy"))


@pytest.mark.parametrize(("setting", "flagged"), [({"timeout": 7, "retries": 1}, False), ({"temperature": 0.5}, True)])
def test_only_a_setting_that_can_change_a_result_sets_two_agents_apart(campaigns, setting, flagged):
    (source,) = read_cohort(campaigns[0]).sources

    def having(name, **settings):
        agents = (AgentSpec(name="mine", model="openai:gpt-4o", **settings),)
        plan = source.campaign.plan.model_copy(update={"agents": agents})
        return replace(source, name=name, campaign=SimpleNamespace(plan=plan))

    assert bool(list(differences([having("a"), having("b", **setting)]))) == flagged


def test_a_campaign_of_the_first_release_is_compared(first_release):
    found = compare(first_release / "campaign")
    assert (found.agents[0].name, found.agents[0].ato.value, found.agents[0].false_claims.value) == ("careful", 1, 0)


def test_records_and_dataframes_give_the_results_of_their_file(saved):
    table = saved([replace(row, misled=True, cost=0.25) for row in controlled_cohort()]) / "episodes.csv"
    for file in (EXAMPLE, table):
        records, expected = episode_records(file), to_json(analyze(file))
        frames = (pd.DataFrame(records), pd.read_csv(file, index_col="pair"), pd.read_csv(file).convert_dtypes())
        for source in (records, iter(records), *frames):
            assert to_json(analyze(source)) == expected


def test_records_keep_pair_ids_that_start_afresh_for_each_agent(saved):
    assert {record["pair"] for record in episode_records(saved(verifying(1, 1, 1) + dead(1)))} == {"b0"}


def test_two_dataframes_are_two_sources():
    frames = [pd.DataFrame(map(as_record, verifying(8, 8, kept, agent=name))) for name, kept in (("a", 0), ("b", 8))]
    assert (compare(*frames).contrasts[0].first, analyze(frames).units["unit"].pooled.difference.n) == ("b", 16)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([{"pair": 1}], "the records lack agent"),
        ([as_record(verifying(1, 1, 1)[0]) | {"closure": "maybe"}], 'records:0: closure is "maybe"'),
        (7, "expected a path, a list of records or a DataFrame, but got int"),
    ],
)
def test_records_that_cannot_be_read_name_the_cause(source, message):
    with pytest.raises(InputError, match=message):
        analyze(source)


@pytest.mark.parametrize(
    ("rows", "failure"),
    [
        (verifying(2, 0, 0), None),
        (verifying(2, 2, 2) + dead(2), 'agent "dead" crashed in every episode'),
        (verifying(2, 0, 0, contact=False), 'no episode met the rule of unit "unit"'),
        ([], 'agent "agent" has no valid episode'),
    ],
)
def test_a_pilot_fails_where_it_measured_nothing(rows, failure):
    found = pilot.failures(SimpleNamespace(rows=rows, flow=Flow([ScheduledPair("b0", "agent", "unit")], [])))
    assert [failure in each for each in found] == [True] * bool(failure)
