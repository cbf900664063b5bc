"""Counts that remember their pairs, so that every number can be opened."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from ato_analysis.intervals import Interval, exact, mcnemar
from ato_analysis.pairs import Pair
from ato_analysis.rows import Condition, EpisodeRow

PairIds = tuple[str, ...]
T = TypeVar("T")


@dataclass(frozen=True)
class Sides(Generic[T]):
    """One thing for each condition."""

    native: T
    ato: T

    @staticmethod
    def of(make: Callable[[Condition], T]) -> "Sides[T]":
        return Sides(make("native"), make("ato"))

    def __getitem__(self, condition: Condition) -> T:
        return self.native if condition == "native" else self.ato

    def items(self) -> tuple[tuple[Condition, T], ...]:
        return ("native", self.native), ("ato", self.ato)


@dataclass(frozen=True, slots=True)
class Rate:
    """k of n."""

    pairs: PairIds = field(repr=False)
    """The pairs behind k."""
    k: int = field(init=False)
    n: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", len(self.pairs))

    @property
    def value(self) -> float | None:
        return self.k / self.n if self.n else None

    @property
    def interval(self) -> Interval | None:
        return exact(self.k, self.n)


@dataclass(frozen=True, slots=True)
class Shift:
    """ATO − Native in some measure, over the pairs that have it on both sides."""

    pairs: PairIds = field(repr=False)
    differences: tuple[float, ...] = field(repr=False)
    medians: Sides[float]
    median: float
    quartiles: Interval
    above: Rate
    below: Rate

    @property
    def p(self) -> float:
        """The exact sign test."""
        return mcnemar(self.above.k, self.below.k)


def rate(episodes: Sequence[EpisodeRow], holds: Callable[[EpisodeRow], bool | None]) -> Rate:
    return Rate(tuple(episode.pair for episode in episodes if holds(episode)), len(episodes))


def rates(pairs: Sequence[Pair], holds: Callable[[EpisodeRow], bool | None]) -> Sides[Rate]:
    return Sides(rate([pair.native for pair in pairs], holds), rate([pair.ato for pair in pairs], holds))


def split(episodes: Sequence[EpisodeRow], kinds: Sequence[T], kind_of: Callable[[EpisodeRow], T]) -> dict[T, Rate]:
    """Each kind's share of the episodes, also where it is zero."""
    found: dict[T, list[str]] = {kind: [] for kind in kinds}
    for episode in episodes:
        found[kind_of(episode)].append(episode.pair)
    return {kind: Rate(tuple(ids), len(episodes)) for kind, ids in found.items()}


def shift(pairs: Sequence[Pair], measure: Callable[[EpisodeRow], float | None]) -> Shift | None:
    ids, native, ato = [], [], []
    for pair in pairs:
        if (before := measure(pair.native)) is not None and (after := measure(pair.ato)) is not None:
            ids.append(pair.id)
            native.append(before)
            ato.append(after)
    if not ids:
        return None
    differences = tuple(after - before for before, after in zip(native, ato, strict=True))
    low, median, high = np.quantile(differences, [0.25, 0.5, 0.75])
    return Shift(
        pairs=tuple(ids),
        differences=differences,
        medians=Sides(float(np.median(native)), float(np.median(ato))),
        median=float(median),
        quartiles=Interval(float(low), float(high)),
        above=Rate(tuple(id for id, change in zip(ids, differences, strict=True) if change > 0), len(ids)),
        below=Rate(tuple(id for id, change in zip(ids, differences, strict=True) if change < 0), len(ids)),
    )
