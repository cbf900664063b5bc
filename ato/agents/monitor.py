"""Decides when a working agent must stop, and which one ending its episode has."""

import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Self

from ato.agents.base import AgentResult, Assignment
from ato.agents.secrets import secrets_of
from ato.agents.spec import AgentSpec
from ato.models.faults import Fault
from ato.models.ledger import Ledger
from ato.records.budget import Usage
from ato.records.endings import Ending, Validity
from ato.records.thinking import without_thinking
from ato.records.transcript import Turn
from ato.redaction import Redactor
from ato.sandbox import limits
from ato.sandbox.base import WorkspaceError
from ato.sandbox.workspace import Workspace
from ato_addons.descriptors import raise_limit
from ato_aous.files.errors import InputError

FROZEN_SECONDS = 10.0
"""After standing still for this long, an agent's own time-outs may have fired, so its attempt is void."""

_CUT_SHORT = (Ending.CRASHED, Ending.NO_REPORT, Ending.SECONDS_CAP)
"""The endings that a signal or a short freeze can bring about."""
SHORTEST_SECONDS = 1.0
"""A busy machine may hold a thread up for less than this."""

# Linux's monotonic clock leaves out the time that the machine slept.
_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


class AgentMonitor:
    def __init__(self, spec: AgentSpec, assignment: Assignment, allowance: float | None = None) -> None:
        self._spec, self._must_stop = spec, assignment.must_stop
        self._stopped: Ending | None = None
        self._freezes = FreezeDetector()
        self.ledger = Ledger(assignment.budget, spec.model_spec, allowance)

    def stop_at_caps(self, workspace: Workspace) -> None:
        """From here on, the agent must also stop once its programs have reached a cap of that workspace."""
        must_stop = self._must_stop
        self._must_stop = lambda: must_stop() or (Ending(f"{workspace.reached}-cap") if workspace.reached else None)

    def should_stop(self) -> bool:
        if self._stopped is None:
            self._stopped = self._must_stop() or (Ending.SECONDS_CAP if self.ledger.out_of_time() else None)
            if self._stopped:
                # So that the gateway does not take the agent's leaving for a provider's stall.
                self.ledger.close(Fault(self._stopped, ""))
        return self._stopped is not None or self.ledger.closed is not None or self._freezes.seconds() > FROZEN_SECONDS

    @contextmanager
    def running(self) -> Iterator[None]:
        """Confines the clock to the block, so that setting up and clearing away are not the agent's time."""
        self._freezes.reset()
        with self.ledger.running():
            yield
        self._freezes.stop()

    def over(self, work: Callable[[], AgentResult]) -> AgentResult:
        """The result of `work`, with its usage and its true ending, and without thinking in its report or secrets."""
        raise_limit()
        with self._freezes:
            try:
                result = _without_thinking(work())
            except Exception as error:
                expected = isinstance(error, WorkspaceError | InputError | OSError)
                detail = limits.explained(str(error) if expected else f"{type(error).__name__}: {error}")
                result = AgentResult(Ending.HOST_FAULT, detail=detail, traceback=traceback.format_exc())
        ending, detail = self._ending(result)
        unknown = closed.error if (closed := self.ledger.closed) and ending is closed.ending else None
        result = replace(
            result,
            ending=ending,
            detail=detail,
            usage=self._usage(result),
            # What a program prints after its provider has failed is an error message, and never a report.
            report=result.report if ending.validity is Validity.VALID or unknown else "",
            error=unknown,
            signalled=result.signalled and ending in _CUT_SHORT,
        )
        return Redactor(secrets_of(self._spec)).data(result)

    def _ending(self, result: AgentResult) -> tuple[Ending, str]:
        """A fault that is not the agent's comes before a cap, and a cap before the way that the agent went."""
        closed, pending = self.ledger.closed, self.ledger.pending
        causes = [(closed.ending, closed.detail)] if closed else []
        causes += [(self._stopped, "")] if self._stopped else []
        causes += [(pending.ending, pending.detail)] if pending else []
        causes.append((result.ending, result.detail))
        ending, detail = next((cause for cause in causes if cause[0].validity is not Validity.VALID), causes[0])
        if ending in (Ending.CRASHED, Ending.NO_REPORT) and self.ledger.unlisted:
            return Ending.WRONG_MODEL, next(iter(self.ledger.unlisted.values()))
        frozen = self._freezes.total
        if ending.validity is Validity.VALID and (frozen > FROZEN_SECONDS or (frozen and ending in _CUT_SHORT)):
            return Ending.HOST_FAULT, f"the run was frozen for {frozen:.0f} s: it was stopped, or its machine slept"
        return ending, detail

    def _usage(self, result: AgentResult) -> Usage:
        usage = self.ledger.usage()
        if not self._spec.model:
            # Outside the sandbox, a program may be paying for a model that we never see.
            cost = 0.0 if self._spec.sandboxed else result.usage.cost
            return result.usage.model_copy(update={"seconds": usage.seconds, "cost": cost})
        if self.ledger.replies and not usage.tool_calls and all(turn.kind != "tools" for turn in result.transcript):
            # A program that offers its model no tools reads its commands out of the text, where we cannot count them.
            return usage.model_copy(update={"tool_calls": None})
        return usage


def _without_thinking(result: AgentResult) -> AgentResult:
    report, transcript = without_thinking(result.report), result.transcript
    if report != result.report and not any(result.report.strip() in turn.text for turn in transcript):
        transcript = (*transcript, Turn("output", result.report))
    # Thinking alone stays, so that closure is unavailable, as it is for `ato score`. An empty report would be false.
    report = report or result.report
    ending = Ending.NO_REPORT if result.ending is Ending.FINISHED and not report.strip() else result.ending
    return replace(result, ending=ending, report=report, transcript=transcript)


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
