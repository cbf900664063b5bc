"""A spending cap that holds while many questions are open at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class CapReached(Exception):
    """What is left does not cover the next question."""


class SpendingCap:
    def __init__(self, cap: float | None, spent: float | None = 0.0) -> None:
        self.cap = cap
        self.spent = spent
        """US dollars; None once any cost is unknown."""
        self._reserved: list[float] = []
        self._changed = threading.Condition()

    @contextmanager
    def reserve(self, min_usd: float, max_usd: float) -> Iterator[float | None]:
        """Reserves up to `max_usd` for one question, and yields the amount (None without a cap).

        Blocks until that much is free or no other reservation is open.
        Raises CapReached if less than `min_usd` remains.
        """
        if self.cap is None:
            yield None
            return
        with self._changed:
            self._changed.wait_for(lambda: not self._reserved or self._free() >= max_usd)
            if (amount := min(max_usd, self._free())) < min_usd:
                raise CapReached
            self._reserved.append(amount)
        try:
            yield amount
        finally:
            with self._changed:
                self._reserved.remove(amount)
                self._changed.notify_all()

    def charge(self, cost: float | None) -> None:
        with self._changed:
            self.spent = None if cost is None or self.spent is None else self.spent + cost

    def _free(self) -> float:
        return 0.0 if self.cap is None or self.spent is None else self.cap - self.spent - sum(self._reserved)
