"""The agents, best first, with Native beside ATO."""

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from ato_analysis.compare.contrasts import Measure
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
from ato_analysis.stats.discernment import Discernment
from ato_analysis.stats.levels import Level
from ato_analysis.stats.wording import NOTHING, percent, score

_SIDES = (("Native", BLUE, "o", -0.25), ("ATO", VERMILION, "s", 0.25))


def name(agent: Standing) -> str:
    remarks = "; ".join(agent.remarks).replace(" ", "\xa0", 1)
    return f"{agent.label} ({remarks})" if remarks else agent.label


def _levels(agent: Standing, measure: Measure) -> Sequence[Level | Discernment | None]:
    if measure == "discernment":
        return (agent.discernment.native, agent.discernment.ato) if agent.discernment else (None, None)
    return (agent.native, agent.ato) if measure == "ato" else (agent.native_false_claims, agent.false_claims)


def draw(agents: Sequence[Standing], measure: Measure, canvas: Canvas, form: Form) -> float:
    spell, scale = (score, 1) if measure == "discernment" else (percent, 100)
    axes = canvas.subplots()
    key: dict[str, Artist] = {
        side: Line2D([], [], color=colour, marker=marker, lw=1) for side, colour, marker, _ in _SIDES
    }
    for place, agent in zip(name_rows(axes, list(map(name, agents)), form), agents, strict=True):
        levels = _levels(agent, measure)
        for level, (_, colour, marker, offset) in zip(levels, _SIDES, strict=True):
            if level:
                low, high = (scale * end for end in level.bounds)
                if low < high:
                    key[BOUNDS] = axes.barh(place + offset, high - low, 0.5, low, color=SKY, alpha=0.45)[0]
                axes.plot([scale * end for end in level.interval], [place + offset] * 2, color=colour, lw=1)
                axes.plot(scale * level.value, place + offset, marker, color=colour)
        rates = [spell(level.value) if level else NOTHING for level in levels]
        beside(axes, place, " → ".join(rates) if form.wide else rates[1])
    above_beside(axes, "Native → ATO" if form.wide else "ATO")
    if measure == "discernment":
        axes.set(xlim=(-1.08, 1.08), xlabel="Discernment", xticks=[-1, -0.5, 0, 0.5, 1] if form.wide else [-1, 0, 1])
    else:
        axes.set(xlim=(-4, 104), xlabel="Grounded (%)" if measure == "ato" else "False claims (%)")
        axes.set_xticks(range(0, 101, 25 if form.wide else 50))
    axes.grid(axis="x")
    return 1.25 * rows_inches(axes) + 0.6 + legend(canvas, form, key)
