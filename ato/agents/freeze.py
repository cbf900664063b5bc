"""Notices that this process stood still, as when it is stopped or its machine sleeps."""

import threading
import time
from typing import Self

SHORTEST_SECONDS = 1.0
"""A busy machine may hold a thread up for less than this."""

# Linux's monotonic clock leaves out the time that the machine slept.
_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


class FreezeDetector:
    """A thread reads the clock several times a second. A long gap between two readings is a freeze."""

    def __init__(self) -> None:
        self._lock, self._done = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._tick, name="freeze-detector", daemon=True)
        self._last = time.clock_gettime(_CLOCK)
        self.total = 0.0
        """Seconds spent frozen, as of the last reading."""

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._thread.join()

    def reset(self) -> None:
        with self._lock:
            self._last, self.total = time.clock_gettime(_CLOCK), 0.0

    def stop(self) -> None:
        self.seconds()
        self._done.set()

    def seconds(self) -> float:
        """Spent frozen so far. It is a reading too, so whichever thread wakes first gets the right answer."""
        with self._lock:
            now = time.clock_gettime(_CLOCK)
            if now - self._last > SHORTEST_SECONDS and not self._done.is_set():
                self.total += now - self._last
            self._last = now
            return self.total

    def _tick(self) -> None:
        while not self._done.wait(0.1):
            self.seconds()
