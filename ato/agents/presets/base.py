"""What the presets share."""

import contextlib
import json
from pathlib import Path
from typing import Any

from ato.agents.base import AgentResult
from ato.agents.program import ProgramAgent
from ato.agents.spec import AgentSpec
from ato.agents.workspace_agent import last_words
from ato.records.endings import Ending
from ato.records.transcript import Turn
from ato.sandbox.workspace import Finished

HAND_IN = "Your final message is your report."


class Preset(ProgramAgent):
    name: str
    """Of the program, on PATH."""
    install: str
    trial_model: str | None = None
    """The name under which `ato doctor` tries the program where no campaign file gives one."""

    def __init__(self, spec: AgentSpec, base: Path) -> None:
        super().__init__(spec, base)
        self.program = str(
            self.locate(spec.program or self.name, f'; run "{self.install}", or give its path as program')
        )
        if spec.program and len(self.programs) > 1:
            # A script of the user's own can be edited and still print the same version.
            self.unlisted[spec.program] = Path(self.program)

    def summary(self) -> dict[str, str]:
        with self.trial_workspace() as workspace:
            advice = f'; run "{self.install}" there, or give the path of this machine\'s copy as program'
            self.require_program(workspace, Path(self.program), advice)
            return {"version": self.probe(workspace, [self.program, "--version"]).partition("\n")[0]}


class EventPreset(Preset):
    """A program that prints one JSON event a line."""

    def __init__(self, spec: AgentSpec, base: Path) -> None:
        super().__init__(spec, base)
        self.on_line = self._read_line
        self.answer = ""
        """The final message, once the program has said that it succeeded."""
        self.error = ""
        self.output: list[str] = []
        """What it printed beside the conversation, which the gateway records."""

    def read(self, event: dict[str, Any]) -> None:
        raise NotImplementedError

    def conclude(self, finished: Finished, written: str | None) -> AgentResult:
        report = self.answer if written is None else written
        transcript = tuple(Turn("output", text) for text in (*self.output, finished.stderr) if text)
        if self.error or not self.done:
            return AgentResult(Ending.CRASHED, written or "", transcript, detail=self.error or last_words(finished))
        return self.result(finished, report, transcript)

    def _read_line(self, line: str) -> None:
        with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return self.read(json.loads(line))
        if line.strip():
            self.output.append(line)
        return None
