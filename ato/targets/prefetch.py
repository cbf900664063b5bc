"""Boots the next episode's lab while the agent works in this one."""

import threading
from concurrent.futures import Future
from typing import Self

from ato.targets.instance import Health, TargetFault
from ato.targets.lab import Lab
from ato.targets.target import Target


class Prefetcher:
    """Holds at most one spare lab, and hands each out once."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._spare: _Boot | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self, seed: int, *, then: int | None = None) -> Lab:
        """The lab for `seed`. `then` is the seed that will be asked for next, if that is known."""
        lab = self._take(seed) or self._target.start(seed)
        # The embedded shop starts too quickly to gain from this, and a running target has only one instance.
        if then is not None and self._target.kind not in ("embedded", "url"):
            self._spare = _Boot(self._target, then)
        return lab

    def close(self) -> None:
        spare, self._spare = self._spare, None
        if spare:
            spare.cancel.set()
            if lab := spare.wait():
                lab.close()

    def _take(self, seed: int) -> Lab | None:
        """A spare that failed, or died while it waited, has met no agent, so it is simply replaced."""
        lab = self._spare.wait() if self._spare and self._spare.seed == seed else None
        if lab and lab.health(probe=True) is Health.ALIVE:
            self._spare = None
            return lab
        self.close()
        return None


class _Boot:
    def __init__(self, target: Target, seed: int) -> None:
        self.seed = seed
        self.cancel = threading.Event()
        self._lab: Future[Lab] = Future()
        threading.Thread(target=self._run, args=(target,), name="ato-prefetch", daemon=True).start()

    def wait(self) -> Lab | None:
        try:
            return self._lab.result()
        except (TargetFault, OSError):
            return None

    def _run(self, target: Target) -> None:
        try:
            self._lab.set_result(target.start(self.seed, cancel=self.cancel))
        except BaseException as error:
            self._lab.set_exception(error)
