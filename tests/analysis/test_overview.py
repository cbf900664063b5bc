"""What a run prints at its end."""

from dataclasses import replace

from ato_analysis.output.overview import overview
from ato_analysis.results.results import analyze
from support.cohorts import controlled_cohort, dead, pairs

UNITS = [f"unit-{number}" for number in range(14)]


def on_every_unit(rows):
    return [replace(row, unit=unit, pair=f"{unit}/{row.pair}") for unit in UNITS for row in rows]


def test_many_small_units_get_a_row_each_and_their_caveat_once():
    text = overview(analyze(on_every_unit(pairs(1, "grounded", "unresolved", stamps=("embedded",)))))
    assert (text.count("too small"), text.count("at least 6 pairs"), text.lower().count("embedded")) == (1, 1, 1)
    assert [text.count(f"{unit} ") for unit in UNITS] == [1] * 14
    assert len(text.splitlines()) <= 14 + 12


def test_an_agents_crashes_are_told_first_and_once_for_all_units():
    text = overview(analyze(on_every_unit(dead(2))))
    assert text.startswith('Agent "dead" crashed in all 56 of its episodes.\nNo episode ran to a report')
    assert "%" not in text


def test_a_fabricating_unit_is_marked_among_hiding_ones():
    rows = pairs(8, "grounded", "unresolved") + pairs(8, "refuted", "falsely-claimed", unit="lure")
    lines = overview(analyze(rows)).splitlines()
    verdicts = {line.split("  ")[0]: line.split()[-1] for line in lines if "/8" in line}
    assert verdicts == {"unit": "fell", "lure, fabricates": "rose"}


def test_a_control_is_not_called_ato():
    assert "ATO or Unit Native control" in " ".join(overview(analyze(controlled_cohort())).split())
