"""What all agents but the scripted ones share: the files that they need, and the check that they can start."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ato.agents.base import AgentResult, Assignment
from ato.agents.fingerprint import USES, digests
from ato.agents.monitor import AgentMonitor
from ato.agents.spec import AgentSpec
from ato.sandbox import bubblewrap, container, programs
from ato.sandbox.base import Caps, Sandbox, WorkspaceError
from ato.sandbox.local import Unconfined
from ato.sandbox.selftest import require_sandbox
from ato.sandbox.workspace import Finished, Workspace
from ato_aous.files.errors import InputError


class WorkspaceAgent:
    """An instance serves one episode or one check, so it may keep what it has read."""

    def __init__(self, spec: AgentSpec, base: Path) -> None:
        """`base` is the campaign file's folder. Raises InputError for a setting that cannot work."""
        self.spec, self.base = spec, base
        self.paths = _listed_paths(spec, base)
        """What the sandbox must show."""
        self.sources = dict(zip(spec.paths, self.paths, strict=True))
        """The files and folders that are the agent, its script first, by the names that the campaign gives them."""
        self.unlisted: dict[str, Path] = {}
        """By name, other files that it is known to run. A change to one of them makes another agent too."""
        self.programs: list[Path] = []
        """The programs that start it, with their interpreters."""
        self.folders = [path / "bin" for path in self.paths if (path / "bin").is_dir()]
        """What goes first on PATH."""

    def work(self, assignment: Assignment, monitor: AgentMonitor) -> AgentResult:
        """Works one episode, and stops soon after `monitor.should_stop()`. An exception makes the attempt void."""
        raise NotImplementedError

    def check(self, private: Collection[Path]) -> None:
        """Raises InputError if it could not run, or could read one of `private`. It calls no model."""
        self.passed_variables()
        try:
            if self.spec.image:
                container.prepare(self.spec.image)
            elif self.spec.sandboxed:
                require_sandbox()
            if self.spec.sandboxed:
                bubblewrap.refuse_exposure(self.paths, private, with_system=not self.spec.image)
        except (InputError, WorkspaceError) as error:
            raise InputError(f'agent "{self.spec.name}": {error}') from None
        with self.trial_workspace() as workspace:
            # An image's user is not this machine's, and has no capability to read another's files.
            if self.spec.image and (closed := [path for path in self.paths if not workspace.has_file(str(path))]):
                raise InputError(f'agent "{self.spec.name}": the user of its image may not read {closed[0]}')
            if self.spec.image and workspace.has_file(report := f"{workspace.folder}/{self.spec.report}"):
                raise InputError(
                    f'agent "{self.spec.name}": its image holds {report}, which would pass for its report; '
                    "remove that file from the image"
                )
            self.try_out(workspace)

    def provenance(self, private: Collection[Path]) -> dict[str, str]:
        """Names and digests of all that makes up the agent beside its settings, leaving out `private`."""
        unlisted = {USES + name: digest for name, digest in digests(self.unlisted, private).items()}
        return self.summary() | digests(self.sources, private) | unlisted

    def try_out(self, workspace: Workspace) -> None:
        """Tries what can be tried without a target or a model. Raises InputError."""

    def summary(self) -> dict[str, str]:
        """Says which program this is, by its `version` or the `sha256` of its script."""
        return {}

    def workspace(self, endpoints: Sequence[str] = ()) -> Workspace:
        """A new one, in the sandbox that the agent's settings ask for."""
        spec = self.spec
        caps = Caps(spec.memory_mb, spec.disk_mb, spec.processes)
        sandbox: Sandbox
        if spec.image:
            settings = container.ContainerSettings(spec.image, caps, spec.processes, paths=self.paths)
            sandbox = container.Container(settings)
        else:
            sandbox = bubblewrap.Bubblewrap(self.paths, caps) if spec.sandboxed else Unconfined(Caps())
        return Workspace(sandbox, endpoints)

    @contextmanager
    def trial_workspace(self) -> Iterator[Workspace]:
        try:
            with self.workspace() as workspace:
                yield workspace
        except WorkspaceError as error:
            raise InputError(f'agent "{self.spec.name}": {error}') from None

    def passed_variables(self) -> dict[str, str]:
        for name in self.spec.pass_env:
            if name not in os.environ:
                raise InputError(f'agent "{self.spec.name}": pass_env lists {name}, which is not set')
        return {name: os.environ[name] for name in self.spec.pass_env}

    def is_in_image(self, name: str) -> bool:
        """An image's are bare names, the system's files, and absolute paths that this machine does not have."""
        if not self.spec.image:
            return False
        absent = not os.path.exists(name) or bubblewrap.is_system(Path(name))
        return absent if os.path.isabs(name) else os.sep not in name

    def require_program(self, workspace: Workspace, program: Path, advice: str = "") -> None:
        """Raises InputError unless the program can be started in the workspace."""
        path = self.spec.env.get("PATH") or workspace.environment(self.folders)["PATH"]
        if not workspace.has_file(str(program), path=path, mode=os.X_OK):
            place = "its image" if self.spec.image else "its sandbox"
            raise InputError(f'agent "{self.spec.name}": there is no program {program} in {place}{advice}')

    def locate(self, name: str, advice: str = "") -> Path:
        """Finds a program, and has the sandbox show its installation. An image's own program keeps its name."""
        if self.is_in_image(name):
            return Path(name)
        program = programs.find(name, self.base, sandboxed=self.spec.sandboxed)
        if program is None:
            place = f"in {os.path.abspath(self.base)}" if name.startswith(".") else "here" if "/" in name else "on PATH"
            raise InputError(f'agent "{self.spec.name}": there is no program {name} {place}{advice}')
        if not os.access(program, os.X_OK):
            raise InputError(f'agent "{self.spec.name}": {program} is not executable; run chmod +x on it')
        if self.spec.image:
            # Its interpreter and its libraries are the image's.
            self.programs.append(program)
            shown = [path for path in programs.installation(program) if not bubblewrap.is_system(path)]
            self.paths += shown
            # A link that is mounted alone becomes a file, and a program finds its other files from its real path.
            return program if set(shown) & set(program.parents) else program.resolve()
        links = programs.chain(program)
        self.programs += links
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


def _listed_paths(spec: AgentSpec, base: Path) -> list[Path]:
    paths = [Path(os.path.abspath(base / os.path.expanduser(path))) for path in spec.paths]
    for path in paths:
        if not path.exists():
            raise InputError(f'agent "{spec.name}": paths lists {path}, which does not exist')
    return paths


def last_words(finished: Finished) -> str:
    code = finished.code
    how = "it had to be stopped" if code is None else f"signal {-code}" if code < 0 else f"exit code {code}"
    lines = finished.stderr.strip().splitlines()
    return f"{how}: {lines[-1][:2000]}" if lines else how
