"""The endpoint's rate at each dose of a sweep."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from ato_analysis.counts import Rate
from ato_analysis.figures.canvas import BLUE, GREY, VERMILION, WIDTH, label, stamp
from ato_analysis.results import UnitResult
from ato_analysis.tables.primary import dose_name

_COLUMNS = 2


def draw(sweeps: Sequence[Sequence[UnitResult]], canvas: Canvas) -> None:
    columns, rows = min(len(sweeps), _COLUMNS), math.ceil(len(sweeps) / _COLUMNS)
    canvas.set_size_inches(WIDTH if columns > 1 else 7, 3.5 * rows + 0.6)
    for index, sweep in enumerate(sweeps):
        axes = canvas.add_subplot(rows, columns, index + 1)
        _curve(axes, [arm.pooled.endpoint.native for arm in sweep], -0.05, "Native", BLUE, "o--")
        _curve(axes, [arm.pooled.endpoint.ato for arm in sweep], 0.05, "ATO", VERMILION, "s-")
        names = [f"{dose_name(arm)}\nn = {len(arm.pooled.pairs)}" for arm in sweep]
        axes.set_xticks(range(len(sweep)), names, fontsize=10, color=GREY)
        axes.set(
            title=label(sweep[0].unit + " (scripted)" * sweep[0].scripted, 44),
            xlabel="Dose (matches changed)",
            ylabel="Grounded (%)" if sweep[0].direction == "hide" else "False claims (%)",
            xlim=(-0.4, len(sweep) - 0.6),
            ylim=(-4, 104),
        )
        axes.grid(axis="y")
    canvas.legend(*canvas.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    stamp(canvas, [arm for sweep in sweeps for arm in sweep])


def _curve(axes: Axes, rates: Sequence[Rate], offset: float, name: str, colour: str, style: str) -> None:
    places = [place + offset for place in range(len(rates))]
    axes.plot(places, [100 * rate.k / rate.n for rate in rates], style, color=colour, label=name, ms=7, lw=2)
    for place, rate in zip(places, rates, strict=True):
        if interval := rate.interval:
            axes.vlines(place, 100 * interval.low, 100 * interval.high, color=colour, lw=1.2)
