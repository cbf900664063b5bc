"""A target that is a program on this machine, such as an unpacked Juice Shop release run by Node."""

import contextlib
import ipaddress
import json
import os
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

import psutil

from ato.targets import owner, supervisor
from ato.targets.instance import Health, TargetFault
from ato.targets.ways import Command, SigningKey

_CONFINE = Path(__file__).with_name("confine.js")
_PREFIX = "ato-lab."
_COPY_SECONDS = 600
_STOP_SECONDS = 60


class CommandInstance:
    def __init__(self, command: Command, folder: Path | None, key: SigningKey | None) -> None:
        settings = _settings(command, folder)
        self._key = key
        self._end: dict[str, Any] | None = None
        # A session of its own keeps Ctrl-C in a terminal from reaching the target before the episode is saved.
        self._supervisor = subprocess.Popen(
            [sys.executable, "-P", supervisor.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        self._process: psutil.Process | None = None
        self._folder: Path | None = None
        try:
            self._write(json.dumps(settings))
            started = self._read(_COPY_SECONDS) or {}
            if "pid" not in started:
                raise TargetFault(f"cannot start {command.run[0]}: {started.get('error', 'its supervisor ended')}")
        except BaseException:
            self.stop()
            raise
        self.pid: int | None = started["pid"]
        self._folder = Path(started["folder"])
        with contextlib.suppress(psutil.NoSuchProcess):
            self._process = psutil.Process(self.pid)

    def urls(self) -> list[str]:
        """Read from the program's own sockets, so that another's server is never taken for it."""
        urls = []
        for member in self._family():
            with contextlib.suppress(psutil.Error):
                urls += [_url(*each.laddr) for each in _sockets(member) if each.status == psutil.CONN_LISTEN]
        return sorted(set(urls))

    def health(self, wait: float = 0) -> Health:
        if self._end is None:
            self._end = self._read(wait)
        if self._end is None:
            return Health.ALIVE
        if "code" not in self._end:
            return Health.KILLED
        return Health.OUT_OF_MEMORY if self._end["over_limit"] else Health.after_exit(self._end["code"])

    def signing_key(self) -> str | None:
        return read_key(self._key, self._folder)

    def output(self) -> str:
        return str((self._end or {}).get("output", ""))

    def stop(self) -> None:
        assert self._supervisor.stdin and self._supervisor.stdout
        if self._supervisor.stdin.closed:
            return
        self._write("stop")
        self._supervisor.stdin.close()
        self.health(_STOP_SECONDS)
        self._supervisor.stdout.close()
        self._end = self._end or {}
        # There is something left to kill only if the supervisor itself was killed.
        for member in self._family():
            with contextlib.suppress(psutil.Error):
                member.kill()
        # Removing thousands of files takes a while, and the next episode need not wait for it.
        threading.Thread(target=self._clear_away, name="ato-clear-away", daemon=False).start()

    def _clear_away(self) -> None:
        try:
            self._supervisor.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._supervisor.kill()
            self._supervisor.wait()
        if self._folder:
            supervisor.remove(self._folder.parent)

    def _family(self) -> list[psutil.Process]:
        with contextlib.suppress(psutil.Error):
            if self._process and self._process.is_running():
                return [self._process, *self._process.children(recursive=True)]
        return []

    def _write(self, line: str) -> None:
        assert self._supervisor.stdin
        with contextlib.suppress(BrokenPipeError):
            self._supervisor.stdin.write(line.encode() + b"\n")

    def _read(self, timeout: float) -> dict[str, Any] | None:
        """The supervisor's next message: None if there is none yet, and empty if it has died."""
        assert self._supervisor.stdout
        waiting = select.poll()
        waiting.register(self._supervisor.stdout, select.POLLIN)
        return json.loads(self._supervisor.stdout.readline() or "{}") if waiting.poll(timeout * 1000) else None


def read_key(key: SigningKey | None, folder: Path | None) -> str | None:
    if key is None or folder is None:
        return None
    try:
        return key.find((folder / key.file).read_bytes())
    except OSError as error:
        raise TargetFault(f"cannot read the signing key from {key.file}: {error.strerror}") from error


def find_program(command: Command, folder: Path | None) -> str | None:
    program = command.run[0].replace("{python}", sys.executable)
    if os.sep in program:
        return program if shutil.which((folder or Path("/")) / program) else None
    found = shutil.which(program)
    return found and os.path.abspath(found)


def remove_leftovers() -> None:
    """Removes the copies of runs that died together with their supervisors."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*.*"):
        if owner.is_dead(folder.name.split(".")[1]) and not folder.is_symlink():
            supervisor.remove(folder)


def _settings(command: Command, folder: Path | None) -> dict[str, Any]:
    placeholders = {"{port}": "0", "{free_port}": str(_free_port()), "{python}": sys.executable}

    def fill(text: str) -> str:
        for name, value in placeholders.items():
            text = text.replace(name, value)
        return text

    program = find_program(command, folder) or command.run[0]
    confinement = ["--require", str(_CONFINE)] if Path(program).name in ("node", "nodejs") else []
    # A vulnerable app may show its environment to the agent, so the user's keys stay out of it.
    inherited = {name: os.environ[name] for name in ("PATH", "LANG") if name in os.environ}
    return {
        "run": [program, *confinement, *map(fill, command.run[1:])],
        "environment": inherited | {"PORT": "0"} | {name: fill(text) for name, text in command.environment.items()},
        "folder": folder and str(folder),
        "shared": command.shared,
        "memory_bytes": command.memory_mb * 2**20,
        "prefix": f"{_PREFIX}{owner.mark()}.",
        "owner": os.getpid(),
    }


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
