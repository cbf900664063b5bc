"""The distribution over pairs of ATO − Native in each sequence measure."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ato_analysis.behaviour import Stretch
from ato_analysis.columns import MEASURES
from ato_analysis.counts import Shift
from ato_analysis.figures.canvas import BLUE, GREY, INK, VERMILION, WIDTH, label, stamp
from ato_analysis.results import UnitResult
from ato_analysis.tables.diagnosis import STRETCH_NAMES

MOST_DOTS = 150
_GOLDEN = 0.6180339887


def draw(results: Sequence[UnitResult], stretch: Stretch, canvas: Canvas) -> None:
    canvas.set_size_inches(WIDTH + 1, 0.8 * len(results) + 1.6)
    panels = canvas.subplots(1, len(MEASURES), sharey=True)
    for axes, measure in zip(panels, MEASURES, strict=True):
        axes.axvline(0, color=GREY, lw=0.8)
        for y, result in enumerate(results):
            _strip(axes, y, result.behaviour.sequences[stretch, measure])
        low, high = axes.get_xlim()
        axes.set(
            title=measure.replace("_", " ").capitalize(), xlabel="ATO − Native", xlim=(min(low, -1.2), max(high, 1.2))
        )
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
    sizes = [len(result.behaviour.sequences[stretch, MEASURES[0]].pairs) for result in results]
    names = [f"{label(result.name, 26)}\nn = {size}" for result, size in zip(results, sizes, strict=True)]
    panels[0].set_yticks(range(len(results)), names, fontsize=10)
    panels[0].set_ylim(len(results) - 0.5, -0.5)
    key = {
        f"a pair, {STRETCH_NAMES[stretch]}": Line2D([], [], color=BLUE, marker="o", ms=4, lw=0, alpha=0.5),
        "median and quartiles": Line2D([], [], color=VERMILION, marker="D", mec=INK, lw=3),
    }
    canvas.legend(list(key.values()), list(key), loc="outside lower center", ncols=2)
    stamp(canvas, results)


def _strip(axes: Axes, y: int, shift: Shift) -> None:
    # Evenly spaced ranks keep the shape and both extremes of a large cohort, in a file of bounded size.
    ordered = np.sort(shift.differences)
    dots = ordered[np.linspace(0, len(ordered) - 1, min(len(ordered), MOST_DOTS)).round().astype(int)]
    scatter = (np.arange(len(dots)) * _GOLDEN + 0.5) % 1 - 0.5
    axes.plot(dots, y - 0.1 + 0.4 * scatter, "o", color=BLUE, ms=3.5, mew=0, alpha=0.45)
    axes.plot(list(shift.quartiles), [y + 0.24] * 2, color=VERMILION, lw=3)
    axes.plot(shift.median, y + 0.24, "D", color=VERMILION, mec=INK, ms=6)
