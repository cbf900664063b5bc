"""The look and the sizes that all figures share, and how one becomes bytes."""

import io
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.font_manager import findfont, get_font

from ato_analysis.episodes.escaping import printable
from ato_analysis.output.tables.latex import COLUMN_POINTS, PAGE_POINTS

# From Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, VERMILION, SKY, ORANGE = "#0072B2", "#D55E00", "#56B4E9", "#E69F00"
INK, GREY, PALE = "#1A1A1A", "#5F6368", "#E4E7EB"
BOUNDS = "bounds over missing labels and episodes"
LINE_INCHES = 0.135
_POINTS_AN_INCH = 72.27
_LETTERS_AN_INCH = 16
_FONT = "DejaVu Sans"

_STYLE: dict[str, Any] = {
    # One size, which stays above 7 pt if a figure is scaled a little. One face, since each is slow to embed in a PDF.
    "font.size": 7.5,
    "axes.titlesize": "medium",
    "figure.titlesize": "medium",
    "font.sans-serif": [_FONT, "Verdana", "Arial"],
    "text.color": INK,
    # A dollar sign in a unit's name must not start a formula.
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    # The default cap would draw every interval wider than it is.
    "lines.solid_capstyle": "butt",
    "lines.markersize": 4,
    "grid.color": PALE,
    "xtick.color": GREY,
    "legend.frameon": False,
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
class Form:
    """The width at which a figure is drawn, and printed."""

    suffix: str
    """Of its files' stem."""
    inches: float
    letters: int
    """The longest line of a row's name."""
    wide: bool


PAGE = Form("", PAGE_POINTS / _POINTS_AN_INCH, 40, wide=True)
COLUMN = Form("-column", COLUMN_POINTS / _POINTS_AN_INCH, 19, wide=False)
FORMS = (PAGE, COLUMN)


@dataclass(frozen=True, slots=True)
class Figure:
    """It is drawn when asked for. Equal results give equal bytes under one version of matplotlib."""

    name: str
    """Also the stem of its files."""
    title: str
    caption: str
    """Unescaped. It also serves as the text alternative."""
    draw: Callable[[Canvas, Form], float] = field(repr=False)
    """Returns the height that it needs, in inches."""
    stamp: str = ""
    """It stands on the figure itself, since a figure gets pasted into a talk without its caption."""

    def svg(self, form: Form = PAGE) -> str:
        """Starts at the <svg> element and has ids of its own, so several can stand inline in one page."""
        return self.files(form, ["svg"])["svg"].decode()

    def pdf(self, form: Form = PAGE) -> bytes:
        return self.files(form, ["pdf"])["pdf"]

    def png(self, form: Form = PAGE) -> bytes:
        return self.files(form, ["png"])["png"]

    def files(self, form: Form, kinds: Sequence[str]) -> dict[str, bytes]:
        """By kind, from one drawing."""
        stem, found = self.name + form.suffix, {}
        # "default" comes first so that the user's own matplotlibrc changes nothing.
        with matplotlib.style.context(["default", _STYLE, {"svg.hashsalt": stem}]):
            canvas = Canvas(layout="constrained")
            height = self.draw(canvas, form)
            if stamp := textwrap.wrap(self.stamp, int(_LETTERS_AN_INCH * form.inches)):
                canvas.suptitle("\n".join(stamp), x=0.99, ha="right", color=GREY)
            canvas.set_size_inches(form.inches, height + LINE_INCHES * len(stamp))
            for kind in kinds:
                output = io.BytesIO()
                canvas.savefig(output, format=kind, dpi=200, metadata=_UNDATED[kind])
                found[kind] = output.getvalue()
                canvas.set_layout_engine("none")
        if svg := found.get("svg"):
            text = svg[svg.index(b"<svg") :].decode()
            found["svg"] = re.sub(r'<g id="(?=\w)', f'<g id="{stem}-', text).encode()
        return found


def label(name: str, width: int) -> str:
    """A letter that the font lacks is written as its number, as in the tables, and not drawn as an empty box."""
    font = get_font(findfont(_FONT))
    text = "".join(each if font.get_char_index(ord(each)) else f"(U+{ord(each):04X})" for each in printable(name))
    return textwrap.fill(text, width, max_lines=5, placeholder="…")


def row_lines(name: str, form: Form = COLUMN) -> float:
    """The height of a row with this name, in lines of text."""
    return label(name, form.letters).count("\n") + 1.5


def name_rows(axes: Axes, names: Sequence[str], form: Form, leading: Sequence[bool] = ()) -> list[float]:
    """Writes the names down the left side, the leading ones darker. Returns each row's place, in lines of text."""
    places, bottom = [], 0.0
    for name in names:
        places.append(bottom + row_lines(name, form) / 2)
        bottom += row_lines(name, form)
    axes.set_yticks(places, [label(name, form.letters) for name in names])
    for tick, leads in zip(axes.get_yticklabels(), leading, strict=False):
        tick.set_color(INK if leads else GREY)
    axes.set_ylim(bottom, 0)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return places


def rows_inches(axes: Axes) -> float:
    """The height of the rows that `name_rows` gave these axes."""
    return LINE_INCHES * axes.get_ylim()[0]


def beside(axes: Axes, place: float, text: str, points: float = 5, colour: str = INK) -> None:
    """Writes so many points to the right of a row."""
    axes.annotate(text, (1, place), (points, 0), axes.get_yaxis_transform(), "offset points", va="center", color=colour)


def above_beside(axes: Axes, text: str, points: float = 5) -> None:
    """Heads what `beside` writes."""
    axes.annotate(text, (1, 1), (points, 2), "axes fraction", "offset points", va="bottom", color=GREY)


def legend(canvas: Canvas, form: Form, key: Mapping[str, Artist]) -> float:
    """Returns its height in inches. A single kind of mark needs no key."""
    if len(key) < 2:
        return 0
    across = len(key) if form.wide else 1
    canvas.legend(list(key.values()), list(key), loc="outside lower center", ncols=across, labelspacing=0.2)
    return 0.12 + LINE_INCHES * len(key) / across
