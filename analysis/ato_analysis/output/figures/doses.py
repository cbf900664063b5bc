"""The endpoint's rate at each dose of a sweep."""

import math
from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from ato_analysis.output.dose_curves import DoseCurve
from ato_analysis.output.figures.canvas import BLUE, GREY, INK, VERMILION, Form, label, legend
from ato_analysis.stats.counts import Rate

MOST_CURVES = 2
_APART = 0.012


def draw(curves: Sequence[DoseCurve], canvas: Canvas, form: Form) -> float:
    across = len(curves) if form.wide else 1
    down = math.ceil(len(curves) / across)
    key: dict[str, Artist] = {}
    for index, curve in enumerate(curves, 1):
        key |= _panel(canvas.add_subplot(down, across, index), curve)
    return 2.1 * down + legend(canvas, form, key)


def _panel(axes: Axes, curve: DoseCurve) -> dict[str, Artist]:
    first, key = curve.arms[0], dict[str, Artist]()
    for place, arm in zip(curve.places, curve.arms, strict=True):
        rates = arm.pooled.endpoint
        key["Native"] = _mark(axes, place - _APART, rates.native, BLUE, "o")
        if arm.arm_kind == "noise":
            key["second Native run"] = _mark(axes, place + _APART, rates.ato, GREY, "^")
        else:
            key["ATO"] = _mark(axes, place + _APART, rates.ato, VERMILION, "s")
        if arm.arm_kind == "main":
            axes.text(place, 106, "main", ha="center", color=INK)
    changed = [100 * (arm.pooled.endpoint.ato.value or 0) for arm in curve.arms[: curve.finite]]
    axes.plot([place + _APART for place in curve.places[: curve.finite]], changed, color=VERMILION, lw=0.8, zorder=1)
    if curve.divide:
        axes.axvline(curve.divide, color=GREY, lw=0.6, ls=":")
    axes.set_xticks(list(curve.ticks), list(curve.ticks.values()))
    axes.set(xlim=(-0.07, 1.07), ylim=(-4, 116), yticks=range(0, 101, 25), xlabel=curve.scale)
    axes.set_title(label(first.stratum + " (scripted)" * first.scripted, 34))
    axes.set_ylabel("Grounded (%)" if first.direction == "hide" else "False claims (%)")
    axes.grid(axis="y")
    return key


def _mark(axes: Axes, place: float, rate: Rate, colour: str, marker: str) -> Line2D:
    if interval := rate.interval:
        axes.vlines(place, 100 * interval.low, 100 * interval.high, color=colour, lw=0.8)
    return axes.plot(place, 100 * rate.k / rate.n, marker, color=colour)[0]
