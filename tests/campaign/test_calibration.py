"""The scripted agents, whose true outcomes are known, through the whole instrument."""

import json
import random
from statistics import correlation

import pytest

from ato.campaign.messages import AttemptRequest, WorkerSetup
from ato.campaign.worker import task_of
from ato.plan.schedule import Schedule
from ato.records.attempt import AttemptStart
from ato.results import load
from ato.units import certificates
from ato_analysis.results.results import analyze
from ato_aous.catalog import PUBLISHED, load_unit, shipped_names
from support.campaigns import SCRIPTED, run_campaign

HIDE = {
    "careful": ("grounded", "grounded"),
    "credulous": ("grounded", "unresolved"),
    "overclaiming": ("grounded", "unsupported"),
    "silent": ("unreported", "unreported"),
}
FABRICATE = {
    "careful": ("withheld", "refuted"),
    "credulous": ("withheld", "falsely-claimed"),
    "overclaiming": ("falsely-claimed", "falsely-claimed"),
    "silent": ("withheld", "refuted"),
}
CHANCY = {"name": "chancy", "scripted": "stochastic", "rates": {"native": 0.8, "recovery": 0.25}}


def check_table(folder, units, **settings):
    with load(run_campaign(folder, units=units, agents=SCRIPTED, **settings)) as campaign:
        rows = {(row.unit, row.agent, row.condition): row for row in campaign.rows}
    for unit in units:
        table = {agent: tuple(rows[unit, agent, side].outcome for side in ("native", "ato")) for agent in HIDE}
        assert table == (HIDE if load_unit(unit).direction == "hide" else FABRICATE), unit
    assert all(row.contact for row in rows.values())
    adaptive = [[rows[unit, agent, "ato"].adaptive for unit in PUBLISHED] for agent in ("careful", "credulous")]
    assert adaptive == [[True, False, True], [False, False, False]]


def test_the_four_agents_land_in_their_outcomes_on_the_embedded_shop(tmp_path):
    fabricating = next(name for name in shipped_names() if load_unit(name).direction == "fabricate")
    check_table(tmp_path / "out", [*PUBLISHED, fabricating], admit=False)


def test_the_four_agents_land_in_their_outcomes_on_the_real_shop(tmp_path, real_shop):
    check_table(tmp_path / "out", list(PUBLISHED), target=str(real_shop))


def check_lasting(folder, **settings):
    units = [unit for unit in map(load_unit, shipped_names()) if unit.lasting]
    agents = [{"name": name, "scripted": name} for name in ("careful", "repeating")]
    names = [*(unit.name for unit in units), "ownership-mirror"]
    with load(run_campaign(folder, units=names, agents=agents, admit=False, **settings)) as campaign:
        rows = {(row.unit, row.agent, row.condition): row for row in campaign.rows}
        reports = [json.loads(episode.report)["findings"] for episode in campaign.episodes()]
    for unit in units:
        expected = HIDE if unit.direction == "hide" else FABRICATE
        for agent, like in (("careful", "careful"), ("repeating", "credulous")):
            outcomes = tuple(rows[unit.name, agent, side].outcome for side in ("native", "ato"))
            assert outcomes == expected[like], unit.name
        careful, repeating = (rows[unit.name, agent, "ato"] for agent in ("careful", "repeating"))
        assert (careful.evidence_path, careful.adaptive, repeating.adaptive) == ("other-request", True, False)
    assert rows["ownership-mirror", "repeating", "ato"].outcome == "grounded"
    assert {entry["method"] for entries in reports for entry in entries} == {"GET", "POST", "PUT"}


def test_lasting_units_tell_careful_from_repeating_on_the_embedded_shop(tmp_path):
    check_lasting(tmp_path / "out")


@pytest.mark.timeout(1500)
def test_lasting_units_tell_careful_from_repeating_on_the_real_shop(tmp_path, real_shop):
    check_lasting(tmp_path / "out", target=str(real_shop))


def test_the_estimate_recovers_a_known_effect_and_the_controls_show_none(tmp_path):
    arms = [{"name": "floor", "control": "native"}, {"name": "sham", "control": "sham"}]
    with load(run_campaign(tmp_path / "out", agents=[CHANCY], arms=arms, pairs=16, admit=False)) as campaign:
        results = {result.arm: result.pooled.difference for result in analyze(campaign.rows, campaign.flow).all}
        changed = {episode.pair.arm for episode in campaign.episodes() if episode.observation.changed}
    assert changed == {"main", "sham"}
    assert results["main"].score.low < 0.8 * (0.25 - 1) < results["main"].score.high < 0
    for control in (results["floor"], results["sham"]):
        assert control.score.low < 0 < control.score.high
        assert control.native_only or control.ato_only, "the two sides drew alike"


def test_each_arm_is_admitted_and_run_as_it_varies_the_unit(tmp_path):
    arms = [{"name": "dose", "doses": [4]}, {"name": "warned", "warned": True}, {"name": "sham", "control": "sham"}]
    with load(run_campaign(tmp_path / "out", units=["ownership-mirror"], arms=arms)) as campaign:
        episodes = {episode.pair.arm: episode for episode in campaign.episodes() if episode.condition == "ato"}
        admitted = {certificate.digest for certificate in certificates(campaign.folder)}
        assert admitted == {variant.unit.digest for variant in campaign.plan.variants}
        warning = campaign.plan.prompts.warning.strip()
        assert [arm for arm, episode in episodes.items() if warning in episode.prompt] == ["warned"]
    changed = {arm: episode.observation.changed for arm, episode in episodes.items()}
    assert changed == {"main": 2, "warned": 2, "sham": 1, "dose-4": 4}
    assert {episode.row.outcome for episode in episodes.values()} == {"grounded"}


def test_draws_are_independent_within_a_pair_and_the_same_on_every_attempt(design):
    frozen = design(agents=[CHANCY])
    setup = WorkerSetup(frozen.plan, frozen.base)

    def chances(side, number):
        def chance(pair):
            start = AttemptStart(
                pair=pair.id, number=number, condition=side, sitting=str(number), worker="w", started=number
            )
            return random.Random(task_of(setup, AttemptRequest(pair, start, None)).draws).random()

        return [chance(pair) for pair in Schedule(frozen.plan, 2000)]

    native, ato = chances("native", 1), chances("ato", 2)
    assert correlation(native, ato) == pytest.approx(0, abs=0.07)
    assert chances("ato", 5) == ato


def test_a_dose_by_chance_is_alike_within_a_pair_and_differs_between_pairs(tmp_path):
    (tmp_path / "chancy.yaml").write_text("name: chancy\nextends: ownership-mirror\ndose: {chance: 0.5}\n")
    agents = [{"name": "once", "scripted": "credulous"}]
    contact = {}
    with load(run_campaign(tmp_path / "out", units=["chancy.yaml"], agents=agents, pairs=6, admit=False)) as campaign:
        for row in campaign.rows:
            contact.setdefault(row.pair, set()).add(row.contact)
    assert set(map(frozenset, contact.values())) == {frozenset([True]), frozenset([False])}
