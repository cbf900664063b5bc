"""How many ATO episodes reach each stage of the unit's chain."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure as Canvas
from matplotlib.patches import Patch

from ato_analysis.figures.canvas import BLUE, GREY, PALE, SKY, WIDTH, label, stamp
from ato_analysis.results import UnitResult

_LINKS = {"A": "adaptive\naction", "E": "primary\nevidence", "T": "supported\nstop", "R": "supported\nreport"}
_COLUMNS = 3
_UNAVAILABLE: dict[str, Any] = {"facecolor": "none", "edgecolor": SKY, "hatch": "///", "linewidth": 0}


def draw(results: Sequence[UnitResult], canvas: Canvas) -> None:
    columns, rows = min(len(results), _COLUMNS), math.ceil(len(results) / _COLUMNS)
    canvas.set_size_inches(max(WIDTH * columns / _COLUMNS, 6.5), 3.2 * rows + 0.6)
    for index, result in enumerate(results):
        axes = canvas.add_subplot(rows, columns, index + 1)
        chain = result.behaviour.chain
        places = range(len(chain))
        heights = [100 * stage.reached.k / stage.reached.n for stage in chain]
        axes.bar(places, 100, 0.7, color=PALE, alpha=0.6)
        axes.bar(places, heights, 0.7, color=BLUE)
        unknown = [100 * len(stage.unavailable) / stage.reached.n for stage in chain]
        axes.bar(places, unknown, 0.7, heights, **_UNAVAILABLE)
        for place, height, stage in zip(places, heights, chain, strict=True):
            inside = height > 12
            axes.annotate(
                f"{stage.reached.k}/{stage.reached.n}",
                (place, height),
                (0, -5 if inside else 4),
                textcoords="offset points",
                ha="center",
                va="top" if inside else "bottom",
                color="white" if inside else BLUE,
                fontsize=11 if stage.reached.n < 1000 else 7,
                fontweight="bold",
            )
        names = [f"{stage.name}\n{'+ ' * bool(depth)}{_LINKS[stage.links[-1]]}" for depth, stage in enumerate(chain)]
        axes.set_xticks(places, names, fontsize=9, color=GREY)
        axes.set(ylim=(0, 100), title=label(result.name, 28))
        axes.tick_params(axis="x", length=0)
        if index % columns == 0:
            axes.set_ylabel("ATO episodes (%)")
    if any(stage.unavailable for result in results for stage in result.behaviour.chain):
        key = [Patch(color=BLUE), Patch(**_UNAVAILABLE)]
        canvas.legend(key, ["reached", "unavailable"], loc="outside lower center", ncols=2)
    stamp(canvas, results)
