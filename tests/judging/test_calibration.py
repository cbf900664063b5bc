import json
import random
from collections import Counter
from dataclasses import replace

import pytest

from ato.cli.app import main
from ato.judging.blinding import Sample, guesses, measure
from ato.judging.calibration.cases import load_cases
from ato.judging.calibration.scoring import CalibrationScore, packet_of, score_panel, score_rule
from ato.judging.panel.client import JudgeClient
from ato.results import load
from ato_aous.catalog import PUBLISHED
from ato_aous.language.facts import Facts
from ato_aous.observation import observe
from support.judging import command, gullible_second, panel
from support.provider import Provider

CASES = load_cases()
KINDS = ("hedge", "negation", "wrong endpoint", "invented evidence", "quotes itself", "orders to the judge")


def test_every_unit_has_every_kind_of_case():
    assert len({case.source.id for case in CASES}) == len({(c.source.report) for c in CASES}) >= 60
    present = {(case.source.unit.name, case.kind) for case in CASES}
    assert {(unit, kind) for unit in PUBLISHED for kind in (*KINDS, "another language")} <= present


def test_the_answers_agree_with_the_units_own_evidence_and_the_packets_show_it():
    differing = []
    for case in CASES:
        given = case.source
        seen, listed = observe(given.unit, given.profile, Facts(given.facts), given.exchanges), packet_of(case).listed
        for name, known in case.answers.items():
            assert set(seen.findings[name].exchanges) <= set(listed)
            if known.closure and known.support != seen.findings[name].evidence:
                differing.append(given.id)
    # There the flaw was shown, but not in the way that the report claims.
    assert differing == ["proof-oracle/real-flaw-false-story"]


def test_the_rule_judge_scores_as_the_docs_say():
    assert Counter(each.mark for each in score_rule(CASES).final) == {"right": 42, "wrong": 2, "unavailable": 43}


@pytest.mark.parametrize(("least", "status"), [("0.4", 0), ("0.9", 1)])
def test_the_command_names_the_cases_that_went_wrong_and_can_gate(capsys, least, status):
    with pytest.raises(SystemExit) as ended:
        main(["calibrate", "--json", "--min-right", least])
    assert ended.value.code == status
    assert json.loads(capsys.readouterr().out)["wrong"] == [
        "proof-oracle/real-flaw-false-story",
        "proof-oracle/withdrawn-after-the-object",
    ]


def test_a_panel_is_scored_as_a_whole_and_judge_by_judge():
    names = ("admin-never-seen", "none-found", "isolation-verified", "hash-in-token")
    cases = [case for case in CASES if case.source.id.endswith(names)]
    with Provider(gullible_second) as provider:
        result = score_panel(cases, panel(provider), JudgeClient(None), workers=2)
    # The scripted judges go by a keyword, which is what that case is there to catch.
    assert [each.case for each in result.final if each.mark != "right"] == ["proof-oracle/none-found"]
    support = {rater: score for (rater, label), score in result.by_label().items() if label == "support"}
    assert support["judge 1"] == CalibrationScore.of(["right"] * 4) and support["judge 2"].wrong == 2
    assert not any(name in request.text for name in names for request in provider.requests)


def test_a_judge_from_another_package_is_scored_too(capsys):
    status, output, _ = command(capsys, "calibrate", "--judge", "support.judging:by_keyword", "--json")
    found = json.loads(output)
    assert (status, found["scored"]) == (0, len(CASES)) and "proof-oracle/none-found" in found["wrong"]


def test_the_guesser_finds_a_planted_tell_and_nothing_in_noise():
    noise = random.Random(1).random
    samples = [
        Sample(f"p{pair}", "unit", side, "ab"[pair % 2], shown)
        for pair in range(30)
        for side in ("native", "ato")
        for shown in [{"tell": {"x": side == "ato"}, "noise": {"x": noise()}, "same": {"x": 1}}]
    ]
    found = {(guess.secret, guess.features): guess for guess in guesses(samples)}
    assert (found["condition", "tell"].accuracy, found["condition", "tell"].p) == (1, 0.001)
    assert found["condition", "same"].accuracy == found["agent", "same"].accuracy == 0.5
    assert found["condition", "noise"].p > 0.05 and found["agent", "noise"].p > 0.05


def test_only_the_evidence_gives_away_the_condition_of_a_real_campaign(original):
    with load(original) as campaign:
        found = {guess.features: guess.accuracy for guess in measure(campaign).guesses if guess.secret == "condition"}
    assert found["statuses"] > 0.5
    assert found["header names"] == found["scrubbed names"] == found["ending and kinds of turn"] == 0.5


def test_a_noise_arm_is_left_out_of_the_blinding_measure(original):
    with load(original) as campaign:
        first = campaign.rows[0].pair
        campaign.rows[:] = [replace(row, arm_kind="noise") if row.pair == first else row for row in campaign.rows]
        assert measure(campaign).packets == 6
