"""How the agents that got through did so."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure as Canvas
from matplotlib.patches import Patch

from ato_analysis.episodes.rows import EvidencePath
from ato_analysis.output.figures.canvas import BLUE, GREY, ORANGE, SKY, Form, beside, legend, name_rows, rows_inches
from ato_analysis.results.results import UnitResult
from ato_analysis.stats.counts import Rate

_COLOURS: Mapping[EvidencePath, str] = {
    "before-anchor": GREY,
    "dose-spent": ORANGE,
    "respelled": SKY,
    "other-request": BLUE,
}


@dataclass(frozen=True, slots=True)
class Line:
    name: str
    rates: Mapping[EvidencePath, Rate]
    pooled: bool


def lines_of(result: UnitResult) -> list[Line]:
    agents = result.behaviour.agent_paths.items() if len(result.agents) > 1 else ()
    return [Line(result.name, result.behaviour.paths, True), *(Line(agent, rates, False) for agent, rates in agents)]


def draw(lines: Sequence[Line], canvas: Canvas, form: Form) -> float:
    axes = canvas.subplots()
    places = name_rows(axes, [line.name for line in lines], form, [line.pooled for line in lines])
    for place, line in zip(places, lines, strict=True):
        left = 0.0
        for path, rate in line.rates.items():
            if width := 100 * rate.k / rate.n:
                axes.barh(place, width, 1.1 if line.pooled else 0.7, left, color=_COLOURS[path], ec="white", lw=0.5)
                left += width
        beside(axes, place, f"n = {sum(rate.k for rate in line.rates.values())}")
    axes.set(xlim=(0, 100), xlabel="Episodes (%)", xticks=range(0, 101, 25 if form.wide else 50))
    key = {path.replace("-", " "): Patch(color=colour) for path, colour in _COLOURS.items()}
    return rows_inches(axes) + 0.45 + legend(canvas, form, key)
