"""What every way of running a target provides."""

import signal
from enum import StrEnum
from typing import Protocol

_SENT_BY_OTHERS = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)


class TargetFault(Exception):
    """The target could not be started, seeded or checked. The attempt is void; it is never an outcome."""


class Health(StrEnum):
    ALIVE = "alive"
    EXITED = "exited"
    """It ended or crashed by itself."""
    OUT_OF_MEMORY = "out-of-memory"
    """It reached its own memory limit."""
    OUT_OF_SPACE = "out-of-space"
    """It reached its own limit on what it writes, to files or as output."""
    KILLED = "killed"
    """Something outside the episode ended it, or nothing can say why it ended."""

    @property
    def by_itself(self) -> bool:
        """An agent's probe may have caused this end, so the episode stays valid."""
        return self in (Health.EXITED, Health.OUT_OF_MEMORY, Health.OUT_OF_SPACE)

    @classmethod
    def after_exit(cls, code: int) -> "Health":
        """Reads an exit status. A signal is negative, or 128 and above when a shell or an init reports it."""
        return cls.KILLED if -code in _SENT_BY_OTHERS or code - 128 in _SENT_BY_OTHERS else cls.EXITED


class Instance(Protocol):
    """One started copy of a target, which may not answer yet."""

    pid: int | None

    def urls(self) -> list[str]:
        """Where it may be listening by now."""

    def listens(self, url: str) -> bool:
        """Whether its own sockets show that it still takes connections there. False if they cannot be seen."""

    def health(self, wait: float = 0) -> Health:
        """Waits up to `wait` seconds for it to end."""

    def signing_key(self) -> str | None: ...

    def output(self) -> str:
        """The end of what it printed."""

    def diagnosis(self) -> str:
        """What may explain why it is not ready, if anything."""

    def stop(self) -> None:
        """Ends it and removes all that it made. May be called again."""
