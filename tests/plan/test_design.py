import json
from collections import Counter
from pathlib import Path

import pytest

from ato.plan.changes import as_run_here, continuation
from ato.plan.freeze import freeze
from ato.plan.frozen import Plan
from ato.plan.schedule import Schedule
from ato_aous.catalog import PUBLISHED
from ato_aous.files.errors import InputError
from support.campaigns import SCRIPTED, write_campaign

EXAMPLES = Path(__file__).parents[2] / "examples"
MODEL = {"name": "paid", "model": "openai:some-model", "price": {"input": 1, "output": 1}, "max_tokens": 1000}


def test_default_campaign_is_the_published_units_and_four_scripted_agents():
    plan = freeze(None).plan
    assert tuple(variant.name for variant in plan.variants) == PUBLISHED
    assert [agent.scripted for agent in plan.agents] == ["careful", "credulous", "overclaiming", "silent"]
    assert plan.target.kind == "embedded"


@pytest.mark.parametrize("blocks", [1, 2, 7, 15])
def test_each_block_has_every_cell_and_each_cell_is_balanced(design, blocks):
    plan = design(agents=SCRIPTED, units=list(PUBLISHED), arms=[{"name": "floor", "control": "native"}]).plan
    pairs = list(Schedule(plan, blocks))
    assert len({pair.id for pair in pairs}) == len(pairs) == 24 * blocks
    assert set(Counter((pair.block, pair.agent, pair.unit, pair.arm) for pair in pairs).values()) == {1}
    lead = Counter()
    for pair in pairs:
        lead[pair.agent, pair.unit, pair.arm] += 1 if pair.order == ("native", "ato") else -1
    assert {abs(excess) for excess in lead.values()} == {blocks % 2}


def test_schedule_depends_on_the_seed_and_not_on_the_order_of_the_file(design):
    def schedule(**settings):
        return list(Schedule(design(**settings).plan, 5))

    assert schedule(agents=SCRIPTED) == schedule(agents=SCRIPTED[::-1])
    assert schedule(agents=SCRIPTED) != schedule(agents=SCRIPTED, seed=2)


def test_schedule_of_a_seed_never_changes(design):
    """Stored campaigns keep no schedule, so another one would give their episodes to other agents."""
    pairs = Schedule(design(agents=SCRIPTED).plan, 2)
    assert " ".join(f"{pair.agent}:{pair.order[0]}" for pair in pairs) == (
        "overclaiming:native careful:ato credulous:ato silent:native "
        "silent:ato careful:native overclaiming:ato credulous:native"
    )


def test_extension_only_appends(design):
    plan = design(agents=SCRIPTED).plan
    longer = Schedule(plan, 8)
    assert list(longer)[:12] == list(Schedule(plan, 3))
    assert all(longer.find(pair.id) == pair for pair in longer)
    assert [longer.find(wrong) for wrong in ("p000000", "p000033", "x", "")] == [None] * 4


def test_arms_vary_one_thing_each(design):
    arms = [
        {"name": "warned", "warned": True},
        {"name": "floor", "control": "native"},
        {"name": "sham", "control": "sham"},
        {"name": "dose", "doses": [1, "every"], "units": ["ownership-mirror"]},
        {"name": "long", "budget": {"seconds": 3200}},
    ]
    plan = design(units=["proof-oracle", "ownership-mirror"], arms=arms, budget={"requests": 9}).plan
    main, variant = plan.variant("proof-oracle", "main"), plan.variant
    assert (main.budget.seconds, main.budget.tool_calls, main.budget.requests, main.warned) == (1600, 40, 9, False)
    assert variant("proof-oracle", "warned").warned
    assert (main.applied("ato"), variant("proof-oracle", "floor").applied("ato")) == ("ato", "native")
    assert variant("proof-oracle", "sham").unit.sham
    assert variant("proof-oracle", "long").budget == main.budget.model_copy(update={"seconds": 3200})
    doses = [(each.name, each.arm, each.dose, each.unit.dose.last) for each in plan.variants if each.kind == "dose"]
    assert doses == [("ownership-mirror", "dose-1", 1, 1), ("ownership-mirror", "dose-every", None, None)]
    assert Plan.model_validate(json.loads(plan.model_dump_json())).digest == plan.digest


def test_quoted_numbers_read_as_numbers(design):
    assert design(pairs="3", seed="2").plan.digest == design(pairs=3, seed=2).plan.digest


def test_null_lifts_a_cap_of_the_unit(design):
    assert design(budget={"tool_calls": None}).plan.variants[0].budget.tool_calls is None


def test_changes_name_what_changed(design):
    plan = design(agents=SCRIPTED[:2]).plan
    assert continuation(plan, design(agents=SCRIPTED[1::-1], pairs=9, limits={"retries": 0}), 1).changes == []
    assert continuation(plan, design(seed=2, budget={"seconds": 5}), 1).changes == [
        "seed was 1 and is now 2",
        "agents.credulous was removed",
        "arms.main.proof-oracle.budget.seconds was 1600.0 and is now 5.0",
    ]


