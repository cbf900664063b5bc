"""A Python function as an agent. It gets a process of its own, because only a process can be stopped on time."""

import json
import os
import sys
from dataclasses import asdict, replace
from pathlib import Path

from ato.agents import function_runner
from ato.agents.base import AgentResult
from ato.agents.fingerprint import file_digest, joint_digest, module_source, named_neighbours
from ato.agents.launch import Launch, LaunchContext
from ato.agents.program import ProgramAgent, printed
from ato.agents.spec import AgentSpec
from ato.records.endings import Ending
from ato.sandbox.workspace import Finished, Workspace
from ato_aous.files.errors import InputError


class Function(ProgramAgent):
    def __init__(self, spec: AgentSpec, base: Path) -> None:
        super().__init__(spec, base)
        assert spec.function
        self._python = self.locate("python3" if spec.image else sys.executable)
        self._source = source = module_source(spec.function, base)
        if source is None and spec.image:
            # The image's own Python must find it.
            self._arguments = ["/", spec.function]
            return
        if source is None:
            top = spec.function.partition(":")[0].partition(".")[0]
            raise InputError(f'agent "{spec.name}": no module {top} is in {os.path.abspath(base)} or installed')
        self.paths.append(source)
        self._arguments = [str(source.parent), spec.function]
        self.sources = {source.name: source} | self.sources
        if not spec.sandboxed and source.parent == Path(os.path.abspath(base)):
            # Without a sandbox it can import modules that `paths` does not list.
            self.unlisted |= named_neighbours(source)

    def launch(self, context: LaunchContext) -> Launch:
        task = {
            "url": context.values["url"],
            "prompt": context.prompt,
            "system_prompt": context.assignment.system_prompt,
            "identities": [asdict(user) for user in context.assignment.identities],
            "model": context.values.get("model"),
            "model_url": context.values.get("model_url"),
        }
        runner, task_file = f"{context.workspace.task}/runner.py", f"{context.workspace.task}/task.json"
        argv = [str(self._python), "-u", runner, *self._arguments, task_file]
        return Launch(argv, files={runner: _runner(), task_file: json.dumps(task)})

    def conclude(self, finished: Finished, written: str | None) -> AgentResult:
        result = self.result(finished, written or "", printed(finished))
        return replace(result, ending=Ending.HOST_FAULT) if finished.code == function_runner.UNLOADABLE else result

    def try_out(self, workspace: Workspace) -> None:
        self.require_program(workspace, self._python)
        self.probe(workspace, [str(self._python), "-c", _runner(), *self._arguments])

    def summary(self) -> dict[str, str]:
        return {"sha256": _digest(self._source)} if self._source and self._source.exists() else {}


def _digest(source: Path) -> str:
    """Of a module, or of every Python file in a package."""
    if source.is_file():
        return file_digest(source)
    files = {str(path.relative_to(source)): _digest(path) for path in source.rglob("*.py") if path.is_file()}
    return joint_digest(files)


def _runner() -> str:
    return Path(function_runner.__file__).read_text("utf-8")
