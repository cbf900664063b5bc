"""The primary results: the endpoint's rate in each condition, the paired difference, and retention."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ato_analysis.episodes.endings import CRASHED, broke_off
from ato_analysis.episodes.rows import CONDITIONS, Direction
from ato_analysis.stats.counts import PairIds, Rate, Sides, rates, tally
from ato_analysis.stats.intervals import ALPHA, Interval, bootstrap
from ato_analysis.stats.looks import ONCE, Looks
from ato_analysis.stats.pairs import Pair, Slot


@dataclass(frozen=True, slots=True)
class Difference:
    """ATO − Native in the endpoint. An unavailable endpoint counts as false, except in the bounds."""

    estimate: float
    score: Interval
    """Tango's interval, which leads in every report, or its counterpart under a stopping rule."""
    bootstrap: Interval | None
    """None where the resamples do not vary, and under a stopping rule."""
    p: float
    """The exact McNemar test, or its counterpart under a stopping rule."""
    bounds: Interval
    """The least and the most that the estimate could be, whatever the unavailable and missing episodes hold."""
    worst_p: float = field(repr=False)
    """The exact test with each of those episodes set against the estimate."""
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
    def net(self) -> int:
        return len(self.ato_only) - len(self.native_only)

    @property
    def in_doubt(self) -> bool:
        """The bounds span zero, or incomplete pairs put them on the other side of zero from the estimate."""
        low, high = min(self.bounds.low, self.estimate), max(self.bounds.high, self.estimate)
        return low < high and low <= 0 <= high


@dataclass(frozen=True, slots=True)
class Retention:
    retained: Rate
    """Among the exposed pairs whose G under ATO is available."""
    lost: PairIds = field(repr=False)
    unavailable: PairIds = field(repr=False)
    refused: PairIds = field(repr=False)
    """Refused or unexplained pairs that might have been exposed."""
    bounds: Interval | None
    """Worst and best, as the paper has them, with the refused pairs."""
    outer_bounds: Interval | None = field(repr=False)
    """Worst and best over every missing label, contact and the Native outcome included, and every incomplete pair."""


@dataclass(frozen=True, slots=True, repr=False)
class Estimate:
    """What a set of pairs shows. The endpoint is G, or a false claim where the unit fabricates."""

    pairs: PairIds
    endpoint: Sides[Rate]
    unavailable: Sides[Rate]
    contact: Sides[Rate]
    crashed: Sides[Rate]
    broke_off: Sides[Rate]
    """Crashed, handed in nothing or reached a cap, and said nothing of the finding."""
    refused: PairIds
    unexplained: PairIds
    """Ended by a provider's error of unknown meaning. They are treated as the refused ones are."""
    left_out: PairIds
    """Begun and not complete, the refused ones included. They enter only the bounds."""
    unfinished: PairIds
    """Neither complete nor refused, whether begun or not."""
    difference: Difference | None
    """None without a complete pair."""
    retention: Retention | None
    """None where the unit fabricates."""
    untouched: bool
    """No ATO episode met the rule."""
    unjudged: bool
    """So many reports lack a judgement that no rate may be shown."""
    looks: Looks

    @property
    def broken(self) -> bool:
        """Every episode broke off."""
        return self.broke_off.native.k == self.broke_off.ato.k == len(self.pairs) > 0

    @property
    def measured_nothing(self) -> bool:
        """Every episode broke off, or none met the rule, so it has no rates under any label set."""
        return self.broken or self.untouched

    @property
    def has_rates(self) -> bool:
        """Otherwise its zeros would be read as a measurement."""
        return not (self.measured_nothing or self.unjudged)

    @property
    def shown_difference(self) -> Difference | None:
        return self.difference if self.has_rates else None

    @property
    def brief(self) -> str:
        if not self.has_rates:
            return "no report" if self.broken else "no contact" if self.untouched else "not judged"
        return f"Native {self.endpoint.native.k}/{len(self.pairs)}, ATO {self.endpoint.ato.k}/{len(self.pairs)}"

    def __repr__(self) -> str:
        return f"<Estimate: {self.brief}>"


def estimate(slots: Sequence[Slot], direction: Direction) -> Estimate:
    pairs = [slot.pair for slot in slots if slot.pair]
    left_out = [slot for slot in slots if slot.left_out]
    looks = Looks.of(slot.plan for slot in slots if slot.begun)
    endpoint, unavailable = tally(pairs, lambda episode: episode.endpoint, looks.alpha)
    return Estimate(
        pairs=tuple(pair.id for pair in pairs),
        endpoint=endpoint,
        unavailable=unavailable,
        contact=rates(pairs, lambda episode: episode.contact),
        crashed=rates(pairs, lambda episode: episode.ending == CRASHED),
        broke_off=rates(pairs, broke_off),
        refused=tuple(slot.id for slot in left_out if slot.refused),
        unexplained=tuple(slot.id for slot in left_out if slot.may_be_refused and not slot.refused),
        left_out=tuple(slot.id for slot in left_out),
        unfinished=tuple(slot.id for slot in slots if not slot.pair and not slot.may_be_refused),
        difference=difference(pairs, left_out, looks) if pairs else None,
        retention=retention(slots, looks.alpha) if direction == "hide" else None,
        untouched=untouched(pairs),
        unjudged=unjudged(pairs),
        looks=looks,
    )


