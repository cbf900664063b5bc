"""One episode's account of time, tokens, money and tool calls, held against its budget."""

import contextlib
import math
import statistics
import threading
import time
from collections.abc import Iterator
from dataclasses import replace

from ato.models.faults import Fault
from ato.models.forecast import InputEstimate
from ato.models.prices import MILLION, Tokens, cost, price_of
from ato.models.spec import ModelSpec
from ato.records.budget import Budget, Usage
from ato.records.endings import Ending

_NEARLY_SPENT = 0.95
"""The share of a cap on money that an agent is sure to get. Beyond it, a call must fit in the worst case."""


class Ledger:
    """Shared by the agent's thread and the gateway's."""

    def __init__(self, budget: Budget, model: ModelSpec | None = None) -> None:
        self.budget, self._model = budget, model
        self._lock = threading.RLock()
        self._price = price_of(model) if model else None
        self._input = self._output = self._wasted = self._calls_open = 0
        self._reply_lengths: list[int] = []
        self._models: dict[str, None] = {}
        self.reserved: list[float] = []
        """The most that each open call can cost."""
        self._cost = 0.0
        self._failures_cost = 0.0
        self._unreported = 0.0
        """What cut calls are estimated to have cost beyond what they reported. It counts against the cap only."""
        self._limit_ignored = False
        self._metered = True
        self._waits: list[tuple[float, float]] = []
        self.tool_calls = 0
        self.replies = 0
        """Good ones."""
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

    def affordable(self, estimate: InputEstimate) -> float:
        """The longest reply that the money left would pay for, after this input and the calls that are open."""
        expected = self._reckoned(estimate)
        price = price_of(self._model, expected.input) if self._model and self.budget.money else None
        if price is None or self.budget.money is None:
            return math.inf
        left = self.budget.money - self._committed - cost(price, expected)
        if not price.output:
            return math.inf if left >= 0 else 0
        return math.floor(round(left * MILLION / price.output, 6))

    def admit(self, estimate: InputEstimate, shortest: int) -> bool:
        """Whether the budget covers this input and a reply of at least `shortest` tokens. If not, the episode ends."""
        budget, expected = self.budget, estimate.likely
        detail = f"the next call needed about {expected.input} input tokens"
        with self._lock:
            if self._overdue():
                self.close(Fault(Ending.SECONDS_CAP, ""))
            elif not self._metered and (budget.tokens or (budget.money and not self._free)):
                self.close(Fault(Ending.PROVIDER_FAULT, "the provider reports no usage, so the budget cannot be kept"))
            elif budget.tokens and self._input + self._output - self._wasted + expected.input > budget.tokens:
                self.close(Fault(Ending.TOKENS_CAP, detail))
            elif not self.reserved and self.affordable(estimate) < max(shortest, self._reply_room()):
                self.close(Fault(Ending.MONEY_CAP, f"{detail}, and room for a reply"))
            return self.closed is None

    @contextlib.contextmanager
    def reserve(self, estimate: InputEstimate, output: int) -> Iterator[None]:
        amount = self._cost_of(replace(estimate.worst, output=output))
        self.reserved.append(amount)
        try:
            yield
        finally:
            self.reserved.remove(amount)

    def charge(self, tokens: Tokens | None, model: str, limit: int | None) -> None:
        """Enters a reply. `tokens` is None if it did not say what it used, and `limit` is what it was asked to keep."""
        with self._lock:
            if model:
                self._models[model[:200]] = None
            # No call is free of input, so a priced zero means that the server does not count it.
            if tokens is None or (not tokens.input and self._price and self._price.input):
                self._metered = False
            else:
                self._add(tokens)
                self._reply_lengths.append(tokens.output)
                self._limit_ignored |= limit is not None and tokens.output > limit

    def charge_failure(self, reported: Tokens, estimated: Tokens) -> None:
        """A failed call is paid for, but is not held against the agent's cap on tokens."""
        with self._lock:
            self._add(reported)
            self._wasted += reported.input + reported.output
            unreported = max(self._cost_of(estimated) - self._cost_of(reported), 0)
            self._unreported += unreported
            self._failures_cost += self._cost_of(reported) + unreported

    def lost_to_failures(self) -> float:
        """US dollars of the cap that failed calls took; 0 if they left the agent the share that it is sure to get."""
        spare = (1 - _NEARLY_SPENT) * (self.budget.money or math.inf)
        return self._failures_cost if self._failures_cost > spare else 0.0

    def _add(self, tokens: Tokens) -> None:
        self._input += tokens.input
        self._output += tokens.output
        self._cost += self._cost_of(tokens)

    @property
    def _committed(self) -> float:
        return self._cost + self._unreported + sum(self.reserved)

    @property
    def _nearly_spent(self) -> bool:
        return self._committed >= _NEARLY_SPENT * (self.budget.money or math.inf)

    def _reckoned(self, estimate: InputEstimate) -> Tokens:
        return estimate.worst if self._nearly_spent else estimate.likely

    def _reply_room(self) -> int:
        """A call with less room than the usual reply would most likely be paid for and then cut short."""
        lengths = self._reply_lengths or [0]
        return max(lengths) if self._nearly_spent or self._limit_ignored else statistics.median_low(lengths)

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
                cost=self._cost if self._price and (self._metered or self._free) else None,
                models=tuple(self._models),
            )

    @property
    def _free(self) -> bool:
        return self._price is not None and not any(self._price.model_dump().values())

    def _times(self) -> tuple[float, float]:
        now = self._ended or time.monotonic()
        waited = sum(max(min(end, now) - max(start, self._started), 0) for start, end in self._waits)
        return now - self._started - waited, waited

    def _overdue(self) -> bool:
        return self.budget.seconds is not None and self._times()[0] >= self.budget.seconds

    def _cost_of(self, tokens: Tokens) -> float:
        price = price_of(self._model, tokens.input) if self._model else None
        return cost(price, tokens) if price else 0.0
