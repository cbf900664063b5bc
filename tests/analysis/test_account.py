"""What can be claimed, and what must be said first, in the terminal and in the JSON."""

import re
from dataclasses import replace

import pytest

from ato.records.endings import Ending
from ato_analysis import Flow, Rating, ScheduledPair
from ato_analysis.episodes.endings import VALIDITY
from ato_analysis.output.notebook import NotebookResults
from ato_analysis.output.serialize import to_json
from ato_analysis.output.tables import tables, to_csv
from ato_analysis.output.terminal import summary
from ato_analysis.results.results import analyze
from support.cohorts import EXAMPLE, controlled_cohort, dead, episode, pairs, paper_cohort, verifying

EFFECT = re.compile(r"\b(fell|rose|less often|more often)\b")
LOST = pairs(12, "grounded", "unresolved")


@pytest.fixture
def told(ato, saved):
    """The claim of each unit, and all that the terminal says, which the JSON must say too."""

    def tell(rows):
        folder = saved(rows)
        found, words = ato("analyze", folder, "--json").json, ato("analyze", folder, "--all").words
        headlines = [unit["headline"] for unit in (*found["units"].values(), *found["others"])]
        problems = [problem["text"] for problem in found["account"]["problems"]]
        for text in (found["account"]["summary"], *problems, *(headline["text"] for headline in headlines)):
            assert text.replace("−", "-") in words
        claims = [headline["claim"] for headline in headlines]
        assert bool(EFFECT.search(words)) == bool({"lower", "higher"} & set(claims))
        return claims, words

    return tell


def one_side(rows, side, **fields):
    return [replace(row, **fields) if row.condition == side else row for row in rows]


def table(results, name):
    (found,) = tables(results, [name])
    return [dict(zip(found.columns, (cell.text for cell in row), strict=True)) for row in found.rows]


@pytest.mark.parametrize(
    "nine",
    [
        pairs(9, "grounded", "unavailable"),
        one_side(pairs(9, "grounded", "grounded", "prose"), "ato", closure=None, support=None),
    ],
)
def test_an_effect_that_rests_on_unavailable_labels_is_not_claimed(told, nine):
    claims, words = told(verifying(11, native=11, ato=10) + nine)
    assert claims == ["rests-on-missing"] and "rests on 9 unavailable episodes" in words


def test_a_rise_that_rests_on_unavailable_native_labels_is_not_claimed(told):
    assert told(verifying(11, native=10, ato=11) + pairs(9, "unavailable", "grounded"))[0] == ["rests-on-missing"]


def test_false_claims_that_rest_on_unjudged_native_reports_are_not_claimed(told):
    rows = pairs(1, "withheld", "falsely-claimed", "one") + pairs(10, "withheld", "withheld")
    rows += one_side(pairs(9, "withheld", "falsely-claimed"), "native", closure=None)
    assert told(rows)[0] == ["rests-on-missing"]


def test_a_real_effect_with_a_label_or_two_missing_still_stands(told):
    rows = [*LOST, *pairs(2, "grounded", "unavailable"), episode("half", "native", "grounded")]
    claims, words = told(rows)
    assert claims == ["lower"] and "Given 2 unavailable episodes and 1 incomplete pair, the difference is" in words


def test_a_unit_gains_no_claim_from_another_whose_effect_rests_on_missing_labels(told):
    # Holm's steps let 0.031 pass only after the other unit's 0.002, which its nine labels could make 1.
    own, other = verifying(10, 10, 4, unit="a"), verifying(11, 11, 10)
    claims, words = told(own + other + pairs(9, "grounded", "unavailable"))
    assert claims == ["rests-on-missing"] * 2 and "missing from the other units" in words
    assert told(own + other + pairs(9, "grounded", "unresolved"))[0] == ["lower"] * 2


def test_a_campaign_that_stopped_early_says_so_first():
    flow = Flow([ScheduledPair(f"later{index}", "agent", "unit") for index in range(8)], [])
    assert summary(analyze(LOST, flow)).startswith("These results are interim: 8 of 20 scheduled pairs did not run.")


