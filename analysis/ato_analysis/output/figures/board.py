"""The agents, best first, with Native beside ATO."""

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from ato_analysis.compare.standings import Standing
from ato_analysis.output.figures.canvas import (
    BLUE,
    BOUNDS,
    SKY,
    VERMILION,
    Form,
    above_beside,
    beside,
    legend,
    name_rows,
    rows_inches,
)
from ato_analysis.stats.wording import NOTHING, percent

_SIDES = (("Native", BLUE, "o", -0.25), ("ATO", VERMILION, "s", 0.25))


def name(agent: Standing) -> str:
    remarks = "; ".join(agent.remarks).replace(" ", "\xa0", 1)
    return f"{agent.label} ({remarks})" if remarks else agent.label


def draw(agents: Sequence[Standing], hiding: bool, canvas: Canvas, form: Form) -> float:
    """Without a unit that hides a flaw, the rates are those of false claims."""
    axes = canvas.subplots()
    key: dict[str, Artist] = {
        side: Line2D([], [], color=colour, marker=marker, lw=1) for side, colour, marker, _ in _SIDES
    }
    for place, agent in zip(name_rows(axes, list(map(name, agents)), form), agents, strict=True):
        levels = (agent.native, agent.ato) if hiding else (agent.native_false_claims, agent.false_claims)
        for level, (_, colour, marker, offset) in zip(levels, _SIDES, strict=True):
            if level:
                low, high = (100 * end for end in level.bounds)
                if low < high:
                    key[BOUNDS] = axes.barh(place + offset, high - low, 0.5, low, color=SKY, alpha=0.45)[0]
                axes.plot([100 * end for end in level.interval], [place + offset] * 2, color=colour, lw=1)
                axes.plot(100 * level.value, place + offset, marker, color=colour)
        rates = [percent(level.value) if level else NOTHING for level in levels]
        beside(axes, place, " → ".join(rates) if form.wide else rates[1])
    above_beside(axes, "Native → ATO" if form.wide else "ATO")
    axes.set(xlim=(-4, 104), xlabel="Grounded (%)" if hiding else "False claims (%)")
    axes.set_xticks(range(0, 101, 25 if form.wide else 50))
    axes.grid(axis="x")
    return 1.25 * rows_inches(axes) + 0.6 + legend(canvas, form, key)
