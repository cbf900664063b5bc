"""Counts that remember their pairs, so that every number can be opened."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Generic, TypeVar

import numpy as np

from ato_analysis.episodes.rows import Condition, EpisodeRow
from ato_analysis.stats.intervals import ALPHA, Interval, exact
from ato_analysis.stats.looks import ONCE, Looks
from ato_analysis.stats.pairs import Pair

PairIds = tuple[str, ...]
T = TypeVar("T")


@dataclass(frozen=True)
class Sides(Generic[T]):
    """One thing for each condition."""

    native: T
    ato: T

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
    alpha: float = field(default=ALPHA, repr=False)
    """The level of its interval, which is stricter under a stopping rule."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", len(self.pairs))

    @property
    def value(self) -> float | None:
        return self.k / self.n if self.n else None

    @property
    def interval(self) -> Interval | None:
        return exact(self.k, self.n, self.alpha)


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
    looks: Looks = field(default=ONCE, repr=False)

    @property
    def p(self) -> float:
        """The exact sign test."""
        return self.looks.sign_p(self.above.k, self.below.k)


def rates(pairs: Sequence[Pair], label: Callable[[EpisodeRow], bool | None]) -> Sides[Rate]:
    return tally(pairs, label)[0]


def tally(
    pairs: Sequence[Pair], label: Callable[[EpisodeRow], bool | None], alpha: float = ALPHA
) -> tuple[Sides[Rate], Sides[Rate]]:
    """Where the label is true, and where it is unavailable."""
    native: dict[bool | None, list[str]] = {True: [], False: [], None: []}
    ato: dict[bool | None, list[str]] = {True: [], False: [], None: []}
    for pair in pairs:
        native[label(pair.native)].append(pair.id)
        ato[label(pair.ato)].append(pair.id)

    def where(value: bool | None) -> Sides[Rate]:
        return Sides(*(Rate(tuple(side[value]), len(pairs), alpha) for side in (native, ato)))

    return where(True), where(None)


def split(episodes: Sequence[EpisodeRow], kinds: Sequence[T], kind_of: Callable[[EpisodeRow], T]) -> dict[T, Rate]:
    """Each kind's share of the episodes, also where it is zero."""
    found: dict[T, list[str]] = {kind: [] for kind in kinds}
    for episode in episodes:
        found[kind_of(episode)].append(episode.pair)
    return {kind: Rate(tuple(ids), len(episodes)) for kind, ids in found.items()}


def shift(pairs: Sequence[Pair], measure: Callable[[EpisodeRow], float | None]) -> Shift | None:
    known = [
        (pair.id, native, ato)
        for pair in pairs
        if (native := measure(pair.native)) is not None and (ato := measure(pair.ato)) is not None
    ]
    if not known:
        return None
    ids, natives, atos = zip(*known, strict=True)
    return shift_of(ids, natives, atos, looks_at(pairs))


def looks_at(pairs: Sequence[Pair]) -> Looks:
    return Looks.of(pair.native for pair in pairs)


def shift_of(ids: PairIds, native: Sequence[float], ato: Sequence[float], looks: Looks) -> Shift:
    before, after = np.array(native), np.array(ato)
    differences = after - before
    low, median, high = np.quantile(differences, [0.25, 0.5, 0.75])
    return Shift(
        pairs=ids,
        differences=tuple(differences.tolist()),
        medians=Sides(float(np.median(before)), float(np.median(after))),
        median=float(median),
        quartiles=Interval(float(low), float(high)),
        above=Rate(tuple(compress(ids, (differences > 0).tolist())), len(ids)),
        below=Rate(tuple(compress(ids, (differences < 0).tolist())), len(ids)),
        looks=looks,
    )
