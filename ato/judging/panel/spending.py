"""A spending cap that holds while many questions are open at once."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


class CapReached(Exception):
    """What is left does not cover the next question."""


@dataclass(frozen=True, slots=True)
class Charge:
    """US dollars for one question."""

    cost: float | None
    at_most: float | None = None
    """What counts against the cap if the cost is unknown."""


class SpendingCap:
    def __init__(self, cap: float | None, earlier: Iterable[Charge] = ()) -> None:
        self.cap = cap
        self.spent: float | None = 0.0
        """US dollars; None once any cost is unknown."""
        self.charged: float | None = 0.0
        """What counts against the cap; None once a cost has no known bound."""
        self._reserved: list[float] = []
        self._changed = threading.Condition()
        for charge in earlier:
            self.charge(charge)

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

    def charge(self, charge: Charge) -> None:
        bound = charge.at_most if charge.cost is None else charge.cost
        with self._changed:
            self.spent = None if charge.cost is None or self.spent is None else self.spent + charge.cost
            self.charged = None if bound is None or self.charged is None else self.charged + bound

    def _free(self) -> float:
        return 0.0 if self.cap is None or self.charged is None else self.cap - self.charged - sum(self._reserved)
