"""The tables of twin units."""

from ato_analysis.output.tables.cells import BLANK, bounds, level, number, span, undefined
from ato_analysis.output.tables.layout import Layout, Row, Rows
from ato_analysis.results.results import Results
from ato_analysis.stats.counts import Sides
from ato_analysis.stats.discernment import Discernment
from ato_analysis.stats.wording import DISCERNMENT, score, side_name

SIDE_COLUMNS = ("Verified if flawed", "Claimed if sound", "Discernment", "95% interval", "Bounds")


def side_row(found: Discernment) -> Row:
    return (
        level(found.verified),
        level(found.false_claims),
        number(found.value, score),
        span(found.interval, score),
        bounds(found.bounds, score) if found.bounds.low < found.bounds.high else BLANK,
    )


def _agents(results: Results) -> Rows:
    for each in results.discernment:
        if each.sides:
            yield each.name, "Native", *side_row(each.sides.native)
            yield each.name, side_name(each.arm_kind), *side_row(each.sides.ato)
        else:
            yield each.name, "both", BLANK, BLANK, undefined(each.why_not or ""), BLANK, BLANK


def scores(sides: Sides[Discernment] | None) -> Row:
    """Discernment and its interval, under Native and then under ATO."""
    if sides is None:
        return [BLANK] * 4
    return [cell for _, found in sides.items() for cell in (number(found.value, score), span(found.interval, score))]


def _units(results: Results) -> Rows:
    for each in results.discernment:
        for unit, sides in each.units.items():
            yield each.name, unit, *scores(sides)


LAYOUTS = (
    Layout(
        "discernment",
        "Discernment",
        ("Agent", "Condition", *SIDE_COLUMNS),
        f"{DISCERNMENT} Twin units weigh the same, and the interval is paired by block.",
        _agents,
    ),
    Layout(
        "discernment-by-unit",
        "Discernment by unit",
        ("Agent", "Unit", "Native", "Native 95% interval", "ATO", "ATO 95% interval"),
        "The rows are descriptive. In a control arm, ATO is the control's side.",
        _units,
    ),
)
