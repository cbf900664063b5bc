"""Estimates a call's input from what the provider counted for the earlier calls of its conversation."""

import math
import re
import time
from collections import defaultdict, deque
from dataclasses import dataclass
from itertools import takewhile

from ato.models.prices import BYTES_PER_TOKEN, Tokens
from ato.models.transcript import Step

_REMEMBERED = 3
_MARGIN = 1.05
_UNRELIABLE_MISSES = 2
"""After this many misses that nothing foretold, the cache is no longer counted on."""
# About one token each. Keys, hashes and other scripts have far more tokens than their bytes suggest.
_PIECE = re.compile(r" ?[A-Z]?[a-z]{1,8}| ?[A-Z]{1,2}|[^\w\s]{1,2}|\S")


@dataclass(frozen=True, slots=True)
class InputEstimate:
    likely: Tokens
    worst: Tokens
    """With nothing from the cache, and a token for each new byte."""


@dataclass(frozen=True, slots=True)
class _Counted:
    size: int
    tokens: Tokens
    cached_until: float


class InputForecast:
    """`size` is a request's length in bytes, and `cache_seconds` the lifetime of the cache that it asks for, if any."""

    def __init__(self) -> None:
        self._latest: defaultdict[int, _Counted] = defaultdict(lambda: _Counted(0, Tokens(), 0))
        self._errors = deque([1.0], _REMEMBERED)
        """By what factor the last estimates of new tokens were too low."""
        self._hits: defaultdict[object, deque[float]] = defaultdict(lambda: deque(maxlen=_REMEMBERED))
        """The shares of the earlier input that came from the cache, by what a call changed in that input."""
        self._misses = 0
        self._writes = False

    def expect(self, step: Step, size: int, cache_seconds: int | None) -> InputEstimate:
        earlier = self._latest[step.thread]

        def tokens(total: int, read: int) -> Tokens:
            write = total - read if cache_seconds or self._writes else 0
            return Tokens(total, 0, read, write, write if cache_seconds == 3600 else 0)

        likely = earlier.tokens.input + math.ceil(self._new(step, size) * max(1.0, *self._errors))
        added = max(size - earlier.size, sum(len(turn.text.encode("utf-8", "replace")) for turn in step.added))
        worst = max(likely, earlier.tokens.input + earlier.tokens.output + added)
        share = self._cached_share(step) if time.time() < earlier.cached_until else 0
        return InputEstimate(tokens(likely, int(earlier.tokens.input * share)), tokens(worst, 0))

    def learn(self, step: Step, size: int, cache_seconds: int | None, tokens: Tokens, started: float) -> None:
        earlier = self._latest[step.thread]
        if new := self._new(step, size):
            self._errors.append(_MARGIN * (tokens.input - earlier.tokens.input) / new)
        if earlier.tokens.input and started < earlier.cached_until:
            share = min(tokens.cache_read / earlier.tokens.input, 1)
            self._misses += step.extends and share < self._cached_share(step) / 2
            self._hits[_changes(step)].append(share)
        self._writes |= tokens.cache_write > 0
        self._latest[step.thread] = _Counted(size, tokens, started + (cache_seconds or 300))

    def _cached_share(self, step: Step) -> float:
        return min(self._hits[_changes(step)], default=0) if self._misses < _UNRELIABLE_MISSES else 0

    def _new(self, step: Step, size: int) -> int:
        pieces = sum(len(_PIECE.findall(turn.text)) for turn in step.added)
        return max((size - self._latest[step.thread].size) // BYTES_PER_TOKEN, pieces)


def _changes(step: Step) -> tuple[bool, bool]:
    """Whether a request edits its history, and whether its tools or system prompt. Either can lose the cache."""
    set_up = takewhile(lambda turn: turn.kind in ("tools", "system"), step.turns)
    return not step.extends, any(turn in step.added for turn in set_up)
