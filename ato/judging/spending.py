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
        self._held: list[float] = []
        self._changed = threading.Condition()

    @contextmanager
    def hold(self, least: float, most: float) -> Iterator[float | None]:
        """Sets `most` aside, waiting for others to settle if need be. Alone, it makes do with what is left."""
        if self.cap is None:
            yield None
            return
        with self._changed:
            self._changed.wait_for(lambda: not self._held or self._free() >= most)
            if (amount := min(most, self._free())) < least:
                raise CapReached
            self._held.append(amount)
        try:
            yield amount
        finally:
            with self._changed:
                self._held.remove(amount)
                self._changed.notify_all()

    def charge(self, cost: float | None) -> None:
        with self._changed:
            self.spent = None if cost is None or self.spent is None else self.spent + cost

    def _free(self) -> float:
        return 0.0 if self.cap is None or self.spent is None else self.cap - self.spent - sum(self._held)
