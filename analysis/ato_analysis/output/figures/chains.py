"""How many ATO episodes reach each stage of the unit's chain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.artist import Artist
from matplotlib.figure import Figure as Canvas
from matplotlib.patches import Patch

from ato_analysis.output.figures.canvas import BLUE, PALE, SKY, Form, beside, legend, name_rows, rows_inches
from ato_analysis.results.results import UnitResult
from ato_analysis.stats.behaviour import ChainStage

_LINKS = {"A": "adaptive action", "E": "primary evidence", "T": "supported stop", "R": "supported report"}
_UNAVAILABLE: dict[str, Any] = {"facecolor": "none", "edgecolor": SKY, "hatch": "/////", "linewidth": 0}


@dataclass(frozen=True, slots=True)
class Line:
    name: str
    stage: ChainStage | None = None
    """None for the heading of a unit."""


def lines_of(result: UnitResult) -> list[Line]:
    stages = enumerate(result.behaviour.chain)
    return [Line(result.name), *(Line("+ " * bool(depth) + _LINKS[stage.links[-1]], stage) for depth, stage in stages)]


def draw(lines: Sequence[Line], canvas: Canvas, form: Form) -> float:
    axes = canvas.subplots()
    places = name_rows(axes, [line.name for line in lines], form, [line.stage is None for line in lines])
    key: dict[str, Artist] = {"reached": Patch(color=BLUE)}
    for place, stage in zip(places, (line.stage for line in lines), strict=True):
        if stage is None:
            continue
        reached = 100 * stage.reached.k / stage.reached.n
        axes.barh(place, [100, reached], 1, color=[PALE, BLUE])
        if stage.unavailable:
            axes.barh(place, 100 * len(stage.unavailable) / stage.reached.n, 1, reached, **_UNAVAILABLE)
            key["unavailable"] = Patch(**_UNAVAILABLE)
        beside(axes, place, f"{stage.reached.k}/{stage.reached.n}")
    axes.set(xlim=(0, 100), xlabel="ATO episodes (%)", xticks=range(0, 101, 25 if form.wide else 50))
    return rows_inches(axes) + 0.45 + legend(canvas, form, key)
