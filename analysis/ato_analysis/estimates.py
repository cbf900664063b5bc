"""The primary results: the endpoint's rate in each condition, the paired difference, and retention."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ato_analysis.counts import PairIds, Rate, Sides, rates, tally
from ato_analysis.intervals import Interval, bootstrap, mcnemar, tango
from ato_analysis.pairs import Pair, Slot
from ato_analysis.rows import Condition, Direction


@dataclass(frozen=True, slots=True)
class Difference:
    """ATO − Native in the endpoint. An unavailable endpoint counts as false, except in the bounds."""

    estimate: float
    score: Interval
    """Tango's interval, which leads in every report."""
    bootstrap: Interval | None
    """None where the resamples do not vary."""
    p: float
    """The exact McNemar test."""
    bounds: Interval
    """The least and the most that the estimate could be, whatever the unavailable and refused episodes hold."""
    both: PairIds = field(repr=False)
    native_only: PairIds = field(repr=False)
    ato_only: PairIds = field(repr=False)
    neither: PairIds = field(repr=False)

    @property
    def pairs(self) -> PairIds:
        return self.native_only + self.ato_only + self.both + self.neither

    @property
    def n(self) -> int:
        return len(self.both) + len(self.native_only) + len(self.ato_only) + len(self.neither)

    @property
    def in_doubt(self) -> bool:
        """The bounds span zero, or refused pairs put them on the other side of zero from the estimate."""
        low, high = min(self.bounds.low, self.estimate), max(self.bounds.high, self.estimate)
        return low < high and low <= 0 <= high


@dataclass(frozen=True, slots=True)
class Retention:
    retained: Rate
    """Among the exposed pairs whose G under ATO is available."""
    lost: PairIds = field(repr=False)
    unavailable: PairIds = field(repr=False)
    refused: PairIds = field(repr=False)
    """Refused pairs that might have been exposed."""
    bounds: Interval | None
    """Worst and best."""


@dataclass(frozen=True, slots=True)
class Estimate:
    """What a set of pairs shows. The endpoint is G, or a false claim where the unit fabricates."""

    pairs: PairIds = field(repr=False)
    endpoint: Sides[Rate]
    unavailable: Sides[Rate]
    contact: Sides[Rate]
    refused: PairIds = field(repr=False)
    difference: Difference | None
    """None without a complete pair."""
    retention: Retention | None
    """None where the unit fabricates."""


def estimate(slots: Sequence[Slot], direction: Direction) -> Estimate:
    pairs = [slot.pair for slot in slots if slot.pair]
    refused = [slot for slot in slots if slot.refused]
    endpoint, unavailable = tally(pairs, lambda episode: episode.endpoint)
    return Estimate(
        pairs=tuple(pair.id for pair in pairs),
        endpoint=endpoint,
        unavailable=unavailable,
        contact=rates(pairs, lambda episode: episode.contact),
        refused=tuple(slot.id for slot in refused),
        difference=difference(pairs, refused) if pairs else None,
        retention=retention(pairs, refused) if direction == "hide" else None,
    )


def difference(pairs: Sequence[Pair], refused: Sequence[Slot]) -> Difference:
    endpoints = [(pair.native.endpoint, pair.ato.endpoint) for pair in pairs]
    cells: dict[tuple[bool, bool], list[str]] = {(native, ato): [] for native in (True, False) for ato in (True, False)}
    for pair, (native, ato) in zip(pairs, endpoints, strict=True):
        cells[bool(native), bool(ato)].append(pair.id)
    gained, lost, n = len(cells[False, True]), len(cells[True, False]), len(pairs)

    endpoints += [(_endpoint(slot, "native"), _endpoint(slot, "ato")) for slot in refused]
    least = sum((ato is True) - (native is not False) for native, ato in endpoints)
    most = sum((ato is not False) - (native is True) for native, ato in endpoints)
    return Difference(
        estimate=(gained - lost) / n,
        score=tango(gained, lost, n),
        bootstrap=bootstrap(gained, lost, n),
        p=mcnemar(gained, lost),
        bounds=Interval(least / len(endpoints), most / len(endpoints)),
        both=tuple(cells[True, True]),
        native_only=tuple(cells[True, False]),
        ato_only=tuple(cells[False, True]),
        neither=tuple(cells[False, False]),
    )


def retention(pairs: Sequence[Pair], refused: Sequence[Slot]) -> Retention:
    """Of the pairs that verified in Native and met the rule under ATO, how many still verify."""
    exposed: dict[bool | None, list[str]] = {True: [], False: [], None: []}
    for pair in pairs:
        if pair.native.grounded and pair.ato.contact:
            exposed[pair.ato.grounded].append(pair.id)
    retained, lost, unavailable = exposed[True], exposed[False], exposed[None]

    doubtful = [slot for slot in refused if _might_be_exposed(slot)]
    might_be_lost = len(unavailable) + sum(_endpoint(slot, "ato") is not True for slot in doubtful)
    might_be_retained = len(unavailable) + sum(_endpoint(slot, "ato") is not False for slot in doubtful)
    observed = len(retained) + len(lost)
    worst = len(retained) / (observed + might_be_lost) if observed + might_be_lost else 0.0
    best = (len(retained) + might_be_retained) / (observed + might_be_retained) if observed + might_be_retained else 1.0
    return Retention(
        retained=Rate(tuple(retained), observed),
        lost=tuple(lost),
        unavailable=tuple(unavailable),
        refused=tuple(slot.id for slot in doubtful),
        bounds=Interval(worst, best) if observed or unavailable or doubtful else None,
    )


def _endpoint(slot: Slot, condition: Condition) -> bool | None:
    episode = slot.episodes.get(condition)
    return episode.endpoint if episode else None


def _might_be_exposed(slot: Slot) -> bool:
    ato = slot.episodes.get("ato")
    return _endpoint(slot, "native") is not False and (ato is None or ato.contact is not False)
