"""The look that all figures share, and how one becomes bytes."""

import io
import re
import textwrap
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure as Canvas

from ato_analysis.escaping import printable
from ato_analysis.notes import stamp_line
from ato_analysis.results import UnitResult

# From Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, VERMILION, SKY = "#0072B2", "#D55E00", "#56B4E9"
INK, GREY, PALE = "#1A1A1A", "#5F6368", "#E4E7EB"
WIDTH = 10.0

_STYLE: dict[str, Any] = {
    "font.size": 11,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.color": INK,
    # A dollar sign in a unit's name must not start a formula.
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    # The default cap would draw every interval wider than it is.
    "lines.solid_capstyle": "butt",
    "grid.color": PALE,
    "xtick.color": GREY,
    "legend.frameon": False,
    "legend.fontsize": 10,
    "svg.fonttype": "none",
    # Publishers refuse Type 3 fonts, which are the default.
    "pdf.fonttype": 42,
}
_UNDATED: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": dict.fromkeys(("CreationDate", "Creator", "Producer")),
    "png": dict.fromkeys(("Software",)),
}


@dataclass(frozen=True, slots=True)
class Figure:
    """It is drawn when asked for. Equal results give equal bytes under one version of matplotlib."""

    name: str
    """Also the stem of its files."""
    title: str
    caption: str
    """Unescaped. It also serves as the text alternative."""
    draw: Callable[[Canvas], None] = field(repr=False)

    def svg(self) -> str:
        """Starts at the <svg> element and has ids of its own, so several can stand inline in one page."""
        text = self._render("svg").decode()
        return re.sub(r'<g id="(?=\w)', f'<g id="{self.name}-', text[text.index("<svg") :])

    def pdf(self) -> bytes:
        return self._render("pdf")

    def png(self) -> bytes:
        return self._render("png")

    def _render(self, kind: str) -> bytes:
        # "default" comes first so that the user's own matplotlibrc changes nothing.
        with matplotlib.style.context(["default", _STYLE, {"svg.hashsalt": self.name}]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            canvas = Canvas(layout="constrained")
            self.draw(canvas)
            output = io.BytesIO()
            canvas.savefig(output, format=kind, dpi=150, metadata=_UNDATED[kind])
        return output.getvalue()


def label(name: str, width: int = 30) -> str:
    return textwrap.fill(printable(name), width, max_lines=3, placeholder="…", break_on_hyphens=False)


def stamp(canvas: Canvas, results: Iterable[UnitResult]) -> None:
    """On the figure itself, since a figure gets pasted into a talk without its caption."""
    if line := stamp_line(results):
        canvas.suptitle(line, x=0.995, ha="right", fontsize=9, color=GREY, style="italic")
