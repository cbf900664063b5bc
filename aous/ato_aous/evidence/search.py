"""Follows a proof through a log, in one pass."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ato_aous.evidence.sight import ShownExchange
from ato_aous.http.paths import MISSING, Many
from ato_aous.http.values import as_number, as_text
from ato_aous.language.proofs import Proof, ProofStep, Requirements
from ato_aous.language.view import View

TRIES = 100
"""Open searches that a step may try for each exchange of the log so far. That keeps the work linear in the log."""


class Place(NamedTuple):
    """Where one exchange lies."""

    method: str
    path: str
    """As the target routes on it."""
    exchange: int


@dataclass(frozen=True, slots=True)
class _Open:
    """The first steps of an alternative have matched."""

    saved: Mapping[str, Any]
    trail: tuple[Place, ...]


class _Waiting:
    """The open searches that need one step next, by each saved value that the step compares with a field."""

    def __init__(self, step: ProofStep) -> None:
        self.step = step
        self.tries = 0
        self._all: list[_Open] = []
        self._known: set[str] = set()
        self._by_value: dict[str, dict[str, list[_Open]]] = {name: {} for name in step.requirements.joined}

    def add(self, search: _Open) -> None:
        if (identity := repr(search.saved)) not in self._known:
            self._known.add(identity)
            self._all.append(search)
            for name, index in self._by_value.items():
                for key in _keys(search.saved[name]):
                    index.setdefault(key, []).append(search)

    def candidates(self, view: View) -> Iterator[_Open]:
        """Those that this exchange may advance, latest first, since an agent mostly checks what it has just done."""
        groups = self._narrowed(self.step.requirements, view) if self._all else []
        return (search for group in groups for search in reversed(group))

    def _narrowed(self, required: Requirements, view: View) -> list[list[_Open]]:
        """Groups that hold every search that meets the requirements, and as few others as can be told at once."""
        if not all(condition.holds(view) for condition in required.conditions):
            return []
        ways: list[list[list[_Open]]] = [[self._all]]
        for join in required.joins:
            ways.append([self._by_value[join.saved].get(key, []) for key in _keys(join.field(view))])
        for choice in required.choices:
            ways.append([group for branch in choice for group in self._narrowed(branch, view)])
        return min(ways, key=lambda groups: sum(map(len, groups)))


class ProofSearch:
    def __init__(self, proof: Proof) -> None:
        self._alternatives = [[_Waiting(step) for step in steps] for steps in proof.alternatives]
        self._predicates = proof.predicates
        self.trails: list[tuple[Place, ...]] = []
        """For each exchange that completed the proof, the exchanges of its steps."""
        self.doubtful = False
        """A proof may have been missed: a body was not kept whole, or there were too many open searches to try."""

    def feed(self, shown: ShownExchange, *, least_steps: float = 1) -> bool:
        """Whether this exchange completes an alternative of at least so many steps."""
        found = None
        for waiting in self._alternatives:
            # From the last step back, so that one exchange is never two steps of one search.
            for number in reversed(range(len(waiting))):
                if number + 1 < len(waiting):
                    for search in self._advance(waiting, number, shown):
                        waiting[number + 1].add(search)
                elif found is None and len(waiting) >= least_steps:
                    found = next(self._advance(waiting, number, shown), None)
        if found:
            self.trails.append(found.trail)
        elif shown.exchange.truncated:
            self.doubtful |= self.concerns(shown)
        return found is not None

    def concerns(self, shown: ShownExchange) -> bool:
        """Whether some response to this request could be a step of the proof."""
        return any(predicate.from_request(shown.view) is not False for predicate in self._predicates)

    @property
    def exchanges(self) -> tuple[int, ...]:
        return tuple(trail[-1].exchange for trail in self.trails)

    def _advance(self, waiting: list[_Waiting], number: int, shown: ShownExchange) -> Iterator[_Open]:
        stage = waiting[number]
        for search in stage.candidates(shown.view) if number else [_Open({}, ())]:
            if stage.tries >= TRIES * (shown.exchange.index + 1):
                self.doubtful = True
                return
            stage.tries += 1
            if shown.holds(stage.step.predicate, search.saved):
                saved = {name: get(shown.part) for name, get in stage.step.saves.items()}
                if not any(value is MISSING or value is None for value in saved.values()):
                    yield _Open({**search.saved, **saved}, (*search.trail, place_of(shown)))


def place_of(shown: ShownExchange) -> Place:
    return Place(shown.view.method, shown.view.normal_path, shown.exchange.index)


def _keys(value: Any) -> Iterable[str]:
    """Values that `equals` takes for the same get the same key. The predicate still decides."""
    keys: dict[str, None] = {}
    for each in value if isinstance(value, Many) else [value]:
        if each is not MISSING:
            number = as_number(each)
            keys["" if isinstance(each, list | dict) else as_text(each if number is MISSING else number)] = None
    return keys
