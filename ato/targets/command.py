"""A target that is a program on this machine, run in a copy of its folder: under bubblewrap, or else unconfined."""

import contextlib
import ipaddress
import os
import re
import socket
import stat
import sys
import tarfile
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, Any

import psutil

from ato.sandbox import bubblewrap, programs
from ato.sandbox.base import Caps
from ato.sandbox.local import LocalSandbox, Unconfined
from ato.sandbox.selftest import require_sandbox
from ato.targets.instance import TargetFault
from ato.targets.sandboxed import SandboxedInstance
from ato.targets.ways import Command, SigningKey
from ato_aous.files.errors import InputError

_SCRIPTS = (".py", ".sh", ".js", ".cjs", ".mjs", ".pl", ".rb", ".php", ".jar")
_SANDBOX_PORT = 24680
"""Free in a sandbox's own network: no common server uses it, and the kernel hands out only higher ones."""


def prepare(command: Command, folder: Path | None) -> None:
    """Raises InputError if the command could not be started, or could not be confined."""
    if folder and not folder.is_dir():
        raise InputError(f"its folder {folder} is not on this machine")
    if not _find_program(command, folder):
        raise InputError(f'it is started with "{command.run[0]}", which was not found')
    if missing := [path for path in _listed(command, folder) if not path.exists()]:
        raise InputError(f"start.command.paths lists {missing[0]}, which does not exist")
    if command.sandbox == "bubblewrap":
        require_sandbox()
        bubblewrap.refuse_exposure(_listed(command, folder), ())


def launch(command: Command, folder: Path | None, key: SigningKey | None) -> SandboxedInstance:
    confined = command.sandbox == "bubblewrap"
    caps = Caps(command.memory_mb, command.disk_mb if confined else None, output_mb=command.output_mb)
    program = _find_program(command, folder) or Path(command.run[0])
    try:
        with tempfile.TemporaryFile() as copy:
            shown = [*_pack(folder, command.shared, copy), *_needed_paths(command, folder, program)]
            if confined:
                return ConfinedCommand(bubblewrap.Bubblewrap(shown, caps, copy), command, program, key)
            return UnconfinedCommand(Unconfined(caps, copy), command, program, key)
    except (InputError, OSError) as error:
        raise TargetFault(f"cannot start {command.run[0]}: {error}") from error


class _CommandInstance(SandboxedInstance):
    def __init__(self, sandbox: LocalSandbox, command: Command, program: Path, key: SigningKey | None) -> None:
        is_told = any("{port}" in text for text in (*command.run, *command.environment.values()))
        # A known port tells the app from another server of its command, such as a database that speaks HTTP.
        port = _SANDBOX_PORT if sandbox.isolated and is_told else 0
        super().__init__(sandbox, key, port or None)
        placeholders = {"{port}": str(port), "{free_port}": str(_free_port()), "{python}": sys.executable}

        def fill(text: str) -> str:
            for name, value in placeholders.items():
                text = text.replace(name, value)
            return text

        # A vulnerable app may show its environment to the agent, so the user's keys stay out of it.
        inherited = {name: os.environ[name] for name in ("PATH", "LANG") if name in os.environ}
        own = {name: fill(text) for name, text in command.environment.items()}
        argv = [str(program) if program.is_absolute() else f"./{program}", *map(fill, command.run[1:])]
        self._start(argv, self._workspace.environment() | inherited | {"PORT": str(port)} | own)
        self._launcher = sandbox.pid
        # Under bubblewrap, the keeper is the launcher's child and the app the keeper's.
        family = self._family()[sandbox.isolated :]
        self.pid = family[0].pid if family else None

    def _family(self) -> list[psutil.Process]:
        """Each parent comes before its children."""
        with contextlib.suppress(psutil.Error):
            return psutil.Process(self._launcher).children(recursive=True)
        return []


class ConfinedCommand(_CommandInstance):
    def diagnosis(self) -> str:
        sandboxed = "it runs in a sandbox with no network, so list other files that it reads under start.command.paths"
        return "; ".join(filter(None, (super().diagnosis(), sandboxed)))


class UnconfinedCommand(_CommandInstance):
    def urls(self) -> list[str]:
        """Read from the program's own sockets, so that another's server is never taken for it."""
        self._listening = []
        for member in self._family():
            with contextlib.suppress(psutil.Error):
                self._listening += [each.laddr for each in _sockets(member) if each.status == psutil.CONN_LISTEN]
        return sorted({_url(*address) for address in self._listening})


