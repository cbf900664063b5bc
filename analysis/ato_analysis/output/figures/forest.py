"""The paired difference of each unit and arm, with its agents under it."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from ato_analysis.output.figures.canvas import (
    BLUE,
    BOUNDS,
    GREY,
    INK,
    SKY,
    Form,
    above_beside,
    beside,
    label,
    legend,
    name_rows,
    rows_inches,
)
from ato_analysis.results.results import UnitResult
from ato_analysis.stats.estimates import Difference, Estimate, no_rate
from ato_analysis.stats.wording import points, span

_SECOND_TEXT = 72
"""Points from the plot to the second column of numbers."""


@dataclass(frozen=True, slots=True)
class Line:
    name: str
    estimate: Estimate
    pooled: bool


def lines_of(results: Sequence[UnitResult], *, with_agents: bool) -> list[list[Line]]:
    """Those of each result."""
    found = []
    for result in results:
        lines = [Line(f"{result.name}, exploratory" if result.planned else result.name, result.pooled, True)]
        if result.planned:
            lines.append(Line("planned cohort", result.planned, False))
        if with_agents and len(result.agents) > 1:
            lines += [Line(agent, estimate, False) for agent, estimate in result.agents.items()]
        found.append(lines)
    return found


def draw(lines: Sequence[Line], side: str, canvas: Canvas, form: Form) -> float:
    axes = canvas.subplots()
    places = name_rows(axes, [line.name for line in lines], form, [line.pooled for line in lines])
    axes.axvline(0, color=INK, lw=0.6)
    axes.set(xlim=(-108, 108), xticks=range(-100, 101, 50 if form.wide else 100))
    axes.set_xlabel(label(f"{side} −\xa0Native (points)", 40 if form.wide else 22))
    axes.grid(axis="x")
    if form.wide:
        above_beside(axes, "Episodes")
        above_beside(axes, "Difference [95% interval]", _SECOND_TEXT)
    key: dict[str, Artist] = {"estimate and 95% interval": Line2D([], [], color=BLUE, marker="D", lw=1.5)}
    for place, line in zip(places, lines, strict=True):
        difference = line.estimate.shown_difference
        if difference is None:
            reason = {"facecolor": "white", "linewidth": 0, "pad": 1}
            axes.text(0, place, no_rate(line.estimate) or "", ha="center", va="center", color=GREY, bbox=reason)
            continue
        low, high = (100 * end for end in difference.bounds)
        if line.pooled and low < high:
            key[BOUNDS] = axes.barh(place, high - low, 1, low, color=SKY, alpha=0.45)[0]
        _mark(axes, place, line, difference, form)
    return rows_inches(axes) + 0.6 + legend(canvas, form, key)


def _mark(axes: Axes, place: float, line: Line, difference: Difference, form: Form) -> None:
    ink, colour = (INK, BLUE) if line.pooled else (GREY, GREY)
    axes.plot([100 * end for end in difference.score], [place] * 2, color=colour, lw=1.5 if line.pooled else 0.8)
    axes.plot(100 * difference.estimate, place, "D" if line.pooled else "o", color=colour, ms=4 if line.pooled else 2.5)
    if not form.wide:
        beside(axes, place, points(difference.estimate), colour=ink)
        return
    native, other = line.estimate.endpoint.native, line.estimate.endpoint.ato
    counts = f"{native.k} → {other.k} of {native.n}"
    beside(axes, place, counts, colour=ink)
    size = f"{points(difference.estimate)} {span(difference.score, points)}"
    beside(axes, place, size, max(_SECOND_TEXT, 5 * len(counts)), ink)
