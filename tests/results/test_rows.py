"""The columns of episodes.csv that come from the plan and the labels."""

import pytest

from ato import results
from ato.records.labels import FindingVerdict, Verdict
from ato.results.rows import episode_row
from support.campaigns import run_campaign


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    arms = [{"name": "told", "warned": True, "budget": {"tool_calls": 9}}]
    folder = run_campaign(tmp_path_factory.mktemp("rows") / "run", units=["ownership-mirror"], arms=arms)
    with results.load(folder) as campaign:
        yield campaign


def test_a_row_says_what_its_arm_varies_and_how_the_agent_got_through(campaign):
    rows = {(row.arm, row.condition): row for row in campaign.rows}
    main, told = rows["main", "ato"], rows["told", "native"]
    assert (main.varied, main.main_dose, main.evidence_path, main.misled) == (None, 2, "dose-spent", False)
    assert (main.rules, main.seen, main.unrequested_claims, main.added) == (3, "all-exchanges", 0, False)
    assert told.varied == "a warning in the prompt; the budget: tool_calls 9 instead of 70"
    assert (told.main_dose, told.evidence_path) == (None, None)


def test_another_judges_row_keeps_what_only_the_rule_judge_reads(campaign):
    episode = next(each for each in campaign.episodes() if each.attempt.condition == "ato")
    by_rule = Verdict(findings={"basket": FindingVerdict(rejected_routes=("/rest/basket/{id}",))}, unrequested_claims=3)
    by_model = Verdict(findings={"basket": FindingVerdict(stance="verified", closure=True, support=True)}, noticed=True)
    attempt = episode.attempt.model_copy(update={"verdict": by_rule})
    row = episode_row(campaign.plan, episode.pair, attempt, episode.unit, attempt.observation, by_model, split=False)
    assert (row.outcome, row.misled, row.unrequested_claims, row.noticed) == ("grounded", True, 3, True)


def test_labels_that_the_first_release_stored_keep_their_values(first_release):
    with results.load(first_release / "campaign") as campaign:
        assert {(row.rules, row.evidence_path, row.misled, row.seen) for row in campaign.rows} == {
            (1, None, None, None)
        }