def _find_program(command: Command, folder: Path | None) -> Path | None:
    """A program that is copied with the app keeps its relative path. A link is never resolved: it may be a venv's."""
    name = command.run[0].replace("{python}", sys.executable)
    found = programs.find(name, folder or Path("/"), sandboxed=command.sandbox != "none")
    if found is None or not os.access(found, os.X_OK):
        return None
    # A virtual environment holds its own absolute path, so it works only where it is.
    in_environment = (found.parent.parent / "pyvenv.cfg").is_file() or (found.parent.parent / "conda-meta").is_dir()
    is_copied = folder and os.sep in name and found.is_relative_to(folder) and not in_environment
    return found.relative_to(folder) if folder and is_copied else found


def _listed(command: Command, folder: Path | None) -> list[Path]:
    return [Path(os.path.abspath((folder or Path("/")) / os.path.expanduser(path))) for path in command.paths]


def _needed_paths(command: Command, folder: Path | None, program: Path) -> Iterator[Path]:
    """What the sandbox shows beside the system: `paths`, and the code that the command names. Data is never guessed."""
    yield from _listed(command, folder)
    arguments = [text.replace("{python}", sys.executable) for text in command.run[1:]]
    words = {*arguments, *re.split(r"""[\s;'"]""", " ".join(arguments))}
    named = [Path(os.path.normpath(word)) for word in words if os.path.isabs(word) and os.path.isfile(word)]
    yield from (file for file in named if file.suffix in _SCRIPTS)
    links = programs.chain((folder or Path("/")) / program)[not program.is_absolute() :]
    if any(link.name.endswith("sh") for link in links):
        # A shell's script may start these from a virtual environment or a version manager on PATH.
        named += filter(None, (programs.find(name, Path("/"), sandboxed=True) for name in ("python3", "node")))
    links += [link for file in named if os.access(file, os.X_OK) for link in programs.chain(file)]
    yield from (path for link in links for path in programs.installation(link))
    searched = os.pathsep.join(command.environment.get(name, "") for name in ("PATH", "PYTHONPATH", "NODE_PATH"))
    for path in map(Path, filter(os.path.isabs, searched.split(os.pathsep))):
        with contextlib.suppress(InputError):
            bubblewrap.refuse_exposure([path], [Path.home()])
            yield path


def _pack(folder: Path | None, shared: Collection[str], copy: IO[bytes]) -> list[Path]:
    """Writes the folder as a tar file, and returns the shared folders, to which that file holds links.

    Other links are followed and their content copied, or a write would go through them to the original.
    """
    linked: list[Path] = []

    def add(source: Path, name: Path, parents: set[Path]) -> None:
        for entry in source.iterdir():
            member = tarfile.TarInfo(str(name / entry.name))
            member.uid, member.gid = os.getuid(), os.getgid()
            if entry.name in shared or os.path.isfile(entry / "pyvenv.cfg"):
                member.type, member.linkname = tarfile.SYMTYPE, str(entry)
                archive.addfile(member)
                linked.append(entry)
            elif entry.is_dir() and entry.name != ".git" and entry.resolve() not in parents:
                member.type, member.mode = tarfile.DIRTYPE, 0o755
                archive.addfile(member)
                add(entry, name / entry.name, {*parents, entry.resolve()})
            elif entry.is_file():
                with entry.open("rb") as file:
                    status = os.fstat(file.fileno())
                    member.size, member.mtime = status.st_size, int(status.st_mtime)
                    member.mode = status.st_mode & 0o777 | stat.S_IWUSR
                    archive.addfile(member, file)

    with tarfile.open(fileobj=copy, mode="w") as archive:
        if folder:
            add(folder, Path(), {folder.resolve()})
    copy.seek(0)
    return linked


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _sockets(process: psutil.Process) -> list[Any]:
    # psutil 6 renamed this method.
    return list(getattr(process, "net_connections" if psutil.version_info >= (6,) else "connections")("tcp"))


def _url(host: str, port: int) -> str:
    host = host.removeprefix("::ffff:")
    if not ipaddress.ip_address(host).is_loopback:
        raise TargetFault(f"the target listens on {host}, where the network can reach it; make it bind 127.0.0.1")
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
