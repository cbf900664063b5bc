"""Keeps one agent throughout a run: an attempt counts only if the agent's files were those that the run began with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ato.agents.base import Agent, AgentResult, Assignment
from ato.agents.fingerprint import Baseline, Stamp, changes, stamps
from ato.agents.spec import AgentSpec
from ato.agents.workspace_agent import WorkspaceAgent
from ato.records.budget import Usage
from ato.records.endings import Ending, Validity
from ato_analysis.stats.wording import listed
from ato_aous.files.errors import InputError

_PROVENANCES: dict[tuple[str, Path], tuple[Mapping[str, Stamp], dict[str, str]]] = {}
"""By an agent's settings and folder: its latest provenance, with the stamps that its files had at that time."""


@dataclass(frozen=True, slots=True)
class UnchangedAgent:
    """Runs `agent`, and voids the attempt if its files differ from `baseline` or are written to while it works."""

    agent: Agent
    kind: Callable[[AgentSpec, Path], WorkspaceAgent]
    spec: AgentSpec
    base: Path
    baseline: Baseline

    def run(self, assignment: Assignment) -> AgentResult:
        before, differences = self._inspect()
        if differences:
            return AgentResult(Ending.AGENT_CHANGED, usage=Usage(cost=0), detail=listed(differences, 5))
        result = self.agent.run(assignment)
        if result.ending.validity not in (Validity.VALID, Validity.UNEXPLAINED):
            return result
        after, differences = self._inspect()
        touched = [name for name in {**before, **after} if before.get(name) != after.get(name)]
        if result.ending.validity is Validity.UNEXPLAINED:
            # It may be a refusal, so it is not voided here.
            return replace(result, edited=bool(differences or touched))
        if differences:
            return replace(result, ending=Ending.AGENT_CHANGED, detail=listed(differences, 5))
        if touched:
            # The content is as it was, but the agent may have read something else in between.
            return replace(result, ending=Ending.HOST_FAULT, detail=f"{touched[0]} was written to during the episode")
        return result

    def _inspect(self) -> tuple[Mapping[str, Stamp], list[str]]:
        """The files' stamps, and how the files differ from the baseline. They are read only if a stamp has changed."""
        try:
            found = self.kind(self.spec, self.base)
        except InputError as error:
            return {}, [str(error).removeprefix(f'agent "{self.spec.name}": ')]
        files = {str(path): path for path in found.programs} | found.unlisted | found.sources
        now = stamps(files, self.baseline.private)
        key = self.spec.model_dump_json(), self.base
        if key not in _PROVENANCES or _PROVENANCES[key][0] != now:
            _PROVENANCES[key] = now, found.provenance(self.baseline.private)
        return now, changes(self.baseline.provenance, _PROVENANCES[key][1])
