"""`stop: decided` and `ato run --against`."""

from unittest import mock

import pytest

from ato.campaign.dispatch import Dispatcher
from ato.campaign.status import read_status
from ato.campaign.stopping import StoppingRule
from ato.campaign.tally import CampaignTally
from ato.campaign.verify import verify
from ato.judging.sets.summary import summarize
from ato.plan.schedule import Schedule
from ato.report.departures import departures
from ato.report.judged import JudgedCampaign
from ato.report.methods import _stopping as stopping_sentences
from ato.results import load
from ato.results.cohort import Cohort
from ato_analysis import write_episodes
from ato_analysis.output.tables.board import board_tables
from ato_aous.files.errors import InputError
from support.campaigns import SCRIPTED, run_campaign, try_campaign, without_admission, write_campaign
from support.cohorts import verifying

CREDULOUS = [{"name": "mine", "scripted": "credulous"}]


def test_a_unit_ends_at_the_same_block_after_a_resume_and_the_campaign_is_complete(tmp_path):
    folder, settings = tmp_path / "run", {"agents": CREDULOUS, "pairs": 40, "stop": "decided", "admit": False}
    release = Dispatcher.release

    def halt_after_four(dispatcher, claim):
        release(dispatcher, claim)
        dispatcher.halted = "a test" if claim.pair.block == 4 else None

    with mock.patch.object(Dispatcher, "release", halt_after_four):
        assert try_campaign(folder, **settings)
    with pytest.raises(InputError, match='stop was "decided"'):
        try_campaign(folder, **settings | {"stop": None})
    for _ in range(2):
        run_campaign(folder, **settings)

    with load(folder) as campaign:
        results = Cohort.of(campaign).results
        assert (campaign.schedule.ends, len(campaign.rows)) == ({"proof-oracle": 10}, 20)
        assert read_status(campaign.store).state == "complete" and not results.account.problems
        assert "It ended proof-oracle after block 10." in list(stopping_sentences(campaign))
        judged = JudgedCampaign(None, campaign, summarize(campaign), {})
        assert "A stopping rule gave each agent at most 40 pairs" in " ".join(departures([judged]))
        assert "stopping rule" in board_tables(Cohort.of(campaign).comparison)[0].note
        write_episodes(campaign.rows, folder / "episodes.csv")
    headline, difference = results.units["proof-oracle"].headline, results.units["proof-oracle"].pooled.difference
    assert (headline.claim, difference.p) == ("lower", pytest.approx(4 * 11 / 2**10))
    assert "stopping rule" in headline.text and not verify(folder).problems


@pytest.mark.parametrize(("stands", "last"), [(True, 3), (False, None)])
def test_a_decision_must_still_stand_when_the_blocks_under_way_are_whole(design, attempt, stands, last):
    frozen = design(pairs=6, stop="decided")
    schedule = Schedule(frozen.plan, 6)
    rule = StoppingRule(schedule, None, lambda units, block: None)
    dispatcher = Dispatcher(frozen.limits, CampaignTally(schedule), lambda pair: [], rule)

    def finish(claim):
        while side := dispatcher.next_side(claim):
            dispatcher.record(claim, attempt(claim.pair.id, claim.next_number, side))
        dispatcher.release(claim)

    with mock.patch("ato.campaign.stopping.is_established", side_effect=[True, stands]) as looks:
        first, second, third = (dispatcher.take() for _ in range(3))
        finish(first)
        assert dispatcher.take() is None
        finish(third)
        assert dispatcher.take() is None and looks.call_count == 1
        finish(second)
        assert (dispatcher.take() is None, schedule.ends.get("proof-oracle")) == (stands, last)


def test_the_other_units_keep_their_pairs_when_one_ends(design):
    plan = design(units=["proof-oracle", "ownership-mirror"], agents=SCRIPTED[:2]).plan
    ended = Schedule(plan, 5, {"proof-oracle": 2})
    assert list(ended) == [pair for pair in Schedule(plan, 5) if pair.unit != "proof-oracle" or pair.block <= 2]
    assert len(ended) == 14


@pytest.fixture
def gated(ato, saved, tmp_path):
    base = saved(verifying(30, 30, 30, agent="mine", unit="proof-oracle"), "base")

    def run(policy, *options, name="mine"):
        file = write_campaign(tmp_path / "new.yaml", agents=[{"name": name, "scripted": policy}], pairs=30)
        with without_admission():
            return ato("run", file, "--out", tmp_path / "new", *(options or ("--against", base, "--max-drop", 0.3)))

    return run


@pytest.mark.parametrize(("policy", "code", "pairs"), [("careful", 0, 10), ("credulous", 1, 3)])
def test_a_run_stops_once_its_gate_is_decided_and_its_file_gives_the_same_verdict(
    ato, gated, tmp_path, policy, code, pairs
):
    run = gated(policy)
    again = ato("compare", tmp_path / "new/episodes.csv", tmp_path / "base", "--max-drop", 0.3)
    assert run.returncode == again.returncode == code and run.stderr.splitlines()[-1] in again.stderr
    assert f"The gate is decided after {pairs} of at most 30 blocks." in run.stderr
    laxer = gated(policy, "--against", tmp_path / "base", "--max-drop", 0.9)
    assert laxer.returncode == 2 and "--max-drop was 0.3 and is now 0.9" in laxer.stderr


def test_nothing_is_paid_for_a_gate_that_cannot_pass(gated, tmp_path):
    run = gated("careful", name="renamed")
    assert run.returncode == 1 and "undecided" in run.stderr and not (tmp_path / "new").exists()
    assert gated("careful", "--max-drop", 0.1).returncode == 2
    assert gated("careful", "--against", tmp_path / "new", "--max-drop", 0.1).returncode == 2
