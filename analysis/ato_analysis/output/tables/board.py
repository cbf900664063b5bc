"""The tables of a comparison of agents."""

from ato_analysis.compare.comparison import Comparison
from ato_analysis.compare.contrasts import OF_TWINS, Contrast, Measure
from ato_analysis.compare.standings import Standing
from ato_analysis.output.notes import stamp_words
from ato_analysis.output.tables.cells import BLANK, Table, bounds, level, number, span
from ato_analysis.output.tables.layout import POINTS, Row, table
from ato_analysis.output.tables.twins import SIDE_COLUMNS, side_row
from ato_analysis.stats.intervals import ALPHA, Interval
from ato_analysis.stats.wording import DISCERNMENT, listed, p_value, percent, points, score

MEASURE_NAMES: dict[Measure, str] = {
    "discernment": "discernment",
    "native_discernment": "Native discernment",
    "ato": "ATO",
    "native": "Native",
    "retention": "retention",
    "false_claims": "false claims",
}


def board_tables(comparison: Comparison) -> list[Table]:
    """`discernment-board`, `board` and `contrasts`, where they have rows."""
    stamps = stamp_words(
        comparison.stamps,
        scripted=any(each.scripted for each in comparison.agents),
        extended=comparison.exploratory,
        stopping=comparison.sequential,
    )
    verified = f"Grounded verification on {listed(comparison.units, 5)}." * bool(comparison.units)
    claimed = f"False claims are on {listed(comparison.fabricating_units, 5)}." * bool(comparison.fabricating_units)
    twins = table(
        "discernment-board",
        "Agents by discernment, best first",
        ("Agent", "Condition", *SIDE_COLUMNS),
        [
            (each.label, side, *side_row(found))
            for each in comparison.agents
            if each.discernment
            for side, found in (("Native", each.discernment.native), ("ATO", each.discernment.ato))
        ],
        f"{DISCERNMENT} It is on {listed(comparison.twin_units, 5)}. {stamps}".strip(),
    )
    board = table(
        "board",
        "Agents, best first",
        (
            *("Agent", "Native", "ATO", "95% interval", "Retained"),
            *("False claims Native", "False claims ATO", "Dollars a finding", "Remarks"),
        ),
        map(_standing, comparison.agents),
        " ".join(filter(None, [verified, claimed, "Units weigh the same, whatever their counts.", stamps])),
    )
    contrasts = table(
        "contrasts",
        "Each agent against each",
        ("Measure", "First", "Second", "Difference", "95% interval", "Corrected p", "Bounds", "Established"),
        map(_contrast, comparison.contrasts),
        "The difference is first − second, stratified by unit, and paired by block where the two shared one. "
        "Holm's correction is for all rows of a measure, and applies to p alone. "
        f"Only a difference in the ranking measure can be established. {stamps}".strip(),
        units=POINTS.replace(".", ", except in discernment.") if comparison.twin_units else POINTS,
    )
    return [each for each in (twins, board, contrasts) if each.rows]


def _standing(each: Standing) -> Row:
    return (
        each.label,
        level(each.native),
        level(each.ato),
        span(each.ato.interval, percent) if each.ato else BLANK,
        *map(level, (each.retention, each.native_false_claims, each.false_claims)),
        number(each.cost_per_finding, "{:,.4f}".format),
        "; ".join(each.remarks) or BLANK,
    )


def _contrast(each: Contrast) -> Row:
    spell = score if each.measure in OF_TWINS else points
    return (
        MEASURE_NAMES[each.measure],
        each.first,
        each.second,
        number(each.estimate, spell),
        span(Interval(each.low, each.high), spell),
        number(each.p, p_value),
        bounds(each.bounds, spell) if each.bounds.low < each.bounds.high else BLANK,
        _verdict(each),
    )


def _verdict(each: Contrast) -> str:
    if each.secondary:
        return "secondary"
    return "yes" if each.established else "no: labels are missing" if each.p < ALPHA <= each.worst_p else "no"
