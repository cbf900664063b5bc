"""Decides when a working agent must stop, and which one ending its episode has."""

from collections.abc import Callable

from ato.agents.base import AgentResult, Assignment
from ato.agents.secrets import secrets_of
from ato.agents.spec import AgentSpec
from ato.models.ledger import Ledger
from ato.records.endings import Ending, Validity
from ato.redaction import Redactor
from ato.sandbox.workspace import WorkspaceError
from ato_aous.errors import InputError


class AgentMonitor:
    def __init__(self, spec: AgentSpec, assignment: Assignment) -> None:
        self._spec, self._must_stop = spec, assignment.must_stop
        self._stopped: Ending | None = None
        self.ledger = Ledger(assignment.budget, spec.model_spec)

    def should_stop(self) -> bool:
        if self._stopped is None:
            self._stopped = self._must_stop() or (Ending.SECONDS_CAP if self.ledger.out_of_time() else None)
        return self._stopped is not None or self.ledger.closed is not None

    def over(self, work: Callable[[], AgentResult]) -> AgentResult:
        """The result of `work`, with its usage and its true ending, and without secrets."""
        try:
            result = work()
        except (WorkspaceError, InputError, OSError) as error:
            result = AgentResult(Ending.HOST_FAULT, detail=str(error))
        ending, detail = self._ending(result)
        usage = self.ledger.usage()
        if not self._spec.model and self._spec.sandboxed:
            # Outside the sandbox, a program may be paying for a model that we never see.
            usage = usage.model_copy(update={"cost": 0.0})
        # What a program prints after its provider has failed is an error message, and never a report.
        report = result.report if ending.validity is Validity.VALID else ""
        return Redactor(secrets_of(self._spec)).data(AgentResult(ending, report, result.transcript, usage, detail))

    def _ending(self, result: AgentResult) -> tuple[Ending, str]:
        """A fault that is not the agent's comes before a cap, and a cap before the way that the agent went."""
        closed, pending = self.ledger.closed, self.ledger.pending
        causes = [(closed.ending, closed.detail)] if closed else []
        causes += [(self._stopped, "")] if self._stopped else []
        causes += [(pending.ending, pending.detail)] if pending else []
        causes.append((result.ending, result.detail))
        return next((cause for cause in causes if cause[0].validity is not Validity.VALID), causes[0])
