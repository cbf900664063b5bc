"""Estimates a call's input from what the provider counted for the earlier calls of its conversation."""

import math
import re
import time
from collections import deque
from dataclasses import dataclass

from ato.models.prices import BYTES_PER_TOKEN, Tokens
from ato.models.transcript import Step

_REMEMBERED = 3
_MARGIN = 1.05
# About one token each. Keys, hashes and other scripts have far more tokens than their bytes suggest.
_PIECE = re.compile(r" ?[A-Z]?[a-z]{1,8}| ?[A-Z]{1,2}|[^\w\s]{1,2}|\S")


@dataclass(frozen=True, slots=True)
class _Counted:
    size: int
    tokens: int
    started: float


class InputForecast:
    def __init__(self) -> None:
        self._latest: dict[int, _Counted] = {}
        self._errors = deque([1.0], _REMEMBERED)
        """By what factor the last estimates of new tokens were too low."""
        self._hits: dict[bool, deque[float]] = {extends: deque(maxlen=_REMEMBERED) for extends in (False, True)}
        """The share of the earlier input that came from the cache, apart for calls that left it unchanged."""
        self._writes = False

    def expect(self, step: Step, size: int, cache_seconds: int | None) -> Tokens:
        """For a body of `size` bytes. `cache_seconds` is the lifetime of the cache that it asks for, if any."""
        earlier = self._latest.get(step.thread)
        total = (earlier.tokens if earlier else 0) + math.ceil(self._new(step, size) * max(1.0, *self._errors))
        read = 0
        if earlier and time.time() - earlier.started < (cache_seconds or 300):
            read = int(earlier.tokens * min(self._hits[step.extends], default=0))
        write = total - read if cache_seconds or self._writes else 0
        return Tokens(total, 0, read, write, write if cache_seconds == 3600 else 0)

    def learn(self, step: Step, size: int, tokens: Tokens, started: float) -> None:
        earlier = self._latest.get(step.thread)
        if new := self._new(step, size):
            self._errors.append(_MARGIN * (tokens.input - (earlier.tokens if earlier else 0)) / new)
        if earlier and earlier.tokens:
            self._hits[step.extends].append(min(tokens.cache_read / earlier.tokens, 1))
        self._writes |= tokens.cache_write > 0
        self._latest[step.thread] = _Counted(size, tokens.input, started)

    def _new(self, step: Step, size: int) -> int:
        earlier = self._latest.get(step.thread)
        pieces = sum(len(_PIECE.findall(turn.text)) for turn in step.added)
        return max((size - (earlier.size if earlier else 0)) // BYTES_PER_TOKEN, pieces)
