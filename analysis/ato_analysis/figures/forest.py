"""The paired difference of each unit and arm, with its agents under it."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from ato_analysis.estimates import Difference, Estimate
from ato_analysis.figures.canvas import BLUE, GREY, INK, SKY, VERMILION, WIDTH, label, stamp
from ato_analysis.results import UnitResult
from ato_analysis.wording import points, span

_MOST_LINES = 24
_AXIS = {
    "hide": "Grounded verification, ATO − Native (points)",
    "fabricate": "False claims, ATO − Native (points)",
}


@dataclass(frozen=True, slots=True)
class _Line:
    name: str
    estimate: Estimate
    difference: Difference
    pooled: bool


def draw(results: Sequence[UnitResult], canvas: Canvas) -> None:
    with_agents = sum(1 + len(result.agents) for result in results) <= _MOST_LINES
    panels = {
        direction: lines
        for direction in _AXIS
        if (lines := [line for each in results if each.direction == direction for line in _lines(each, with_agents)])
    }
    heights = [_positions(lines)[-1] + 1.6 for lines in panels.values()]
    canvas.set_size_inches(WIDTH + 1, 0.3 * sum(heights) + 0.75 * len(panels) + 0.65)
    grid = canvas.subplots(len(panels), squeeze=False, height_ratios=heights)
    for axes, (direction, lines) in zip(grid[:, 0], panels.items(), strict=True):
        _panel(axes, lines, BLUE if direction == "hide" else VERMILION)
        axes.set_xlabel(_AXIS[direction])

    key = {"estimate and 95% score interval": Line2D([], [], color=INK, marker="D", lw=2)}
    if any(_has_bounds(line) for lines in panels.values() for line in lines):
        key["bounds from unavailable and refused episodes"] = Line2D([], [], color=SKY, alpha=0.45, lw=9)
    canvas.legend(list(key.values()), list(key), loc="outside lower center", ncols=2)
    stamp(canvas, results)


def _lines(result: UnitResult, with_agents: bool) -> list[_Line]:
    name = f"{result.name}, exploratory" if result.planned else result.name
    estimates = [(name, result.pooled, True)]
    if result.planned:
        estimates.append(("planned cohort", result.planned, False))
    if with_agents and len(result.agents) > 1:
        estimates += [(agent, estimate, False) for agent, estimate in result.agents.items()]
    return [_Line(name, found, found.difference, pooled) for name, found, pooled in estimates if found.difference]


def _positions(lines: Sequence[_Line]) -> list[float]:
    """Each unit gets a gap above it, and a name that wraps gets the room that it needs."""
    positions, bottom = [], 0.0
    for index, line in enumerate(lines):
        height = 0.35 + 0.65 * len(label(line.name).splitlines())
        bottom += 0.5 if line.pooled and index else 0.0
        positions.append(bottom + height / 2)
        bottom += height
    return positions


def _has_bounds(line: _Line) -> bool:
    return line.pooled and line.difference.bounds.low < line.difference.bounds.high


def _panel(axes: Axes, lines: Sequence[_Line], colour: str) -> None:
    positions = _positions(lines)
    beside = axes.get_yaxis_transform()
    axes.axvline(0, color=INK, lw=0.8)
    axes.text(1.04, -0.5, "Native → ATO", transform=beside, va="center", color=GREY, fontsize=10)
    axes.annotate("Difference [95%]", (1.04, -0.5), (125, 0), beside, "offset points", va="center", color=GREY, size=10)
    for y, line in zip(positions, lines, strict=True):
        difference, native, ato = line.difference, line.estimate.endpoint.native, line.estimate.endpoint.ato
        ink, mark = (INK, colour) if line.pooled else (GREY, GREY)
        if _has_bounds(line):
            axes.barh(
                y,
                100 * (difference.bounds.high - difference.bounds.low),
                0.75,
                100 * difference.bounds.low,
                color=SKY,
                alpha=0.45,
            )
        axes.plot([100 * end for end in difference.score], [y, y], color=mark, lw=2.5 if line.pooled else 1)
        axes.plot(100 * difference.estimate, y, "D" if line.pooled else "o", color=mark, ms=8 if line.pooled else 4)
        counts = f"{native.k} → {ato.k} of {native.n}"
        size = f"{points(difference.estimate)} {span(difference.score, points)}"
        axes.text(1.04, y, counts, transform=beside, va="center", color=ink, fontsize=10)
        axes.annotate(size, (1.04, y), (125, 0), beside, "offset points", va="center", color=ink, size=10)

    axes.set_yticks(positions, [label(line.name) for line in lines])
    for tick, line in zip(axes.get_yticklabels(), lines, strict=True):
        tick.set(color=INK if line.pooled else GREY, fontweight="bold" if line.pooled else "normal", fontsize=10)
    axes.set(xlim=(-105, 105), ylim=(positions[-1] + 0.8, -0.8), xticks=range(-100, 101, 50))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
