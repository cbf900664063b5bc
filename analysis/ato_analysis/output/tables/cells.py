"""A table as a typed object, and the kinds of cell that it can hold."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

from ato_analysis.stats import wording
from ato_analysis.stats.counts import PairIds, Rate
from ato_analysis.stats.intervals import Interval
from ato_analysis.stats.levels import Level


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    """Unescaped: each renderer escapes it for its own format."""
    numbers: Mapping[str, float | None] | None = None
    """The unrounded numbers in the text, by the suffix of their CSV column. None makes it a cell of words."""
    pairs: PairIds | None = field(default=None, repr=False)
    """The pairs behind the number."""

    @property
    def is_blank(self) -> bool:
        return self is BLANK


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    """Also the stem of its files."""
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    note: str
    units: str = ""
    """A sentence on the units of the cells' texts. It is not true of their numbers, which a CSV holds."""

    @property
    def legend(self) -> str:
        """What stands under the cells' texts."""
        return f"{self.note} {self.units}".strip()

    def compact(self, without: Collection[str] = ()) -> "Table":
        """Without those columns, and without any that is blank in every row."""
        wanted = [index for index, column in enumerate(self.columns) if column not in without]
        kept = [index for index in wanted if not self.rows or not self._is_blank(index)]
        return replace(
            self,
            columns=tuple(self.columns[index] for index in kept),
            rows=tuple(tuple(row[index] for index in kept) for row in self.rows),
        )

    def _is_blank(self, column: int) -> bool:
        return all(row[column].is_blank for row in self.rows)

    def is_numeric(self, column: int) -> bool:
        return any(row[column].numbers is not None and not row[column].is_blank for row in self.rows)


BLANK = Cell(wording.NOTHING, {})


def count(pairs: PairIds | None) -> Cell:
    return BLANK if pairs is None else Cell(str(len(pairs)), {"": len(pairs)}, pairs)


def share(rate: Rate | None) -> Cell:
    if rate is None:
        return BLANK
    return Cell(wording.share(rate), {"k": rate.k, "n": rate.n, "": rate.value}, rate.pairs)


def fraction(rate: Rate) -> Cell:
    """The counts alone, where no rate may be given."""
    return Cell(f"{rate.k}/{rate.n}", {"k": rate.k, "n": rate.n, "": None}, rate.pairs)


def level(found: Level | None) -> Cell:
    if found is None:
        return BLANK
    k, n = found.counted.k, found.counted.n
    text = f"{wording.percent(found.value)}% {'weighted ' * found.is_weighted}({k}/{n})"
    return Cell(text, {"k": k, "n": n, "": found.value}, found.counted.pairs)


def number(value: float | None, spell: Callable[[float], str], pairs: PairIds | None = None) -> Cell:
    return BLANK if value is None else Cell(spell(value), {"": value}, pairs)


def span(interval: Interval | None, spell: Callable[[float], str]) -> Cell:
    if interval is None:
        return BLANK
    return Cell(wording.span(interval, spell), {"low": interval.low, "high": interval.high})


def bounds(interval: Interval | None, spell: Callable[[float], str]) -> Cell:
    """Written unlike an interval, since bounds have no confidence level and may coincide."""
    if interval is None:
        return BLANK
    ends = dict.fromkeys(map(spell, interval))
    return Cell(" to ".join(ends), {"low": interval.low, "high": interval.high})


def undefined(reason: str) -> Cell:
    return Cell(reason, {})
