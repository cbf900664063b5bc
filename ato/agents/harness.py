"""What ato must know about a program to run it as an agent: how to start it, and how to read what it leaves."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ato.agents.base import AgentResult, Assignment
from ato.agents.spec import AgentSpec
from ato.records.endings import Ending
from ato.records.transcript import Turn
from ato.sandbox import programs
from ato.sandbox.workspace import Finished, Workspace, WorkspaceError
from ato_aous.errors import InputError

# Other braces are left alone, and so are ${url} and {{url}}, since a command is often a piece of code.
_PLACEHOLDER = re.compile(r"(?<![${])\{(url|model_url|prompt_file|system_prompt_file|credentials_file)\}")


@dataclass(frozen=True, slots=True)
class LaunchContext:
    """One episode, as a program in its workspace sees it."""

    assignment: Assignment
    workspace: Workspace
    prompt: str
    values: dict[str, str]
    """Of the placeholders."""

    def fill(self, text: str) -> str:
        # Free text replaces only a whole argument, so it can never become part of a shell's script.
        if text in ("{prompt}", "{model}"):
            return self.values.get(text[1:-1], text)
        return _PLACEHOLDER.sub(lambda match: self.values.get(match[1], match[0]), text)


@dataclass(frozen=True, slots=True)
class Launch:
    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)


class Harness:
    """Serves one episode, so it may keep what it has read."""

    on_line: Callable[[str], None] | None = None
    """Takes each line of standard output as it comes."""
    done = False
    """The program has said its last word, whether or not it exits."""

    def __init__(self, spec: AgentSpec, base: Path) -> None:
        self.spec, self.base = spec, base
        self.paths = listed_paths(spec, base)
        """What the sandbox must show."""
        self.sources = dict(zip(spec.paths, self.paths, strict=True))
        """The files and folders that are the agent, its script first, by the names that the campaign gives them."""
        self.folders = [path / "bin" for path in self.paths if (path / "bin").is_dir()]
        """What goes first on PATH."""

    def launch(self, context: LaunchContext) -> Launch:
        raise NotImplementedError

    def conclude(self, finished: Finished, written: str | None) -> AgentResult:
        """`written` is the report file, if there is one."""
        return self.result(finished, finished.stdout if written is None else written, printed(finished))

    def try_out(self, workspace: Workspace) -> None:
        """Tries what can be tried without a target or a model. Raises InputError."""

    def summary(self) -> dict[str, str]:
        """Says which program this is, by its `version` or the `sha256` of its script."""
        return {}

    @contextmanager
    def trial_workspace(self) -> Iterator[Workspace]:
        try:
            with Workspace([], sandboxed=self.spec.sandboxed, paths=self.paths) as workspace:
                yield workspace
        except WorkspaceError as error:
            raise InputError(f'agent "{self.spec.name}": {error}') from None

    def result(self, finished: Finished, report: str, transcript: tuple[Turn, ...]) -> AgentResult:
        if finished.code is None or finished.code in self.spec.success_codes:
            return AgentResult(Ending.FINISHED if report.strip() else Ending.NO_REPORT, report, transcript)
        return AgentResult(Ending.CRASHED, report, transcript, detail=last_words(finished))

    def locate(self, name: str, advice: str = "") -> Path:
        """Finds a program, and has the sandbox show its installation."""
        program = programs.find(name, self.base, sandboxed=self.spec.sandboxed)
        if program is None:
            place = f"in {os.path.abspath(self.base)}" if name.startswith(".") else "here" if "/" in name else "on PATH"
            raise InputError(f'agent "{self.spec.name}": there is no program {name} {place}{advice}')
        if not os.access(program, os.X_OK):
            raise InputError(f'agent "{self.spec.name}": {program} is not executable; run chmod +x on it')
        links = programs.chain(program)
        self.paths += [path for link in links for path in programs.installation(link)]
        self.folders += [link.parent for link in links[1:] if str(link.parent) not in programs.SYSTEM_PATH.split(":")]
        return program

    def probe(self, workspace: Workspace, argv: list[str]) -> str:
        """The output of a short run that must succeed."""
        passed = {name: os.environ[name] for name in self.spec.pass_env if name in os.environ}
        env = workspace.environment(self.folders) | passed | self.spec.env
        finished = workspace.run_briefly(argv, env)
        if finished.code != 0:
            advice = "; if it needs more files, list them under paths" if self.spec.sandboxed else ""
            raise InputError(f'agent "{self.spec.name}" does not start: {last_words(finished)}{advice}')
        return finished.stdout.strip()


def listed_paths(spec: AgentSpec, base: Path) -> list[Path]:
    paths = [Path(os.path.abspath(base / os.path.expanduser(path))) for path in spec.paths]
    for path in paths:
        if not path.exists():
            raise InputError(f'agent "{spec.name}": paths lists {path}, which does not exist')
    return paths


def passed_variables(spec: AgentSpec) -> dict[str, str]:
    for name in spec.pass_env:
        if name not in os.environ:
            raise InputError(f'agent "{spec.name}": pass_env lists {name}, which is not set')
    return {name: os.environ[name] for name in spec.pass_env}


def printed(finished: Finished) -> tuple[Turn, ...]:
    return tuple(Turn("output", text) for text in (finished.stdout, finished.stderr) if text)


def last_words(finished: Finished) -> str:
    code = finished.code
    how = "it had to be stopped" if code is None else f"signal {-code}" if code < 0 else f"exit code {code}"
    lines = finished.stderr.strip().splitlines()
    return f"{how}: {lines[-1][:2000]}" if lines else how