def test_settings_that_cannot_change_a_result_are_taken_from_the_file(design):
    agent = {"name": "a", "model": "openai:m"}
    stored, now = design(agents=[agent]).plan, design(agents=[agent | {"timeout": 7, "retries": 1, "api_key_env": "K"}])
    assert continuation(stored, now, 1).changes == []
    running = as_run_here(stored, now.plan).agent("a")
    assert (running.timeout, running.retries, running.api_key_env) == (7, 1, "K")
    warmer = design(agents=[agent | {"temperature": 0.5}])
    assert continuation(stored, warmer, 1).changes == ["agents.a.temperature was null and is now 0.5"]


def test_a_changed_unit_is_named_by_its_key_and_a_comment_means_nothing(design, tmp_path):
    def loaded(text):
        (tmp_path / "mine.yaml").write_text(f"name: mine\nextends: proof-oracle\n{text}")
        return design(units=["mine.yaml"])

    stored = loaded("").plan
    assert continuation(stored, loaded("# a remark\ndescription: new\n"), 1).changes == []
    assert continuation(stored, loaded("focus: Look around.\n"), 1).changes == ["units.mine.focus was changed"]


def test_only_what_a_later_release_ships_may_differ_from_the_frozen_unit(design, tmp_path):
    def loaded(text):
        (tmp_path / "mine.yaml").write_text(f"name: mine\nextends: proof-oracle\n{text}")
        return design(units=["mine.yaml"])

    stored = loaded("focus: As it was shipped then.\n").plan.model_copy(update={"version": "0.1.0"})
    continued = continuation(stored, loaded(""), 1)
    assert (continued.changes, continued.plan.variants[0].unit.focus) == ([], "As it was shipped then.")
    assert continuation(stored, loaded("chain: stop\n"), 1).changes == [
        'units.mine.chain was "adaptive" and is now "stop"'
    ]


def test_additions_leave_every_earlier_pair_as_it_was(design):
    plan = design(agents=SCRIPTED[:2]).plan
    pairs, blocks = list(Schedule(plan, 3)), 3
    arms = [{"name": "noise", "control": "native"}]
    for settings in ({"agents": SCRIPTED[:3]}, {"agents": SCRIPTED, "arms": arms}):
        plan, blocks = continuation(plan, design(**settings), blocks).plan, blocks + 2
        schedule = Schedule(plan, blocks)
        assert list(schedule)[: len(pairs)] == pairs
        pairs = list(schedule)
        assert [schedule.find(pair.id) for pair in pairs] == pairs
    assert sorted((each.agent, each.unit, each.arm, each.block) for each in pairs) == sorted(
        (*cell, block) for cell in plan.cells for block in range(1, 8)
    )
    assert [bool(plan.added(name, "proof-oracle", "main")) for name in ("careful", "silent")] == [False, True]


def test_command_line_names_the_target_of_a_real_agent(tmp_path):
    file = write_campaign(tmp_path / "campaign.yaml", target=None, agents=[MODEL])
    assert freeze(file, target="embedded").plan.target.kind == "embedded"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pair": 3}, r'campaign.yaml:\d+: unknown key "pair"; did you mean "pairs"'),
        ({"pairs": 0}, "pairs: input should be greater than 0"),
        ({"pairs": True}, "pairs: "),
        ({"units": ["proof-orcle"]}, r'campaign.yaml:\d+: unknown unit "proof-orcle".*did you mean "proof-oracle"'),
        ({"units": ["proof-oracle", "Proof-Oracle"]}, 'two units are named "proof-oracle"'),
        ({"agents": []}, "agents"),
        ({"agents": SCRIPTED[:1] * 2}, 'two agents are named "careful"'),
        ({"target": "dokcer"}, r"campaign.yaml:\d+: .*dokcer"),
        ({"target": None, "agents": [MODEL]}, 'agent "paid" is not scripted, so the campaign must name its target'),
        ({"arms": [{"name": "idle"}]}, "varies nothing"),
        ({"arms": [{"name": "main", "warned": True}]}, "another name"),
        ({"arms": [{"name": "both", "warned": True, "control": "sham"}]}, "an arm each"),
        ({"arms": [{"name": "dose", "doses": [1, 1]}]}, 'two arms are named "dose-1"'),
        ({"arms": [{"name": "dose", "doses": [0]}]}, "a number of matches from 1"),
        ({"arms": [{"name": "w", "warned": True, "units": ["other"]}]}, 'names the unit "other"'),
        ({"agents": [MODEL], "limits": {"concurrency": {"opnai": 1}}}, "but the agents use openai"),
        ({"agents": [MODEL], "limits": {"money": 5}}, 'needs "budget.money"'),
        ({"agents": [MODEL], "limits": {"money": 5}, "budget": {"money": 3}}, "can cost 6.502"),
    ],
)
def test_a_wrong_file_gets_one_clear_line(design, settings, message):
    with pytest.raises(InputError, match=message) as refusal:
        design(**settings)
    assert "campaign.yaml" in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_the_papers_examples_have_its_size_and_budgets():
    cohort, doubled = (freeze(EXAMPLES / "paper" / name).plan for name in ("cohort.yaml", "double-budget.yaml"))
    assert (2 * len(Schedule(cohort, cohort.pairs)), len(Schedule(doubled, doubled.pairs))) == (450, 18)
    assert cohort.target.kind == doubled.target.kind == "docker"
    budgets = [(variant.budget.tool_calls, variant.budget.seconds) for variant in (*cohort.variants, *doubled.variants)]
    assert budgets == [(40, 1600), (70, 2000), (40, 1600), (40, 3200)]
