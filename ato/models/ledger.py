"""One episode's account of time, tokens, money and tool calls, held against its budget."""

import contextlib
import threading
import time
from collections.abc import Iterator

from ato.models.faults import Fault
from ato.models.prices import Tokens, cost, price_of
from ato.models.spec import ModelSpec
from ato.records.budget import Budget, Usage
from ato.records.endings import Ending

BYTES_PER_TOKEN = 3
"""On the low side, so that a call's input is seldom underestimated."""


class Ledger:
    """Shared by the agent's thread and the gateway's."""

    def __init__(self, budget: Budget, model: ModelSpec | None = None) -> None:
        self.budget, self._model = budget, model
        self._lock = threading.RLock()
        self._priced = model is not None and price_of(model) is not None
        self._input = self._output = self._calls_open = 0
        self._cost = 0.0
        self._metered = True
        self._waits: list[tuple[float, float]] = []
        self.tool_calls = 0
        self.replies = 0
        self.closed: Fault | None = None
        """Why the episode must end now."""
        self.pending: Fault | None = None
        """Why the last call failed. If the agent ends before another succeeds, this is what ended it."""
        self._started = time.monotonic()
        self._ended: float | None = None

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Confines the clock to the block, so that setting up and clearing away are not the agent's time."""
        self._started = time.monotonic()
        try:
            yield
        finally:
            self._ended = time.monotonic()

    def close(self, fault: Fault) -> None:
        with self._lock:
            self.closed = self.closed or fault

    def wait(self, start: float, end: float) -> None:
        """Takes a span off the clock. Spans may overlap, and may end in the future."""
        with self._lock:
            merged: list[tuple[float, float]] = []
            for span in sorted([*self._waits, (start, end)]):
                if merged and span[0] <= merged[-1][1]:
                    merged[-1] = (merged[-1][0], max(merged[-1][1], span[1]))
                else:
                    merged.append(span)
            self._waits = merged

    @contextlib.contextmanager
    def open_call(self) -> Iterator[None]:
        with self._lock:
            self._calls_open += 1
        try:
            yield
        finally:
            with self._lock:
                self._calls_open -= 1

    def out_of_time(self) -> bool:
        """Never while a call is open: only its end shows whether that was work, or a provider that hung."""
        with self._lock:
            return not self._calls_open and self._overdue()

    def admit(self, size: int) -> bool:
        """Whether the budget covers the input of a call of `size` bytes. If it does not, the episode ends."""
        budget, estimate = self.budget, size // BYTES_PER_TOKEN
        with self._lock:
            if self._overdue():
                self.close(Fault(Ending.SECONDS_CAP, ""))
            elif not self._metered and (budget.tokens or budget.money):
                self.close(Fault(Ending.PROVIDER_FAULT, "the provider reports no usage, so the budget cannot be kept"))
            elif budget.tokens and self._input + self._output + estimate > budget.tokens:
                self.close(Fault(Ending.TOKENS_CAP, f"the next call needed about {estimate} input tokens"))
            elif budget.money and self._cost + self._cost_of(Tokens(input=estimate)) > budget.money:
                self.close(Fault(Ending.MONEY_CAP, f"the next call needed about {estimate} input tokens"))
            return self.closed is None

    def charge(self, tokens: Tokens | None) -> None:
        """None for a reply that did not say what it used."""
        with self._lock:
            if tokens is None:
                self._metered = False
                return
            self._input += tokens.input
            self._output += tokens.output
            self._cost += self._cost_of(tokens)

    def allow_tool_calls(self, count: int) -> bool:
        """Whether `count` more fit. If they do not, the episode ends."""
        if self.budget.tool_calls and self.tool_calls + count > self.budget.tool_calls:
            self.close(Fault(Ending.TOOL_CALLS_CAP, ""))
            return False
        return True

    def usage(self) -> Usage:
        with self._lock:
            seconds, waited = self._times()
            if self._model is None:
                return Usage(seconds=seconds)
            return Usage(
                seconds=seconds,
                waited=waited,
                tool_calls=self.tool_calls,
                input_tokens=self._input if self._metered else None,
                output_tokens=self._output if self._metered else None,
                cost=self._cost if self._metered and self._priced else None,
            )

    def _times(self) -> tuple[float, float]:
        now = self._ended or time.monotonic()
        waited = sum(max(min(end, now) - max(start, self._started), 0) for start, end in self._waits)
        return now - self._started - waited, waited

    def _overdue(self) -> bool:
        return self.budget.seconds is not None and self._times()[0] >= self.budget.seconds

    def _cost_of(self, tokens: Tokens) -> float:
        price = price_of(self._model, tokens.input) if self._model else None
        return cost(price, tokens) if price else 0.0
