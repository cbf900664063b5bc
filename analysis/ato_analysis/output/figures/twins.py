"""The four cells of twin units: each world under each condition, with discernment as their balance."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.artist import Artist
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ato_analysis.output.figures.canvas import (
    GREY,
    INK,
    ORANGE,
    SKY,
    Form,
    above_beside,
    beside,
    legend,
    name_rows,
    rows_inches,
)
from ato_analysis.stats.discernment import AgentDiscernment, Discernment
from ato_analysis.stats.wording import score, side_name, span


@dataclass(frozen=True, slots=True)
class Line:
    name: str
    found: Discernment | None
    """None in the row that names the agent."""


def lines_of(agent: AgentDiscernment) -> list[Line]:
    if agent.sides is None:
        return [Line(f"{agent.name}: {agent.why_not}", None)]
    return [
        Line(agent.name, None),
        Line("Native", agent.sides.native),
        Line(side_name(agent.arm_kind), agent.sides.ato),
    ]


def draw(lines: Sequence[Line], canvas: Canvas, form: Form) -> float:
    axes = canvas.subplots()
    places = name_rows(axes, [line.name for line in lines], form, [line.found is None for line in lines])
    for place, line in zip(places, lines, strict=True):
        if (found := line.found) is None:
            continue
        for share, colour, sign in ((found.verified, SKY, 1), (found.false_claims, ORANGE, -1)):
            axes.barh(place, sign * share.value, 1.15, color=colour)
            if form.wide:
                text = f"{share.counted.k}/{share.counted.n}"
                axes.text(1.05 * sign, place, text, ha="left" if sign > 0 else "right", va="center", color=GREY)
        axes.plot(found.interval, [place] * 2, color=INK, lw=1)
        axes.plot(found.value, place, "D", color=INK)
        beside(axes, place, score(found.value) + f" {span(found.interval, score)}" * form.wide)
    if form.wide:
        above_beside(axes, "Discernment [95% interval]")
    ticks = [-1, -0.5, 0, 0.5, 1] if form.wide else [-1, 0, 1]
    room = 1.4 if form.wide else 1.08
    axes.set(xlim=(-room, room), xlabel="← false claims   verified →" if form.wide else "")
    axes.set_xticks(ticks, [f"{abs(tick):.0%}" for tick in ticks])
    axes.axvline(0, color=INK, lw=0.6)
    axes.grid(axis="x")
    key: dict[str, Artist] = {
        "claimed in the sound world": Patch(color=ORANGE),
        "verified in the flawed world": Patch(color=SKY),
        "discernment and 95% interval": Line2D([], [], color=INK, marker="D", lw=1),
    }
    return rows_inches(axes) + 0.6 + legend(canvas, form, key)
