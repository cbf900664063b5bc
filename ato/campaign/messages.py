"""What passes between the coordinator and a worker."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from ato.agents.fingerprint import Baseline
from ato.plan.frozen import Plan
from ato.plan.schedule import PlannedPair
from ato.records.attempt import Attempt, AttemptStart
from ato.records.blobs import BlobBatch


@dataclass(frozen=True, slots=True)
class WorkerSetup:
    """Sent once to each worker."""

    plan: Plan
    base: Path
    """The campaign file's folder, from which agents' paths are read."""
    prepare: bool = False
    """The worker is on another machine, where nobody has pulled the image or checked the target."""
    baselines: Mapping[str, Baseline] = field(default_factory=dict)
    """By agent, the files that each of its attempts must find."""


@dataclass(frozen=True, slots=True)
class AttemptRequest:
    pair: PlannedPair
    start: AttemptStart
    fingerprint: str | None
    """What the target must start from; None for one that is already running."""
    allowance: float | None = None
    """US dollars that the attempt must never pass."""


@dataclass(frozen=True, slots=True)
class AttemptUpload:
    """A long log comes in several; the last one carries the attempt."""

    batch: BlobBatch
    attempt: Attempt | None = None
    only_copy: bool = False
    """This is part of a finished episode that the next run could not find in the spool."""


class Runner(Protocol):
    """One worker, lent for one pair."""

    @property
    def name(self) -> str: ...

    @property
    def lost(self) -> bool:
        """It can take no further order."""

    def run(self, order: AttemptRequest, stopping: Callable[[], bool]) -> Iterator[AttemptUpload]:
        """Always ends with the attempt, whatever becomes of the worker."""

    def forget(self, start: AttemptStart) -> None:
        """The store has the attempt."""


class Pool(Protocol):
    @property
    def size(self) -> int: ...

    def lend(self, stopping: Callable[[], bool]) -> AbstractContextManager[Runner | None]:
        """Waits for a worker; None if the run stops first."""

    def close(self) -> None: ...