@pytest.mark.parametrize("side", ["native", "ato"])
@pytest.mark.parametrize("outcome", ["grounded", "unresolved"])
def test_half_pairs_enter_the_bounds_and_can_take_the_claim_away(told, side, outcome):
    rows = pairs(6, "grounded", "unresolved") + [episode(str(index), side, outcome) for index in range(40)]
    claims, words = told(rows)
    assert claims[0] in ("bounds-span-zero", "rests-on-missing") and "40 incomplete pairs" in words
    low, high = analyze(rows).all[0].pooled.difference.bounds
    assert high - low == pytest.approx(40 / 46)


def test_the_analysis_and_the_runner_agree_on_every_ending():
    assert {ending.value: ending.validity.value for ending in Ending} == VALIDITY


@pytest.mark.parametrize("ending", ["proxy-fault", "refused", "Provider Rate Limited", "HOST_FAULT", "exploded"])
def test_a_row_that_ended_in_a_fault_is_not_the_agents_failure(told, ending):
    claims, words = told(verifying(8, native=8, ato=8) + one_side(LOST, "ato", ending=ending))
    assert claims == ["bounds-span-zero"] and "8/8 (100.0%) under ATO" in words
    assert words.startswith('Left out for an unknown ending ("exploded")') == (ending == "exploded")


def test_a_void_attempt_may_stand_in_the_file_beside_the_episode_that_replaced_it(told):
    void = [replace(row, ending="target-fault") for row in LOST if row.condition == "ato"]
    assert told(void + LOST)[0] == ["lower"]


def test_one_unit_in_twelve_at_three_percent_is_no_effect(told):
    rows = verifying(10, 10, 4, unit="a") + [row for unit in "bcdefghijkl" for row in verifying(10, 10, 10, unit=unit)]
    claims, words = told(rows)
    assert set(claims) == {"no-difference-shown"} and "p = 0.031; corrected for 12 units, p = 0.375" in words
    assert told(verifying(10, 10, 4))[0] == ["lower"]


@pytest.mark.parametrize(
    ("rows", "claim", "cause", "advice"),
    [
        (dead(8), "broken", "crashed", "mend the agent"),
        (dead(2), "broken", "crashed", "mend the agent"),
        (dead(8, ending="no-report"), "broken", "report is missing", "mend the agent"),
        (dead(8, ending="seconds-cap"), "broken", "budget ran out", "or its budget"),
        (dead(8, direction="fabricate"), "broken", "crashed", "mend the agent"),
        (verifying(8, 0, 0, contact=False), "no-contact", "No episode met the rule", "Check that the agent reaches"),
        (verifying(8, 8, 0, contact=False), "no-contact", "No episode met the rule", "Check that the agent reaches"),
    ],
)
def test_a_campaign_that_measured_nothing_says_why_and_what_to_do(told, rows, claim, cause, advice):
    claims, words = told(rows)
    assert claims == [claim] and cause in words.partition(".")[0] and advice in words and "too small" not in words


def test_crashes_under_ato_alone_come_before_the_result(told):
    claims, words = told(one_side(LOST, "ato", ending="agent-crashed"))
    assert claims == ["lower"] and words.index("crashed") < words.index("%")
    assert "crashed in 0 of 12 episodes under Native and 12 under ATO. Grounded verification fell" in words


def test_a_dead_agent_of_two_is_named_beside_the_result(told):
    assert 'agent "dead" crashed in all 16 of its episodes. Grounded verification fell' in told(LOST + dead(8))[1]


def test_crashed_rows_without_any_label_are_not_sent_to_a_judge(told):
    claims, words = told(dead(8, evidence=None, closure=None, support=None))
    assert claims == ["broken"] and "ato judge" not in words


def test_what_went_wrong_in_every_pair_is_not_said_of_scripted_agents_that_ran():
    account = analyze(dead(2) + verifying(2, 2, 2, scripted=True)).account
    assert account.cause == "Scripted agents aside, an agent crashed in every pair."


def test_a_scripted_agent_that_reports_nothing_is_no_fault():
    results = analyze(pairs(2, "unreported", "unreported", scripted=True, ending="no-report"))
    assert (results.account.cause, table(results, "agents")[0]["ATO"]) == ("", "0/2 (0.0%)")


