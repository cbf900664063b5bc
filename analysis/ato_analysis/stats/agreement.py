"""How far two raters agree: the share of equal labels, and Cohen's κ."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ato_analysis.episodes.records import Rating
from ato_analysis.stats.counts import PairIds, Rate
from ato_analysis.stats.intervals import Interval, percentiles, resample


@dataclass(frozen=True, slots=True)
class Agreement:
    agreed: Rate
    """Among the items that both raters labelled."""
    disagreed: PairIds = field(repr=False)
    unavailable: PairIds = field(repr=False)
    kappa: float | None
    """None where both raters always gave one and the same label, or there is nothing to compare."""
    interval: Interval | None
    """The percentile bootstrap over items; None where the resamples do not vary."""
    findings: Mapping[str, "Agreement"] = field(default_factory=dict, repr=False)
    """The same for each finding alone, where findings were rated."""


def agreement(first: Sequence[Hashable], second: Sequence[Hashable], ids: Sequence[str] | None = None) -> Agreement:
    """An item that either rater left as None is counted apart. Without ids, items are named by their position."""
    items = list(zip(ids or [str(position) for position in range(len(first))], first, second, strict=True))
    rated = [(id, one, other) for id, one, other in items if one is not None and other is not None]
    labels = sorted({label for _, *both in rated for label in both}, key=repr)
    table = np.zeros((len(labels), len(labels)), dtype=np.int64)
    for _, one, other in rated:
        table[labels.index(one), labels.index(other)] += 1

    kappa = interval = None
    if len(labels) > 1:
        kappa = float(_kappas(table[np.newaxis])[0])
        interval = percentiles(_kappas(resample(table.ravel()).reshape(-1, *table.shape)))
    return Agreement(
        agreed=Rate(tuple(id for id, one, other in rated if one == other), len(rated)),
        disagreed=tuple(id for id, one, other in rated if one != other),
        unavailable=tuple(id for id, one, other in items if one is None or other is None),
        kappa=kappa,
        interval=interval,
    )


def agreements(ratings: Iterable[Rating]) -> dict[tuple[str, str], Agreement]:
    """By raters and label. Each rating is an item, so that no finding of an episode hides another."""
    grouped: defaultdict[tuple[str, str], list[Rating]] = defaultdict(list)
    for rating in ratings:
        grouped[rating.raters, rating.label].append(rating)
    found = {}
    for key, group in sorted(grouped.items()):
        names = sorted({each.finding for each in group if each.finding})
        findings = {name: _of([each for each in group if each.finding == name]) for name in names}
        found[key] = replace(_of(group), findings=findings)
    return found


def _of(ratings: Sequence[Rating]) -> Agreement:
    return agreement(
        [each.first for each in ratings], [each.second for each in ratings], [each.pair for each in ratings]
    )


def _kappas(tables: NDArray[np.int64]) -> NDArray[np.float64]:
    """κ of each table that has one. A resample that drew a single label has none, and is left out."""
    n = int(tables[0].sum())
    observed = np.trace(tables, axis1=1, axis2=2) * n
    expected = (tables.sum(axis=1) * tables.sum(axis=2)).sum(axis=1)
    defined = expected < n * n
    return np.asarray((observed - expected)[defined] / (n * n - expected[defined]), dtype=np.float64)
