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

    def start(self, seed: int, *, then: int | None = None, world: Target | None = None) -> Lab:
        """The lab for `seed`. `then` is the seed that will be asked for next, if that is known.

        `world` is the target in one of a twin's worlds. The spare is of the same, as a pair's second episode needs.
        """
        target = world or self._target
        lab = self._take(target, seed) or target.start(seed)
        # A fork starts too quickly to gain from this, and a running target has only one instance.
        if then is not None and target.fresh and not target.spec.start.embedded:
            self._spare = _Boot(target, then)
        return lab

    def close(self) -> None:
        spare, self._spare = self._spare, None
        if spare:
            spare.cancel.set()
            if lab := spare.wait():
                lab.close()

    def _take(self, target: Target, seed: int) -> Lab | None:
        """A spare that failed, or died while it waited, has met no agent, so it is simply replaced."""
        lab = self._spare.wait() if self._spare and self._spare.of == (target, seed) else None
        if lab and lab.health(probe=True) is Health.ALIVE:
            self._spare = None
            return lab
        self.close()
        return None


class _Boot:
    def __init__(self, target: Target, seed: int) -> None:
        self.of = target, seed
        self.cancel = threading.Event()
        self._lab: Future[Lab] = Future()
        threading.Thread(target=self._run, args=self.of, name="ato-prefetch", daemon=True).start()

    def wait(self) -> Lab | None:
        try:
            return self._lab.result()
        except (TargetFault, OSError):
            return None

    def _run(self, target: Target, seed: int) -> None:
        try:
            self._lab.set_result(target.start(seed, cancel=self.cancel))
        except BaseException as error:
            self._lab.set_exception(error)