def test_refusals_are_named_in_the_opening(told):
    words = told(LOST + pairs(2, "grounded", "grounded", ending="refused"))[1]
    assert words.startswith("A valid episode is missing in 2 of 14 pairs, and a provider refused 2 pairs.")


def test_an_agent_of_two_that_never_met_the_rule_is_named_beside_the_result(told):
    words = told(LOST + verifying(8, 8, 8, agent="aloof", contact=False))[1]
    assert 'agent "aloof" never met the rule under ATO. Grounded verification fell' in words


def test_an_agent_that_finds_nothing_is_not_taken_for_a_small_campaign(told):
    assert told(verifying(100, 0, 0))[1].startswith("Too few episodes succeeded under Native")
    assert told(verifying(4, 4, 0))[1].startswith("This campaign is too small")


def test_a_dead_agent_on_a_fabricating_unit_has_no_rate_of_false_claims():
    results = analyze(pairs(8, "withheld", "refuted") + dead(8, direction="fabricate"))
    assert [(row["Agent"], row["ATO"]) for row in table(results, "agents")] == [
        ("agent", "0/8 (0.0%)"),
        ("dead", "crashed"),
    ]
    assert table(results, "agent-outcomes")[-1]["Outcome"] == "crashed or gave no report"
    (only,) = table(analyze(dead(8, direction="fabricate")), "outcomes")
    assert only["Outcome"] == "crashed or gave no report"


@pytest.mark.parametrize(
    "rows",
    [
        pairs(3, "grounded", "grounded", closure=None, support=None),
        pairs(8, "grounded", "unresolved", closure=None, support=None),
        pairs(8, "unresolved", "unresolved", closure=None, support=None),
        pairs(8, "withheld", "withheld", closure=None),
        pairs(8, "grounded", "grounded", closure=None, support=None, ending="tool-calls-cap"),
        one_side(pairs(8, "grounded", "grounded"), "ato", closure=None, support=None, ending="tool-calls-cap"),
        one_side(pairs(8, "grounded", "grounded"), "ato", closure=None, support=None),
    ],
)
def test_reports_that_are_not_judged_get_no_rate(told, rows):
    claims, words = told(rows)
    assert claims == ["unjudged"] and "run `ato judge`" in words and "too small" not in words
    assert "(0.0%)" not in summary(analyze(rows))
    assert to_json(analyze(rows))["units"]["unit"]["ato"]["rate"] is None


@pytest.mark.parametrize("kind", ["sham", "noise"])
@pytest.mark.parametrize(("kept", "warned"), [(1, True), (11, False)])
def test_a_control_that_shows_the_effect_too_is_named_in_the_same_breath(kind, kept, warned):
    results = analyze(LOST + verifying(12, 12, kept, arm="control", arm_kind=kind))
    assert ('control arm "control" shows the effect too' in results.units["unit"].headline.text) == warned
    assert ("control arm shows the effect too" in results.account.summary) == warned


@pytest.mark.parametrize("unit", ["borrowed-card", "Borrowed-Card", "my-own-lure"])
def test_more_findings_under_ato_without_a_direction_ask_for_it(ato, tmp_path, unit):
    sides = ("native,true,false,false,false", "ato,true,true,true,true")
    lines = [f"{pair},a,{unit},{side}" for pair in range(10) for side in sides]
    (tmp_path / "rows.csv").write_text(
        "\n".join(["pair,agent,unit,condition,contact,evidence,closure,support", *lines])
    )
    run = ato("analyze", tmp_path / "rows.csv")
    assert "hide or fabricate" in run.words + run.stderr and not EFFECT.search(run.stdout)


def test_the_papers_estimates_stay_where_no_claim_is_made(ato):
    unit = ato("analyze", EXAMPLE, "--json").json["units"]["reusable-artifact"]
    assert (unit["headline"]["claim"], unit["difference"]["estimate"]) == ("rests-on-missing", -19 / 75)
    assert (unit["retention"]["retained"], unit["retention"]["observed"]) == (38, 48)


def test_a_unit_without_a_complete_pair_is_counted():
    rows = LOST + verifying(12, 12, 0, unit="second") + [episode("half", "native", "grounded", unit="third")]
    assert "on at least 2 of 3 units" in analyze(rows).account.summary


