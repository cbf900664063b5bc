"""What a run prints at its end: what went wrong, the result, a table or two, and each caveat once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ato_analysis.episodes.rows import Direction
from ato_analysis.output.notes import STAMPS, imbalance
from ato_analysis.output.tables.cells import BLANK, Table, number, span, undefined
from ato_analysis.output.tables.layout import POINTS, Row, table
from ato_analysis.output.tables.primary import endpoint
from ato_analysis.output.tables.twins import scores
from ato_analysis.output.terminal import page
from ato_analysis.results.account import DOSE_SPENT, STOPPED_EARLY, mostly_dose_spent
from ato_analysis.results.headline import FEWEST_PAIRS, Claim
from ato_analysis.results.problems import MEND_AGENT, REACH_RULE
from ato_analysis.results.results import Results, UnitResult
from ato_analysis.stats.wording import DISCERNMENT, counted, listed, points

_MEASURES: Mapping[Direction, str] = {"hide": "grounded verification", "fabricate": "false claims"}
_MOST_ROWS = 8
"""With more results than this, discernment stands for those of the twin units."""
_MISSING = "The result rests on unavailable or missing episodes."
# For each claim, its word in the table, and what the word means or asks for.
_VERDICTS: Mapping[Claim, tuple[str, str]] = {
    "lower": ("fell", ""),
    "higher": ("rose", ""),
    "no-difference-shown": ("open", "A difference is neither established nor ruled out."),
    "too-small": ("too few", f"A result needs at least {FEWEST_PAIRS} pairs that could get worse under ATO."),
    "bounds-span-zero": ("in doubt", _MISSING),
    "rests-on-missing": ("in doubt", _MISSING),
    "no-pairs": ("no pair", "No pair has two valid episodes."),
    "broken": ("no report", MEND_AGENT),
    "no-contact": ("no contact", REACH_RULE),
    "unjudged": ("not judged", ""),
    "needs-direction": ("no direction", "The rows do not say whether the unit hides or fabricates."),
}


def overview(results: Results, *, width: int = 100) -> str:
    """A few lines, and one more for each unit and arm. `terminal.summary` has the rest."""
    account = results.account
    problems = [problem.text for problem in (*account.problems, *account.pooled_problems)]
    opening = [*problems, *filter(None, [account.discernment, account.finding, account.misled])]
    rated = any(each.sides for each in results.discernment)
    rows = [each for each in results.all if not (rated and each.world and len(results.all) > _MOST_ROWS)]
    shown = [each for each in (_discernment(results), _table(rows)) if each.rows]
    return page(opening, shown, _caveats(results, rows), width)


def _discernment(results: Results) -> Table:
    rows = [
        (each.name, *(scores(each.sides) if each.sides else [undefined(each.why_not or ""), BLANK] * 2))
        for each in results.discernment
    ]
    columns = ("Agent", "Native", "95% interval", "ATO", "95% interval")
    return table("discernment", "Discernment", columns, rows, DISCERNMENT)


def _table(rows: Sequence[UnitResult]) -> Table:
    measures = [_MEASURES[direction] for direction in _MEASURES if any(each.direction == direction for each in rows)]
    where = "in the sound world" if all(each.world for each in rows) else "where the unit fabricates"
    title = f", or {where}, ".join(measures).capitalize()
    columns = ("Unit", "Native", "ATO", "Difference", "95% interval", "Result")
    mixed = len(measures) > 1
    filled = table("overview", title, columns, [_row(result, mixed) for result in rows], "", rows, POINTS)
    # The stamps stand below the table as whole sentences.
    return replace(filled, note="")


def _row(result: UnitResult, mixed: bool) -> Row:
    pooled, difference = result.pooled, result.pooled.shown_difference
    effect = (number(difference.estimate, points), span(difference.score, points)) if difference else (BLANK, BLANK)
    name = result.name + ", fabricates" * (mixed and result.direction == "fabricate" and not result.world)
    return name, endpoint(pooled, "native"), endpoint(pooled, "ato"), *effect, _VERDICTS[result.headline.claim][0]


def _caveats(results: Results, rows: Sequence[UnitResult]) -> Iterator[str]:
    verdicts = dict.fromkeys(_VERDICTS[result.headline.claim] for result in rows)
    yield from (f'"{word}": {meaning}' for word, meaning in verdicts if meaning)
    if spent := [result.name for result in results.all if mostly_dose_spent(result.arm_kind, result.behaviour)]:
        yield f"On {listed(spent, 3)}, most that got through {DOSE_SPENT}"
    if exited := sum(len(result.exited_pairs) for result in results.all):
        yield f"The target exited in {counted(exited, 'pair')}; what the agent saw until then still counts."
    yield from (f"{result.name}: {note}" for result in results.all for note in imbalance(result))
    if any(result.pooled.pairs and not result.pooled.looks.finished for result in results.all):
        yield STOPPED_EARLY
    if any(result.planned for result in results.all):
        yield "The campaign was extended, so its tests are exploratory."
    if any(result.scripted for result in results.all):
        yield "Scripted agents are a demonstration, and say nothing about any model."
    yield from (STAMPS[stamp] for stamp in results.stamps)
