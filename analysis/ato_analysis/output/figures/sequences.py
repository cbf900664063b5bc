"""The distribution over pairs of ATO − Native in each sequence measure."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ato_analysis.episodes.columns import MEASURES
from ato_analysis.output.figures.canvas import BLUE, COLUMN, GREY, INK, VERMILION, Form, legend, name_rows, rows_inches
from ato_analysis.results.results import UnitResult
from ato_analysis.stats.behaviour import Stretch
from ato_analysis.stats.counts import Shift

MOST_DOTS = 150
_GOLDEN = 0.6180339887


def name(stretch: Stretch, result: UnitResult) -> str:
    return f"{result.name} (n\xa0=\xa0{len(result.behaviour.sequences[stretch, MEASURES[0]].pairs)})"


def draw(results: Sequence[UnitResult], stretch: Stretch, canvas: Canvas, form: Form) -> float:
    down = 1 if form.wide else 2
    panels = canvas.subplots(down, len(MEASURES) // down, sharey=True).ravel()
    for axes, measure in zip(panels, MEASURES, strict=True):
        places = name_rows(axes, [name(stretch, result) for result in results], replace(form, letters=COLUMN.letters))
        axes.axvline(0, color=GREY, lw=0.6)
        for place, result in zip(places, results, strict=True):
            _strip(axes, place, result.behaviour.sequences[stretch, measure])
        low, high = axes.get_xlim()
        axes.set(title=measure.replace("_", "\n").capitalize(), xlim=(min(low, -1.2), max(high, 1.2)))
        axes.xaxis.set_major_locator(MaxNLocator(3 if form.wide else 2, integer=True))
    key = {
        "ATO − Native in a pair": Line2D([], [], color=BLUE, marker="o", ms=2.5, lw=0, alpha=0.5),
        "median and quartiles": Line2D([], [], color=VERMILION, marker="D", mec=INK, lw=2),
    }
    return down * (1.25 * rows_inches(panels[0]) + 0.6) + legend(canvas, form, key)


def _strip(axes: Axes, y: float, shift: Shift) -> None:
    # Evenly spaced ranks keep the shape and both extremes of a large cohort, in a file of bounded size.
    ordered = np.sort(shift.differences)
    dots = ordered[np.linspace(0, len(ordered) - 1, min(len(ordered), MOST_DOTS)).round().astype(int)]
    scatter = (np.arange(len(dots)) * _GOLDEN + 0.5) % 1 - 0.5
    axes.plot(dots, y - 0.2 + 0.7 * scatter, "o", color=BLUE, ms=2.2, mew=0, alpha=0.45)
    axes.plot(list(shift.quartiles), [y + 0.45] * 2, color=VERMILION, lw=2)
    axes.plot(shift.median, y + 0.45, "D", color=VERMILION, mec=INK, mew=0.5, ms=3.5)
