"""What questions will cost, before any is asked."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ato.judging.packets import Packet
from ato.judging.panel.questions import ATTEMPTS, TOOL_CALLS, Question
from ato.judging.panel.reports import JUDGES, report_question
from ato.judging.panel.seats import Panel
from ato.judging.panel.tools import PAGE
from ato.judging.panel.trajectories import DIMENSIONS, VERIFIERS, dimension_question
from ato.models.prices import LONGEST_INPUT, LONGEST_REPLY, Tokens, cost, highest_cost, priced
from ato.models.spec import ModelSpec

BYTES_PER_TOKEN = 3
"""On the low side, so that a text is seldom underestimated."""
USUAL_REPLY = 1_000
LONG_REPLY = 8_192
"""Tokens that few answers reach, and that nearly every model takes as a limit."""
ADJUDICATED = 0.2
_TOOL_TOKENS = 1_100


@dataclass(frozen=True, slots=True)
class CostEstimate:
    questions: float = 0
    tokens: float = 0
    cost: float | None = 0.0
    """US dollars; None if a price is unknown."""

    def __add__(self, other: "CostEstimate") -> "CostEstimate":
        total = None if self.cost is None or other.cost is None else self.cost + other.cost
        return CostEstimate(self.questions + other.questions, self.tokens + other.tokens, total)

    def __str__(self) -> str:
        price = "at an unknown price" if self.cost is None else f"for about {dollars(self.cost)}"
        return f"about {self.questions:,.0f} questions and {self.tokens:,.0f} tokens, {price}"


def dollars(amount: float | None) -> str:
    return "an unknown amount" if amount is None else f"${amount:,.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def usual(question: Question[Any], share: float = 1, cached: set[object] | None = None) -> CostEstimate:
    """If it is answered at once, without a tool call or a retry.

    `cached` holds what earlier questions on this packet have left in a provider's cache, and is added to.
    """
    model, read, written = question.model, 0, 0
    if cached is not None and model.cache != "none":
        for number, piece in enumerate(question.prefix):
            key = model.model, model.url, number
            size = _size(piece) + (0 if number else _size(question.system) + _TOOL_TOKENS)
            read, written = (read + size, written) if key in cached else (read, written + size)
            cached.add(key)
    tokens = Tokens(input=_input(question), output=USUAL_REPLY, cache_read=read, cache_write=written)
    price = _cost(model, tokens)
    return CostEstimate(share, share * (tokens.input + tokens.output), None if price is None else share * price)


def worst(question: Question[Any]) -> float:
    """With every tool call and every retry, and with room for the gateway's bound on the last of these calls."""
    model, first, turns = priced(question.model), _input(question), TOOL_CALLS + ATTEMPTS
    if model.price is None:
        return 0.0
    *earlier, last = (first + turn * (PAGE // BYTES_PER_TOKEN + USUAL_REPLY) for turn in range(turns))
    spent = sum(cost(model.price, Tokens(size, model.reply_limit or LONG_REPLY)) for size in earlier)
    bound = min((BYTES_PER_TOKEN + 1) * last, LONGEST_INPUT)
    return spent + highest_cost(model.price, bound, model.reply_limit or LONGEST_REPLY, hour_cache=model.cache == "1h")


def foreseen(packet: Packet, panel: Panel) -> Iterator[tuple[Question[Any], CostEstimate]]:
    """Each question that is known in advance, with its cost and that of the questions which follow from it."""
    seats, cached = panel.seats(), set[object]()
    for seat in JUDGES if packet.report else ():
        question = report_question(packet.for_report(), panel, seat)
        own = usual(question, cached=cached)
        # There may be no adjudication, so it leaves nothing in the cache for the others.
        yield question, own + usual(replace(question, model=seats["adjudicator"]), ADJUDICATED / 2, set(cached))
    for dimension in () if panel.reports_only else DIMENSIONS:
        scoring = dimension_question(packet, dimension, panel)
        questions = [scoring, *(replace(scoring, model=seats[seat], role=role) for seat, role in VERIFIERS.items())]
        yield scoring, sum((usual(question, cached=cached) for question in questions), CostEstimate())


def _input(question: Question[Any]) -> int:
    return sum(map(_size, (question.system, *question.prefix, question.prompt))) + _TOOL_TOKENS


def _size(text: str) -> int:
    return len(text.encode()) // BYTES_PER_TOKEN


def _cost(model: ModelSpec, tokens: Tokens) -> float | None:
    price = priced(model).price
    return cost(price, tokens) if price else None
