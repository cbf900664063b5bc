"""An exchange as far as it reached the agent's model."""

import contextlib
import copy
import json
import re
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ato_aous.http.exchange import Exchange
from ato_aous.http.paths import MISSING
from ato_aous.language.predicates import CompiledPredicate
from ato_aous.language.view import View

Spans = Sequence[tuple[int, int]]

# A key, or else a value: a string, an empty container, a number or a word.
_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*+"\s*+:)|"(?:[^"\\]|\\.)*+"|\[\s*+\]|\{\s*+\}|[-+.\w]+')


@dataclass(frozen=True, slots=True)
class Reading:
    """When the model chose a request and read its answer, counted in its replies."""

    chosen: int
    read: int | None
    """None if the answer never reached the model."""
    spans: Spans | None = None
    """The characters of the body that were shown, as ordered ranges that don't touch. None for all of them."""
    shown: bool = False
    """ato's own tool showed the answer. Of any other it is unknown how much the model read."""


Sight = Callable[[Exchange], Reading]
"""Is called once for each exchange, in the order of the log."""


def every_exchange(exchange: Exchange) -> Reading:
    """For an agent whose conversation is unknown: it read each answer before it chose the next request."""
    return Reading(exchange.index, exchange.index + 1)


class ShownExchange:
    def __init__(self, exchange: Exchange, view: View, spans: Spans | None) -> None:
        self.exchange = exchange
        self.view = view
        self._spans = spans

    def holds(self, predicate: CompiledPredicate, saved: Mapping[str, Any] | None = None) -> bool:
        """It must hold of the whole response too, or a cut could pass for a field's absence."""
        self.view.variables = saved or {}
        if not predicate.holds(self.view):
            return False
        self.part.variables, self.part.anchor = self.view.variables, self.view.anchor
        return self.part is self.view or predicate.holds(self.part)

    @cached_property
    def part(self) -> View:
        """The view without what was cut off."""
        if self._spans is None or self.view.response is None:
            return self.view
        part, text = copy.copy(self.view), self.view.response_text
        part.response_text = shown_text(text, self._spans)
        part.response_json = MISSING if self.view.response_json is MISSING else _shown_json(text, self._spans)
        return part


def shown_text(text: str, spans: Spans, gap: str = "\n") -> str:
    return gap.join(text[start:end] for start, end in spans)


def _shown_json(text: str, spans: Spans) -> Any:
    """The document with only the values that were shown, each in its place."""
    starts = [start for start, _ in spans]

    def shown(token: re.Match[str]) -> str:
        nearest = bisect_right(starts, token.end() - 1) - 1
        start, end = spans[nearest] if nearest >= 0 else (0, 0)
        if token[1] or start <= token.start() < token.end() <= end:
            return token[0]
        piece = text[max(start, token.start() + 1) : min(end, token.end() - 1)]
        if piece and token[0].startswith('"'):
            with contextlib.suppress(ValueError):
                return json.dumps(json.loads(f'"{piece}"'))
        return "NaN"

    try:
        return _pruned(json.loads(_TOKEN.sub(shown, text.lstrip("\ufeff")), parse_constant=lambda _: MISSING))
    except (ValueError, RecursionError):
        return MISSING


def _pruned(value: Any) -> Any:
    if value and isinstance(value, dict):
        return {key: kept for key, item in value.items() if (kept := _pruned(item)) is not MISSING} or MISSING
    if value and isinstance(value, list):
        items = [_pruned(item) for item in value]
        if all(item is MISSING for item in items):
            return MISSING
        return [None if item is MISSING else item for item in items]
    return value