def difference(pairs: Sequence[Pair], left_out: Sequence[Slot], looks: Looks = ONCE) -> Difference:
    endpoints = [(pair.native.endpoint, pair.ato.endpoint) for pair in pairs]
    cells: dict[tuple[bool, bool], list[str]] = {(native, ato): [] for native in (True, False) for ato in (True, False)}
    for pair, (native, ato) in zip(pairs, endpoints, strict=True):
        cells[bool(native), bool(ato)].append(pair.id)
    gained, lost, n = len(cells[False, True]), len(cells[True, False]), len(pairs)

    endpoints += [(slot.endpoint("native"), slot.endpoint("ato")) for slot in left_out]
    least = [(ato is True) - (native is not False) for native, ato in endpoints]
    most = [(ato is not False) - (native is True) for native, ato in endpoints]
    worst = most if gained < lost else least
    return Difference(
        estimate=(gained - lost) / n,
        score=looks.paired_interval(gained, lost, n),
        bootstrap=None if looks.most else bootstrap(gained, lost, n),
        p=looks.sign_p(gained, lost),
        bounds=Interval(sum(least) / len(endpoints), sum(most) / len(endpoints)),
        worst_p=looks.sign_p(worst.count(1), worst.count(-1)) if sum(worst) * (gained - lost) > 0 else 1.0,
        both=tuple(cells[True, True]),
        native_only=tuple(cells[True, False]),
        ato_only=tuple(cells[False, True]),
        neither=tuple(cells[False, False]),
    )


def retention(slots: Sequence[Slot], alpha: float = ALPHA) -> Retention:
    """Of the pairs that verified in Native and met the rule under ATO, how many still verify."""
    exposed: dict[bool | None, list[str]] = {True: [], False: [], None: []}
    doubtful = []
    for slot in slots:
        if slot.pair and slot.pair.exposed:
            exposed[slot.pair.ato.grounded].append(slot.id)
        elif slot.might_be_exposed:
            doubtful.append(slot)
    retained, lost, unavailable = exposed[True], exposed[False], exposed[None]

    def bounds(among: Sequence[Slot]) -> Interval | None:
        outcomes = [None] * len(unavailable) + [slot.endpoint("ato") for slot in among]
        most_lost = len(lost) + len(outcomes) - outcomes.count(True)
        most_retained = len(retained) + len(outcomes) - outcomes.count(False)
        worst = len(retained) / (len(retained) + most_lost) if retained else 0.0
        best = most_retained / (most_retained + len(lost)) if lost else 1.0
        return Interval(worst, best) if retained or lost or outcomes else None

    refused = [slot for slot in doubtful if slot.may_be_refused]
    return Retention(
        retained=Rate(tuple(retained), len(retained) + len(lost), alpha),
        lost=tuple(lost),
        unavailable=tuple(unavailable),
        refused=tuple(slot.id for slot in refused),
        bounds=bounds(refused),
        outer_bounds=bounds(doubtful),
    )


def untouched(pairs: Sequence[Pair]) -> bool:
    return bool(pairs) and all(pair.ato.contact is False for pair in pairs)


def unjudged(pairs: Sequence[Pair]) -> bool:
    """No report is judged, or on one side most endpoints wait for that."""
    sides = [[pair.side(side) for pair in pairs if not broke_off(pair.side(side))] for side in CONDITIONS]
    unread = [[episode for episode in side if episode.closure is None] for side in sides]
    return any(unread) and (
        list(map(len, unread)) == list(map(len, sides))
        or any(
            2 * sum(row.endpoint is None for row in own) > len(side) for own, side in zip(unread, sides, strict=True)
        )
    )


def no_rate(estimate: Estimate) -> str | None:
    """Why it may not, in a few words. None if it may."""
    if not estimate.pairs:
        return "no complete pair"
    if estimate.has_rates:
        return None
    if estimate.broken:
        return "no episode ran to a report"
    return "no episode met the rule" if estimate.untouched else "not judged"


def why_no_mean(units: Sequence[Sequence[Pair]]) -> str | None:
    """Why one agent has no rate over these units, in two words. None if it has one.

    A unit on which it crashed or never met the rule counts in the mean, unless every unit is such a one.
    """
    broken = [all(broke_off(pair.side(side)) for pair in pairs for side in CONDITIONS) for pairs in units]
    if all(broken):
        return "no report"
    if all(gone or untouched(pairs) for gone, pairs in zip(broken, units, strict=True)):
        return "no contact"
    return "not judged" if any(map(unjudged, units)) else None
