"""Works out from a transcript which exchanges reached the model, and how much of each."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby

from ato.records.transcript import BY_MODEL, Turn
from ato_aous.evidence.sight import Reading, Sight, Spans, shown_text
from ato_aous.http import bodies
from ato_aous.http.exchange import Exchange

UNREAD = "unread"
"""The `error`, in `as_seen`, of an exchange whose answer never reached the model."""
NOT_SHOWN = "\n[not shown to the agent]\n"


def sight_of(transcript: Sequence[Turn]) -> Sight | None:
    """None unless a model acts through tools. Otherwise the program's own code may be what reads the answers."""
    acts = any(turn.reply and turn.kind in ("tools", "tool-call") for turn in transcript)
    return _Conversation(transcript).reading if acts else None


def as_seen(log: Iterable[Exchange], transcript: Sequence[Turn]) -> Iterator[Exchange]:
    """The log with each visible response cut to what reached the model, or gone and the error `UNREAD`."""
    sight = sight_of(transcript)
    for exchange in log:
        reading, visible = sight(exchange) if sight else None, exchange.visible
        if reading is None or visible is None or (reading.read is not None and reading.spans is None):
            yield exchange
        elif reading.read is None or reading.spans is None:
            yield replace(exchange, visible=None, error=UNREAD)
        else:
            text = bodies.text(visible)
            # Empty ranges at the ends put the mark there too.
            spans = _merged([(0, 0), *reading.spans, (len(text), len(text))])
            body = shown_text(text, spans, NOT_SHOWN).encode("utf-8", "replace")
            headers = tuple(pair for pair in visible.headers if pair[0].lower() != "content-encoding")
            yield replace(exchange, visible=replace(visible, headers=headers, body=body))


class _Conversation:
    def __init__(self, transcript: Sequence[Turn]) -> None:
        timed = sorted((turn for turn in transcript if turn.time is not None), key=_time)
        replies = [turn for turn in timed if turn.kind in BY_MODEL and turn.reply]
        self._reply_times = [_time(turn) for turn in replies]
        self._replies = [0, *accumulate((turn.reply or 0 for turn in replies), max)]
        inputs = (turn for turn in timed if turn.kind in ("tool-result", "user"))
        self._inputs = [next(together) for _, together in groupby(inputs, _time)]
        self._input_times = [_time(turn) for turn in self._inputs]
        self._pages: dict[int, Spans] = {}

    def reading(self, exchange: Exchange) -> Reading:
        chosen = self._replies[bisect_right(self._reply_times, exchange.started)]
        position = bisect_left(self._input_times, exchange.started)
        if position == len(self._inputs):
            return Reading(chosen, None)
        read, excerpt = self._inputs[position].reply, self._inputs[position].excerpt
        # What a shell or a program does with a body cannot be known, so all of it counts.
        if read is None or excerpt is None or exchange.visible is None:
            return Reading(chosen, read)
        if (excerpt.method, excerpt.target) != (exchange.request.method, exchange.request.target):
            return Reading(chosen, None)
        if excerpt.whole:
            return Reading(chosen, read, shown=True)
        # A model that pages through a long body has seen the earlier pages too.
        text = bodies.text(exchange.visible)
        spans = self._pages[hash(text)] = _merged([*self._pages.get(hash(text), ()), (excerpt.start, excerpt.end)])
        return Reading(chosen, read, _unless_whole(spans, text), shown=True)


def _time(turn: Turn) -> float:
    return turn.time or 0.0


def _merged(spans: Spans) -> Spans:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _unless_whole(spans: Spans, text: str) -> Spans | None:
    return None if not text or (spans and spans[0][0] == 0 and spans[0][1] >= len(text)) else spans
