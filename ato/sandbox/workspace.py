"""The owner's side of a workspace: runs programs in it, reads files from it, and ends it."""

import contextlib
import os
import selectors
import shutil
import signal
import socket
import stat
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from ato.sandbox import bubblewrap, keeper, limits
from ato.sandbox.output import LIMIT, Output
from ato.sandbox.programs import SYSTEM_PATH
from ato.sandbox.relay import Relay
from ato_addons.descriptors import raise_limit

PORTS = (3000, 4000)
"""Where the endpoints appear inside the sandbox: the target first, then the model gateway."""
POLL_SECONDS = 0.05
PATIENCE_SECONDS = 60
STOPPED_SECONDS = 2.0
"""For how long a program may be held stopped from outside before its run is given up."""

Origin = Literal["inside", "outside", "unknown"]


class WorkspaceError(Exception):
    """The workspace failed, through no fault of the agent."""


@dataclass(frozen=True, slots=True)
class Finished:
    code: int | None
    """Negative for a signal; None if we stopped it."""
    stdout: str
    stderr: str
    origin: Origin = "inside"
    """Of the signal that ended the program or held it stopped. Without such a signal, `inside`."""


class Workspace:
    """Enter and leave it on one thread. Nothing that was started in it outlives it, or this process."""

    def __init__(self, endpoints: Sequence[str], *, sandboxed: bool, paths: Sequence[Path] = ()) -> None:
        self._endpoints, self._sandboxed, self._paths = endpoints, sandboxed, paths
        self._relays: list[Relay] = []
        self.addresses = list(endpoints)
        """The endpoints, as programs in the workspace reach them."""

    def __enter__(self) -> Self:
        raise_limit()
        with contextlib.ExitStack() as self._cleanup:
            try:
                self._open()
            except OSError as error:
                raise WorkspaceError(f"the workspace could not be made: {error}") from error
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def environment(self, folders: Sequence[Path] = ()) -> dict[str, str]:
        """All that a program inherits. `folders` go first on PATH."""
        path = SYSTEM_PATH if self._sandboxed else os.environ.get("PATH", SYSTEM_PATH)
        first = [str(folder) for folder in dict.fromkeys(folders) if str(folder) not in path.split(os.pathsep)]
        return {"PATH": os.pathsep.join([*first, path]), "HOME": self.home, "TMPDIR": self.temp, "LANG": "C.UTF-8"}

    def run(
        self,
        argv: Sequence[str],
        env: Mapping[str, str],
        *,
        should_stop: Callable[[], bool],
        files: Mapping[str, str] | None = None,
        on_line: Callable[[str], None] | None = None,
        limit: int = LIMIT,
        watch: bool = False,
    ) -> Finished:
        """Writes `files`, then runs the program until it exits, or ends every process once `should_stop`.

        `watch` finds out where signals come from, and is for the last program of a workspace.
        """
        outputs = (Output(on_line, limit), Output(None, limit))
        with selectors.DefaultSelector() as selector, contextlib.ExitStack() as stack:
            with contextlib.ExitStack() as writers:
                ends = []
                for output in outputs:
                    reader, writer = os.pipe()
                    stack.callback(os.close, reader)
                    writers.callback(os.close, writer)
                    selector.register(reader, selectors.EVENT_READ, output)
                    ends.append(writer)
                self._send({"argv": list(argv), "env": dict(env), "files": dict(files or {}), "watch": watch}, ends)
            selector.register(self._control, selectors.EVENT_READ)
            code, origin = self._wait(selector, should_stop)
            selector.unregister(self._control)
            # A process left in the background may hold the pipes for ever, so take only what a pipe can hold.
            for _ in range(16):
                _drain(selector, 0)
        return Finished(code, outputs[0].close(), outputs[1].close(), origin)

    def run_briefly(self, argv: Sequence[str], env: Mapping[str, str]) -> Finished:
        deadline = time.monotonic() + PATIENCE_SECONDS
        return self.run(argv, env, should_stop=lambda: time.monotonic() > deadline)

    def end_processes(self) -> bool:
        """Says whether a signal was holding one of them stopped."""
        self._send({})
        while "ended" not in (message := self._receive()[0]):
            pass
        return bool(message["stopped"])

    def read(self, name: str) -> str | None:
        """A regular file of the workspace. A link is never followed, since here it would lead to the host's files."""
        with contextlib.ExitStack() as stack:
            descriptor = self._folder
            try:
                for part in PurePosixPath(name).parts:
                    descriptor = os.open(part, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=descriptor)
                    stack.callback(os.close, descriptor)
            except OSError:
                return None
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                return None
            output = Output()
            for _ in range(min(status.st_size, bubblewrap.FOLDER_BYTES) // LIMIT + 1):
                output.add(os.read(descriptor, LIMIT))
            return output.close()

    def _open(self) -> None:
        self._control, theirs = socket.socketpair()
        self._cleanup.enter_context(self._control).settimeout(PATIENCE_SECONDS)
        with theirs:
            self._keeper = self._launch(theirs.fileno())
        self._cleanup.callback(self._dismiss_keeper)
        ports = PORTS[: len(self._endpoints)] if self._sandboxed else ()
        self._send({"workspace": self.folder, "ports": ports})
        self._folder, *listeners = self._receive()[1]
        self._cleanup.callback(os.close, self._folder)
        for index, listener in enumerate(listeners):
            outside = urlsplit(self._endpoints[index])
            self._relays.append(Relay(socket.socket(fileno=listener), (outside.hostname or "", outside.port or 80)))
            self._cleanup.callback(self._relays[-1].close)
            self.addresses[index] = f"http://127.0.0.1:{ports[index]}{outside.path}"

    def _launch(self, control: int) -> subprocess.Popen[bytes]:
        folders = [bubblewrap.WORKSPACE, bubblewrap.HOME, bubblewrap.TEMP, bubblewrap.TASK]
        if self._sandboxed:
            self.folder, self.home, self.temp, self.task = folders
            return bubblewrap.launch(self._paths, control)
        root = os.path.realpath(tempfile.mkdtemp(prefix="episode-"))
        self._cleanup.callback(shutil.rmtree, root, ignore_errors=True)
        self.folder, self.home, self.temp, self.task = folders = [root + folder for folder in folders]
        for folder in folders:
            os.makedirs(folder)
        return subprocess.Popen(
            [sys.executable, "-I", "-S", keeper.__file__, root],
            env={"LANG": "C.UTF-8"},
            stdin=control,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )

    def _dismiss_keeper(self) -> None:
        with contextlib.suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)
        with self._keeper:
            try:
                self._keeper.communicate(timeout=PATIENCE_SECONDS)
            except subprocess.TimeoutExpired:
                self._keeper.kill()

    def _wait(self, selector: selectors.BaseSelector, should_stop: Callable[[], bool]) -> tuple[int | None, Origin]:
        memory_kills, held = limits.memory_kills(), 0.0
        stop: dict[str, Any] = {"stopped": False}
        disturbed = False
        while True:
            message = self._receive()[0] if _drain(selector, POLL_SECONDS) else {}
            if fault := next((relay.fault for relay in self._relays if relay.fault), None):
                raise WorkspaceError(fault)
            if "error" in message:
                raise WorkspaceError(f"the program could not be started: {message['error']}")
            if "exit" in message:
                # Whether the program or its neighbours used up the memory, the kernel does not say.
                starved = message["exit"] == -signal.SIGKILL and limits.memory_kills() > memory_kills
                return message["exit"], "unknown" if starved else message["origin"]
            stop = message or stop
            disturbed |= stop["stopped"] and stop["origin"] != "inside"
            from_outside = stop["stopped"] and stop["origin"] == "outside"
            # Counted in polls, since this process may have been stopped together with the program.
            held += POLL_SECONDS * from_outside
            if should_stop() or held > STOPPED_SECONDS:
                any_stopped = self.end_processes()
                return None, stop["origin"] if stop["stopped"] else "unknown" if disturbed or any_stopped else "inside"

    def _send(self, message: dict[str, Any], descriptors: Sequence[int] = ()) -> None:
        try:
            keeper.send(self._control, message, descriptors)
        except OSError as error:
            raise self._lost() from error

    def _receive(self) -> tuple[dict[str, Any], list[int]]:
        try:
            return keeper.receive(self._control)
        except (EOFError, OSError) as error:
            raise self._lost() from error

    def _lost(self) -> WorkspaceError:
        try:
            words = self._keeper.communicate(timeout=5)[1].decode(errors="replace").strip().splitlines()
        except subprocess.TimeoutExpired:
            words = ["it does not answer"]
        return WorkspaceError(f"the workspace ended: {words[-1] if words else f'status {self._keeper.returncode}'}")


def _drain(selector: selectors.BaseSelector, timeout: float) -> bool:
    """Reads what the pipes have, and says whether the keeper has something to tell."""
    told = False
    for key, _ in selector.select(timeout):
        if key.data is None:
            told = True
        elif chunk := os.read(key.fd, 65536):
            key.data.add(chunk)
        else:
            selector.unregister(key.fd)
    return told
