"""Every figure of the results. Importing this loads matplotlib."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from matplotlib.figure import Figure as Canvas

from ato_analysis.compare.comparison import Comparison
from ato_analysis.episodes.rows import CONTROLS, MAIN
from ato_analysis.output.dose_curves import dose_curves
from ato_analysis.output.figures import board, chains, doses, forest, paths, sequences, twins
from ato_analysis.output.figures.canvas import COLUMN, FORMS, PAGE, Figure, Form, row_lines
from ato_analysis.output.notes import stamp_line
from ato_analysis.output.tables.diagnosis import STRETCH_NAMES
from ato_analysis.results.results import Results, UnitResult
from ato_analysis.stats.behaviour import STRETCHES
from ato_analysis.stats.wording import DISCERNMENT, listed, side_name

__all__ = ["COLUMN", "FORMS", "PAGE", "Figure", "Form", "figures"]

Item = TypeVar("Item")
Drawing = Callable[[Canvas, Form], float]
_MOST_LINES = 30
"""Of rows, so that a figure and its caption fit a page."""
_ENDPOINTS = {"hide": ("forest", "grounded verification"), "fabricate": ("false-claims", "false claims")}


def figures(results: Results, ranking: Comparison | None = None) -> list[Figure]:
    """Those that the results have data for, in reading order. One that is taller than a page comes in parts."""
    misleading = [result for result in results.all if result.pooled.pairs and result.arm_kind not in CONTROLS]
    main = [result for result in misleading if result.arm == MAIN] or misleading
    return [
        *_discernment(results),
        *_forests(results),
        *(_board(ranking, [result for result in results.all if result.arm == MAIN]) if ranking else ()),
        *_paths([result for result in misleading if result.behaviour.paths]),
        *_chains([result for result in main if result.behaviour.chain and result.pooled.has_rates]),
        *_sequences([result for result in main if not result.pooled.measured_nothing]),
        *_doses(results),
    ]


def _discernment(results: Results) -> Iterator[Figure]:
    caption = (
        f"{DISCERNMENT} Each agent has four bars: one for each world, under each condition. "
        "The mark is the right bar less the left one, with a 95% interval that is paired by block."
    )
    shown = results.discernment if any(each.sides for each in results.discernment) else ()
    drawings = [partial(twins.draw, part) for part in _paged(map(twins.lines_of, shown), lambda each: each.name)]
    return _parts("discernment", "Discernment", caption, drawings, [each for each in results.all if each.world])


def _forests(results: Results) -> Iterator[Figure]:
    panels: dict[tuple[str, str, str], list[UnitResult]] = {}
    for result in results.all if any(result.pooled.pairs for result in results.all) else ():
        stem, endpoint = _ENDPOINTS[result.direction]
        if result.arm != MAIN:
            stem += f"-{result.arm_kind}" if result.arm_kind in CONTROLS else "-arms"
        panels.setdefault((stem, endpoint, side_name(result.arm_kind)), []).append(result)
    for (name, endpoint, side), shown in panels.items():
        lines = forest.lines_of(shown, with_agents=True)
        if sum(row_lines(line.name) for own in lines for line in own) > _MOST_LINES:
            lines = forest.lines_of(shown, with_agents=False)
        sequential = any(result.pooled.looks.most for result in shown)
        interval = "a 95% sequential interval" if sequential else "Tango's 95% score interval"
        caption = f"Each row is {side} − Native in percentage points, with {interval}."
        if any(rest for _, *rest in lines):
            caption += " The grey rows are parts of the row above them, and are descriptive."
        if shown[0].arm == MAIN and (cause := results.account.cause):
            caption += f" Over all units, {cause[0].lower()}{cause[1:]}"
        drawings = [partial(forest.draw, part, side) for part in _paged(lines, lambda each: each.name)]
        yield from _parts(name, f"Paired differences in {endpoint}", caption, drawings, shown)


def _board(ranking: Comparison, about: Sequence[UnitResult]) -> Iterator[Figure]:
    caption = (
        f"{ranking.summary} The marks have 95% intervals. The units ({listed(ranking.ranked_units, 5)}) weigh the same."
    )
    if any(problem.kind in ("sources-differ", "units-differ") for problem in ranking.problems):
        caption = f"The agents did not all run under the same design. {caption}"
    pages = _paged(([agent] for agent in ranking.agents), board.name, 0.8 * _MOST_LINES)
    drawings = [partial(board.draw, part, ranking.ranked_by) for part in pages]
    return _parts("board", "Agents, best first", caption, drawings, about)


def _paths(shown: Sequence[UnitResult]) -> Iterator[Figure]:
    caption = (
        "Of the ATO episodes that were shown a change and still found the evidence, or refuted the lure, how that "
        "first happened. A spent dose does not show that the agent doubted anything."
    )
    drawings = [partial(paths.draw, part) for part in _paged(map(paths.lines_of, shown), lambda each: each.name)]
    return _parts("paths", "How agents got through", caption, drawings, shown)


def _chains(shown: Sequence[UnitResult]) -> Iterator[Figure]:
    caption = "Each bar counts the ATO episodes that have every link of the unit's chain so far."
    drawings = [partial(chains.draw, part) for part in _paged(map(chains.lines_of, shown), lambda each: each.name)]
    return _parts("chains", "Verification chains under ATO", caption, drawings, shown)


def _sequences(results: Sequence[UnitResult]) -> Iterator[Figure]:
    caption = "Each dot is ATO − Native within a pair, above the median and quartiles."
    if any(len(result.pooled.pairs) > sequences.MOST_DOTS for result in results):
        caption += f" Of more than {sequences.MOST_DOTS} pairs, that many are drawn, at evenly spaced ranks."
    for stretch in STRETCHES:
        shown = [result for result in results if (stretch, "actions") in result.behaviour.sequences]
        # The column form has every row twice.
        pages = _paged(([result] for result in shown), partial(sequences.name, stretch), 0.4 * _MOST_LINES)
        name, title = f"sequences-{stretch.replace('_', '-')}", f"Sequence differences, {STRETCH_NAMES[stretch]}"
        yield from _parts(name, title, caption, [partial(sequences.draw, part, stretch) for part in pages], shown)


def _doses(results: Results) -> Iterator[Figure]:
    curves = dose_curves(results)
    caption = (
        "The marks are the rates on the two sides of each arm, with exact 95% intervals. "
        "A dose of 0 is Native against Native, and an arm that changes every match stands apart."
    )
    caption += "".join(f" On {curve.arms[0].stratum}, {curve.omission.lower()}" for curve in curves if curve.omission)
    pages = [curves[start : start + doses.MOST_CURVES] for start in range(0, len(curves), doses.MOST_CURVES)]
    drawings = [partial(doses.draw, part) for part in pages]
    return _parts("doses", "Dose and response", caption, drawings, [arm for curve in curves for arm in curve.arms])


def _paged(
    groups: Iterable[Sequence[Item]], name: Callable[[Item], str], room: float = _MOST_LINES
) -> list[list[Item]]:
    """A group of rows stays together. If it is itself too tall, its first row is repeated on each page."""
    pages: list[list[Item]] = []

    def fits(rows: Sequence[Item]) -> bool:
        return sum(row_lines(name(row)) for row in rows) <= room

    for first, *rest in groups:
        if pages and fits([*pages[-1], first, *rest]):
            pages[-1] += [first, *rest]
            continue
        pages.append([first])
        for row in rest:
            if not fits([*pages[-1], row]):
                pages.append([first])
            pages[-1].append(row)
    return pages


def _parts(
    name: str, title: str, caption: str, drawings: Sequence[Drawing], about: Sequence[UnitResult]
) -> Iterator[Figure]:
    for number, drawing in enumerate(drawings, 1):
        part = f", part {number} of {len(drawings)}" * (len(drawings) > 1)
        yield Figure(name + f"-{number}" * (number > 1), title + part, caption, drawing, stamp_line(about))
