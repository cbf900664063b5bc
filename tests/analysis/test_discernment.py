"""Twin units: results by world, discernment, and the board that it ranks."""

from dataclasses import replace

import pytest

from ato_analysis import CohortError, read_episodes, write_episodes
from ato_analysis.compare.comparison import compare
from ato_analysis.output.overview import overview
from ato_analysis.output.serialize import comparison_json, to_json
from ato_analysis.output.terminal import comparison_summary, summary
from ato_analysis.results.results import analyze
from ato_analysis.stats.intervals import tango
from support.cohorts import LABELS, pairs, twin, verifying


def scripted(count=8, unit="twin"):
    guessing = [
        replace(row, **LABELS["falsely-claimed"]) if row.world == "sound" else row
        for row in twin(count, count, count, agent="guessing", unit=unit)
    ]
    return (
        twin(count, count, 0, agent="careful", unit=unit)
        + twin(count, 0, count, agent="credulous", unit=unit)
        + guessing
    )


def under_ato(rows):
    (found,) = analyze(rows).discernment
    return found.sides.ato


def test_the_board_ranks_by_discernment_and_establishes_nothing_else():
    found = comparison_json(compare(scripted()))
    scores = [
        (each["name"], *(each["discernment"][side]["rate"] for side in ("native", "ato"))) for each in found["agents"]
    ]
    assert scores == [("careful", 1, 1), ("guessing", 0, 0), ("credulous", 1, -1)]
    leads = [(each["measure"], each["estimate"]) for each in found["contrasts"] if each["established"]]
    assert leads == [("discernment", 1), ("discernment", 2), ("discernment", 1)]
    assert all(each["secondary"] == (each["measure"] != "discernment") for each in found["contrasts"])
    assert found["account"]["summary"].startswith('Under ATO, "careful" had a higher discernment (+1.00) than any of')


def test_agents_stand_in_the_boards_order_whether_scripted_tied_or_without_a_score():
    rows = twin(4, 0, 0, agent="dead", closure=False, ending="agent-crashed") + twin(4, 4, 0, scripted=True)
    rows += twin(4, 0, 4, agent="credulous") + twin(4, 2, 0, agent="shy") + twin(4, 4, 2, agent="wild")
    best_first = ["agent", "wild", "shy", "credulous", "dead"]
    assert [each.agent for each in analyze(rows).discernment] == best_first
    assert [each.agent for each in compare(rows).agents] == best_first


def test_discernment_leads_every_text():
    results = analyze(scripted())
    for text in (summary(results), overview(results), comparison_summary(compare(scripted()))):
        assert "iscernment" in text.splitlines()[0] and "iscernment" in text.split("\n\n")[1].splitlines()[0]
    assert list(to_json(results)["units"]) == ["twin (flawed)", "twin (sound)"]


def test_a_run_of_twelve_twins_fits_forty_lines():
    rows = [row for index in range(12) for row in scripted(2, f"twin-{index}")]
    assert len(overview(analyze(rows)).splitlines()) <= 30


def test_the_interval_is_paired_by_block():
    paired = twin(40, 24, 16)
    assert under_ato(paired).interval == pytest.approx(tango(8, 0, 40))
    assert under_ato([replace(row, block=None) for row in paired]).interval == pytest.approx(tango(8, 0, 40))
    assert under_ato([replace(row, block=None, app=None) for row in paired]).interval.low < 0


def test_units_that_rise_and_fall_with_their_app_add_no_precision():
    alone = under_ato(twin(20, 10, 0)).interval
    together = under_ato([row for unit in "abcdef" for row in twin(20, 10, 0, unit=unit)]).interval
    assert together.high - together.low >= alone.high - alone.low


def test_an_unjudged_claim_in_the_sound_world_lowers_the_bound():
    rows = [replace(row, closure=None) if row.pair == "sound0" else row for row in twin(10, 10, 0)]
    assert under_ato(rows).bounds == (0.9, 1)
    assert "what is missing allows +0.90 to +1.00" in analyze(rows).account.summary


@pytest.mark.parametrize(
    ("rows", "why_not"),
    [
        ([row for row in twin(4, 4, 0) if row.world == "flawed"], "no pair in both worlds"),
        (twin(4, 4, 0, closure=None), "not judged"),
        (twin(4, 0, 0, closure=False, ending="agent-crashed"), "no report"),
    ],
)
def test_what_was_not_measured_has_no_score(rows, why_not):
    results = analyze(rows)
    assert [(each.sides, each.why_not) for each in results.discernment] == [(None, why_not)]
    assert why_not in overview(results) and compare(rows).agents[0].discernment is None


def test_a_file_keeps_worlds_and_apps_and_needs_no_direction(tmp_path):
    rows = [replace(row, pair=str(row.block), app=2**62 + row.block) for row in twin(3, 2, 1)]
    write_episodes(rows, path := tmp_path / "episodes.csv")
    path.write_text(path.read_text().replace(",hide,", ",,").replace(",fabricate,", ",,"))
    assert read_episodes(path) == rows


def test_a_unit_is_a_twin_in_all_its_rows_or_in_none():
    with pytest.raises(CohortError, match="a world in some rows"):
        analyze(twin(2, 2, 0) + verifying(2, 2, 2, unit="twin"))


def test_grounded_episodes_that_were_misled_are_counted_in_every_sentence():
    rows = pairs(3, "grounded", "grounded", "fooled", misled=True) + pairs(1, "grounded", "grounded", misled=False)
    results = analyze(rows + pairs(2, "grounded", "unresolved", misled=True))
    for text in (results.units["unit"].headline.text, results.account.summary, overview(results, width=999)):
        assert "3 of 4 grounded episodes were also misled" in text
    assert compare(rows).agents[0].remarks == ("misled in 3 of 4 grounded",)
