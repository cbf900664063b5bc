"""One episode's account of time, tokens, money and tool calls, held against its budget."""

import contextlib
import math
import threading
import time
from collections.abc import Iterator

from ato.models.faults import Fault
from ato.models.prices import Bill, cost_of_bill
from ato.models.spec import ModelSpec
from ato.records.budget import Budget, Usage
from ato.records.endings import Ending, Validity

_SPARED = 0.05
"""The share of `budget.money` that failed calls may take before a cap that fires is their doing."""
_DUST = 1e-9


class Ledger:
    """Shared by the agent's thread and the gateway's. Amounts are US dollars.

    The budget's `money` and `tokens` are stopping rules: no call starts once they are spent. The `allowance` is a hard
    limit: no call starts that could pass it. A call is priced by its model's `price` alone.
    """

    def __init__(self, budget: Budget, model: ModelSpec | None = None, allowance: float | None = None) -> None:
        self.budget, self._model = budget, model
        self._allowance = math.inf if allowance is None else allowance
        self._lock = threading.RLock()
        self._input = self._output = self._wasted = self._calls_open = 0
        self.longest_context = 0
        """Input and output tokens of the largest call so far."""
        self._models: dict[str, None] = {}
        self.unlisted: dict[str, str] = {}
        """The models that the agent asked for but does not list, each with what it was told."""
        self._reserved: list[float] = []
        """The most that each open call can cost."""
        self._cost = self._failures_cost = 0.0
        self._unreported = 0.0
        """The most that cut calls can have cost beyond what they reported."""
        self._unpriced = "" if model and model.price else "the model has no price"
        """Why some call's cost is unknown."""
        self._metered = True
        self._waits: list[tuple[float, float]] = []
        self.tool_calls = 0
        self.replies = 0
        """Good ones."""
        self.closed: Fault | None = None
        """Why the episode must end now."""
        self._pending: dict[str | None, Fault] = {}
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

    @property
    def pending(self) -> Fault | None:
        """Why a call failed that no later call has made good. If the agent ends now, this is what ended it."""
        with self._lock:
            return min(self._pending.values(), key=lambda fault: fault.ending.validity is Validity.VALID, default=None)

    def failed(self, model: ModelSpec, fault: Fault) -> None:
        """A provider's fault stays pending until that model answers, and any other until any model does."""
        with self._lock:
            self._pending[model.model if fault.ending.validity is Validity.VOID else None] = fault

    def answered(self, model: ModelSpec) -> None:
        with self._lock:
            self._pending.pop(model.model, None)
            self._pending.pop(None, None)

    def refuse_unlisted(self, name: str, fault: Fault) -> None:
        """Enters a call for a model that the agent does not list."""
        with self._lock:
            self._pending[None] = fault
            if len(self.unlisted) < 10:
                self.unlisted[name] = fault.detail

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

    def must_queue(self, highest_cost: float) -> bool:
        """Whether only the end of the open calls can show if another, which may cost this much, may start."""
        with self._lock:
            spent = self._cost + sum(self._reserved)
            tight = spent >= (self.budget.money or math.inf) or not self._fits(sum(self._reserved) + highest_cost)
            return bool(self._reserved) and tight

    def admit(self, highest_cost: float) -> bool:
        """Whether a call that may cost this much may start. If not, the episode ends."""
        budget = self.budget
        with self._lock:
            tokens = self._input + self._output - self._wasted
            if self._overdue():
                self.close(Fault(Ending.SECONDS_CAP, ""))
            elif budget.tokens and not self._metered:
                self.close(Fault(Ending.PROVIDER_FAULT, "the provider reports no usage, so the budget cannot be kept"))
            elif self._unpriced and (budget.money or self._allowance < math.inf):
                self.close(Fault(Ending.PROVIDER_FAULT, f"the cap on money cannot be kept, since {self._unpriced}"))
            elif budget.tokens and tokens >= budget.tokens:
                self.close(Fault(Ending.TOKENS_CAP, f"{tokens} tokens were spent"))
            elif budget.money and self._cost + _DUST >= budget.money:
                self.close(self._out_of_money(budget.money))
            elif not self._fits(highest_cost):
                detail = f"the next call could cost ${highest_cost:.2f}, which is more than the limit has left for it"
                self.close(Fault(Ending.LIMIT_REACHED, detail))
            return self.closed is None

    def _fits(self, amount: float) -> bool:
        return self._cost + self._unreported + amount <= self._allowance + _DUST

    def _out_of_money(self, cap: float) -> Fault:
        if self._failures_cost > _SPARED * cap and self._cost - self._failures_cost < cap:
            lost = f"the money ran out after failed calls had taken ${self._failures_cost:.2f} of it"
            return Fault(Ending.PROVIDER_FAULT, lost)
        return Fault(Ending.MONEY_CAP, f"${self._cost:.4f} was spent")

    @contextlib.contextmanager
    def reserve(self, highest_cost: float) -> Iterator[None]:
        self._reserved.append(highest_cost)
        try:
            yield
        finally:
            self._reserved.remove(highest_cost)

    def charge(self, model: ModelSpec, bill: Bill | None, name: str) -> None:
        """Enters a reply, which gave the model this `name`. `bill` is None if it did not say what it used."""
        with self._lock:
            if name:
                own = self._model is None or model.model == self._model.model
                self._models[name[:200] if own else f"{model.wire_name}={name[:200]}"] = None
            # No call is free of input, so a priced zero means that the server does not count it.
            if bill is None or (not bill.tokens.input and model.price and model.price.input):
                self._metered = False
                if not (model.price and model.price.is_free):
                    self._unpriced = self._unpriced or "the provider reports no usage"
            else:
                self._add(model, bill)

    def charge_failure(self, model: ModelSpec, bill: Bill | None, highest_cost: float = 0.0) -> None:
        """A failed call is paid for, but is not held against the agent's cap on tokens.

        `highest_cost` is given for a call that has not reported all that it used, as when it was cut.
        """
        with self._lock:
            reported = self._add(model, bill) if bill else 0.0
            self._wasted += bill.tokens.input + bill.tokens.output if bill else 0
            self._failures_cost += reported
            self._unreported += max(highest_cost - reported, 0)

    def _add(self, model: ModelSpec, bill: Bill) -> float:
        self._input += bill.tokens.input
        self._output += bill.tokens.output
        self.longest_context = max(self.longest_context, bill.parts[0].input + bill.parts[0].output)
        if model.price is None:
            self._unpriced = self._unpriced or f"{model.model} has no price"
        elif (amount := cost_of_bill(model.price, bill)) is None:
            extra = min(bill.extras - model.price.factors.keys())
            advice = f'give the price of {model.model} "factors: {{{extra}: NUMBER}}"'
            self._unpriced = self._unpriced or f'a call was billed with "{extra}"; {advice}'
        else:
            self._cost += amount
            return amount
        return 0.0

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
                cost=None if self._unpriced or self._unreported else self._cost,
                cost_at_most=self._cost + self._unreported if self._unreported and not self._unpriced else None,
                models=tuple(self._models),
                unlisted_models=tuple(self.unlisted),
            )

    def _times(self) -> tuple[float, float]:
        now = self._ended or time.monotonic()
        waited = sum(max(min(end, now) - max(start, self._started), 0) for start, end in self._waits)
        return now - self._started - waited, waited

    def _overdue(self) -> bool:
        return self.budget.seconds is not None and self._times()[0] >= self.budget.seconds