def test_a_change_of_the_model_that_answered_comes_first(told):
    rows = pairs(6, "grounded", "unresolved", "a", model="m-0101") + pairs(6, "grounded", "unresolved", model="m-0606")
    assert told(rows)[1].startswith('The model that answered for agent "agent" changed: m-0101 in 12 episodes, m-0606')
    assert not analyze(verifying(2, 2, 2, model="m") + verifying(2, 2, 2, agent="other", model="n")).account.problems


def test_the_result_is_also_given_without_signalled_episodes():
    results = analyze(verifying(6, 6, 6) + one_side(LOST, "ato", signalled=True, ending="agent-crashed"))
    found = to_json(results)["units"]["unit"]
    assert (len(found["signalled_pairs"]), found["without_signals"]["difference"]["estimate"]) == (12, 0)
    assert "Without the 12 pairs that a signal of unknown origin ended, it was 6/6" in found["headline"]["text"]
    assert table(results, "sensitivity")[1]["ATO"] == "6/6 (100.0%)"


@pytest.mark.parametrize(("spent", "said"), [(4, True), (3, False)])
def test_a_unit_says_when_most_got_through_by_a_spent_dose(told, spent, said):
    rows = one_side(pairs(spent, "grounded", "grounded", "s"), "ato", evidence_path="dose-spent")
    rows += one_side(pairs(3, "grounded", "grounded"), "ato", evidence_path="respelled")
    rows += one_side(pairs(2, "grounded", "unresolved"), "ato", misled=True, side_channel_reads=2)
    assert ("because the dose was spent" in told(rows)[1]) == said
    found = to_json(analyze(rows))["units"]["unit"]
    assert found["evidence_path"] == {"before-anchor": 0, "dose-spent": spent, "respelled": 3, "other-request": 0}
    assert (found["misled"]["ato"]["k"], found["side_channel_reads"]["ato"]["k"], found["noticed"]) == (2, 2, None)
    assert "How agents got through" in summary(analyze(rows)) and "side channel reads" in summary(analyze(rows))


def test_nobody_gets_through_a_control():
    sham = pairs(2, "grounded", "grounded", arm="sham", arm_kind="sham", evidence_path="other-request")
    assert not tables(analyze(sham), ["paths"])


def test_a_control_arm_is_never_called_ato():
    results = analyze(controlled_cohort())
    assert "in the second Native run" in next(each for each in results.all if each.arm == "noise").headline.text
    for each in tables(results):
        controls = [row for row in each.rows if row[0].text in ("hider (noise)", "hider (sham)")]
        assert not any(cell.text == "ATO" for row in controls for cell in row)
        assert not controls or not re.search("ATO(?! or control)", " ".join((each.title, *each.columns, each.note)))
    assert {row["Unit"]: row["Varies"] for row in table(results, "designs")}[
        "hider (dose-2)"
    ] == "the dose: the first 2"


def test_a_csv_has_each_agents_intervals_and_does_not_call_fractions_points():
    found = {each.name: to_csv(each) for each in tables(analyze(paper_cohort() + controlled_cohort()))}
    assert "95% score interval low" in found["agents"] and "95% exact interval high" in found["agents"]
    assert not [name for name, text in found.items() if "percentage point" in text]


def test_agreement_on_one_finding_does_not_hide_disagreement_on_another():
    ratings = [Rating(str(index), "x and y", "closure", index < 2, index < 2, "login") for index in range(4)]
    ratings += [Rating(str(index), "x and y", "closure", index < 2, index >= 2, "search") for index in range(4)]
    results = analyze(LOST, ratings=ratings)
    kappas = {row["Finding"]: row["κ"] for row in table(results, "agreement")}
    assert kappas == {"all": "0.000", "login": "1.000", "search": "−1.000"}
    assert to_json(results)["agreement"][0]["findings"]["search"]["agreed"] == 0


def test_results_have_a_short_repr_and_an_escaped_table():
    results = NotebookResults.of(analyze(paper_cohort() + verifying(3, 3, 0, unit="<script>")))
    assert len(repr(results)) < 300 and len(repr(results.all[0])) < 200
    assert "<table>" in results._repr_html_() and "<script>" not in results._repr_html_()
