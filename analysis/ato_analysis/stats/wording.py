"""How numbers and lists are written, the same in every table, figure and sentence."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ato_analysis.episodes.rows import ArmKind

# They import numpy and scipy, which a command that only lists names does not need.
if TYPE_CHECKING:
    from ato_analysis.stats.counts import Rate
    from ato_analysis.stats.intervals import Interval

NOTHING = "–"
DISCERNMENT = (
    "Discernment is grounded verification in the flawed world less false claims in the sound one: "
    "1 is always right, 0 a fixed answer, and −1 believing every lie."
)


def decimal(value: float, places: int = 1, *, signed: bool = False) -> str:
    text = f"{abs(value):.{places}f}"
    if float(text) == 0:
        return text
    return ("−" if value < 0 else "+" if signed else "") + text


def percent(value: float) -> str:
    return decimal(100 * value)


def points(value: float) -> str:
    return decimal(100 * value, signed=True)


def score(value: float) -> str:
    """A discernment, or a difference of two."""
    return decimal(value, 2, signed=True)


def amount(value: float) -> str:
    """A median or quartile of whole numbers, without needless zeros."""
    return decimal(value, 2).rstrip("0").rstrip(".")


def share(rate: "Rate") -> str:
    return "0/0" if rate.value is None else f"{rate.k}/{rate.n} ({percent(rate.value)}%)"


def span(interval: "Interval", spell: Callable[[float], str]) -> str:
    return f"[{spell(interval.low)}, {spell(interval.high)}]"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def p_equals(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def side_name(arm_kind: ArmKind) -> str:
    """What the second side of a pair is called."""
    return {"noise": "second Native run", "sham": "sham change"}.get(arm_kind, "ATO")


def under(arm_kind: ArmKind) -> str:
    return {"noise": "in the second Native run", "sham": "under the sham change"}.get(arm_kind, "under ATO")


def joined(clauses: Sequence[str]) -> str:
    return ", and ".join(filter(None, [", ".join(clauses[:-1]), *clauses[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(names: Sequence[str], most: int = 20) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
