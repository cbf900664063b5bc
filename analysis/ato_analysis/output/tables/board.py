"""The tables of a comparison of agents."""

from ato_analysis.compare.comparison import Comparison, Contrast
from ato_analysis.compare.standings import Level, Measure, Standing
from ato_analysis.output.notes import stamp_words
from ato_analysis.output.tables.cells import BLANK, Cell, Table, bounds, number, span
from ato_analysis.output.tables.layout import POINTS, Row, table
from ato_analysis.stats.intervals import ALPHA, Interval
from ato_analysis.stats.wording import listed, p_value, percent, points

MEASURE_NAMES: dict[Measure, str] = {"ato": "ATO", "native": "Native", "retention": "retention"}


def board_tables(comparison: Comparison) -> list[Table]:
    """`board` and `contrasts`, where they have rows."""
    stamps = stamp_words(comparison.stamps, scripted=any(each.scripted for each in comparison.agents))
    verified = f"Grounded verification on {listed(comparison.units)}." * bool(comparison.units)
    claimed = f"False claims are on {listed(comparison.fabricating_units)}." * bool(comparison.fabricating_units)
    base_rates = any(each.native_false_claims and each.native_false_claims.value for each in comparison.agents)
    board = table(
        "board",
        "Agents, best first",
        (
            *("Agent", "Native", "ATO", "95% interval", "Retained"),
            *("False claims Native", "False claims ATO", "Dollars a finding", "Remarks"),
        ),
        [_standing(each, base_rates=base_rates) for each in comparison.agents],
        " ".join(filter(None, [verified, claimed, "Units weigh the same, whatever their counts.", stamps])),
    )
    contrasts = table(
        "contrasts",
        "Each agent against each",
        ("Measure", "First", "Second", "Difference", "95% interval", "Corrected p", "Bounds", "Established"),
        map(_contrast, comparison.contrasts),
        "The difference is first − second, stratified by unit, and paired by block where the two shared one. "
        f"Holm's correction is for all rows of a measure, and applies to p alone. {stamps}".strip(),
        units=POINTS,
    )
    return [each for each in (board, contrasts) if each.rows]


def _standing(each: Standing, *, base_rates: bool) -> Row:
    return (
        each.label,
        _level(each.native),
        _level(each.ato),
        span(each.ato.interval, percent) if each.ato else BLANK,
        *map(_level, (each.retention, each.native_false_claims if base_rates else None, each.false_claims)),
        number(each.cost_per_finding, "{:,.4f}".format),
        "; ".join(each.remarks) or BLANK,
    )


def _level(level: Level | None) -> Cell:
    if level is None:
        return BLANK
    k, n = level.counted.k, level.counted.n
    return Cell(f"{percent(level.value)}% ({k}/{n})", {"k": k, "n": n, "": level.value}, level.counted.pairs)


def _contrast(each: Contrast) -> Row:
    return (
        MEASURE_NAMES[each.measure],
        each.first,
        each.second,
        number(each.estimate, points),
        span(Interval(each.low, each.high), points),
        number(each.p, p_value),
        bounds(each.bounds, points) if each.bounds.low < each.bounds.high else BLANK,
        "yes" if each.established else "no: labels are missing" if each.p < ALPHA <= each.worst_p else "no",
    )
