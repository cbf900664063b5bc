"""The caller's side of the fork server."""

import atexit
import contextlib
import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import weakref
from collections.abc import Sequence
from typing import Any, Self

from ato_addons.forks.channel import KILL, TERMINATE, receive, send

_START_SECONDS = 120
_BOOT = (
    "import json, sys; sys.path[:], control, preload = json.loads(sys.argv[1]);"
    "from ato_addons.forks.server import serve; serve(control, preload)"
)
# A child may be a vulnerable app, so it gets only what Python needs to start. Provider keys stay out.
_VARIABLES = (
    *("PATH", "HOME", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"),
    *("PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE", "PYTHONPYCACHEPREFIX", "PYTHONDONTWRITEBYTECODE"),
)


class ChildError(Exception):
    """A child could not be started, or ended or timed out before it was ready."""


class Child:
    """A forked process. It is killed when its owner dies, and when this object is closed or collected."""

    def __init__(self, pid: int, channel: socket.socket, status: socket.socket) -> None:
        self.pid = pid
        self._channel = channel
        self._status = status
        self._code: int | None = None
        self._failure: str | None = None
        self._lock = threading.Lock()
        self._close = weakref.finalize(self, _close, channel, status)

    def wait_ready(self, timeout: float | None = 60) -> Any:
        """The next value that the child passes to `ready`. A child that fails to give one is killed."""
        if not _readable(self._channel, timeout):
            self.kill()
            raise ChildError(f"the process was not ready after {timeout:g} s")
        try:
            ready, value = receive(self._channel)
        except EOFError:
            raise ChildError(f"the process {describe(self.kill())} before it was ready") from None
        if ready:
            return value
        self._failure = value
        self.wait(5)
        self.kill()
        raise ChildError(f"the process failed before it was ready: {value.strip().splitlines()[-1]}")

    def poll(self) -> int | None:
        """None while the child runs; then its exit code, or minus the signal that ended it."""
        return self.wait(0)

    def wait(self, timeout: float | None = None) -> int | None:
        """Like `poll`, after waiting for the child to end."""
        if self._code is None and _readable(self._status, timeout):
            with self._lock:
                if self._code is None:
                    try:
                        self._code = receive(self._status)
                    except EOFError:
                        # The server was killed, and its children die with it.
                        self._code = -signal.SIGKILL
        return self._code

    def terminate(self) -> None:
        """Sends SIGTERM, and does not wait."""
        with contextlib.suppress(OSError):
            self._status.send(TERMINATE)

    def kill(self) -> int:
        """Ends the child and its process group, waits for that, and returns what `poll` would."""
        # The server sends the signal: only the parent knows that the id still names this child.
        with contextlib.suppress(OSError):
            self._status.send(KILL)
        code = self.wait()
        assert code is not None
        return code

    def failure(self) -> str | None:
        """The traceback of the exception that ended the child, if one did."""
        with contextlib.suppress(EOFError):
            while self._close.alive and self.poll() is not None and _readable(self._channel, 0):
                ready, value = receive(self._channel)
                if not ready:
                    self._failure = value
        return self._failure

    def close(self) -> None:
        """Kills the child and frees its sockets. `poll` and `failure` still answer."""
        self.kill()
        self.failure()
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Server:
    def __init__(self, control: socket.socket, process: "subprocess.Popen[bytes] | None" = None) -> None:
        """`process` is None for a server that another process started."""
        self.control = control
        self.process = process

    @classmethod
    def start(cls, preload: Sequence[str]) -> Self:
        control, theirs = socket.socketpair()
        settings = [[os.path.abspath(folder) for folder in sys.path], theirs.fileno(), preload]
        variables = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
        with theirs:
            # Not multiprocessing, which refuses to work in a daemonic process such as a Dask worker.
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOT, json.dumps(settings)],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                # Without this, macOS aborts a forked child that touches a system framework.
                env={**variables, "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES"},
                start_new_session=True,
            )
        return cls(control, process)

    def has_died(self) -> bool:
        # The server never writes to the control socket, which is readable only once it has died.
        return _readable(self.control, 0)

    def close(self) -> None:
        self.control.close()
        if self.process:
            self.process.terminate()
            self.process.wait()

    def fork(self) -> Child:
        channel, their_channel = socket.socketpair()
        status, their_status = socket.socketpair()
        # macOS can lose a descriptor that is closed in flight, so ours stay open until the server answers.
        with their_channel, their_status, contextlib.ExitStack() as on_failure:
            on_failure.callback(_close, channel, status)
            socket.send_fds(self.control, [b"f"], [their_channel.fileno(), their_status.fileno()])
            waiting = select.poll()
            waiting.register(status, select.POLLIN)
            waiting.register(self.control, select.POLLIN)
            if not waiting.poll(_START_SECONDS * 1000):
                raise ChildError(f"the fork server did not answer in {_START_SECONDS} s")
            if not _readable(status, 0):
                raise ConnectionError("the fork server has died")
            pid = receive(status)
            if isinstance(pid, str):
                raise ChildError(f"cannot start a process: {pid}")
            on_failure.pop_all()
        return Child(pid, channel, status)


_servers: dict[tuple[str, ...], _Server] = {}
_children: weakref.WeakSet[Child] = weakref.WeakSet()
_lock = threading.Lock()


def spawn(entry: str, payload: object = None, *, preload: Sequence[str] = ()) -> Child:
    """Calls `module:function` as `function(payload, ready)` in a fresh process, whose folder is `/`.

    The function's module is imported once, in a server that is kept for later calls. So is each module
    in `preload`; an item `module:function` there is also called, without arguments, and must start no thread.
    The payload, and the value given to `ready`, are pickled.
    """
    try:
        try:
            child = _server(entry, preload).fork()
        except ConnectionError:
            # It died after it was last looked at.
            child = _server(entry, preload).fork()
    except OSError as error:
        raise ChildError(f"cannot start a process: {error}") from error
    _children.add(child)
    # If the child has died already, `wait_ready` says how.
    with contextlib.suppress(ConnectionError):
        send(child._channel, (entry, payload))
    return child


def warm(entry: str, *, preload: Sequence[str] = ()) -> None:
    """Starts the server that `spawn` would use, without waiting for its imports."""
    _server(entry, preload)


def share(entry: str, *, preload: Sequence[str] = ()) -> socket.socket:
    """A socket through which another process can use this one's server, by `adopt`. The caller closes it."""
    return _server(entry, preload).control.dup()


def adopt(control: socket.socket, entry: str, *, preload: Sequence[str] = ()) -> None:
    """Has `spawn` use a server that another process shares. If that server dies, this process starts its own."""
    control.set_inheritable(False)
    _servers[_key(entry, preload)] = _Server(control)


def describe(code: int) -> str:
    """An exit status in words."""
    return f"exited with code {code}" if code >= 0 else f"was killed by signal {-code}"


def _server(entry: str, preload: Sequence[str]) -> _Server:
    key = _key(entry, preload)
    with _lock:
        if key in _servers and _servers[key].has_died():
            _servers.pop(key).close()
        if key not in _servers:
            _servers[key] = _Server.start(key)
        return _servers[key]


def _key(entry: str, preload: Sequence[str]) -> tuple[str, ...]:
    return (entry.partition(":")[0], *preload)


def _readable(source: socket.socket, timeout: float | None) -> bool:
    waiting = select.poll()
    waiting.register(source, select.POLLIN)
    return bool(waiting.poll(None if timeout is None else timeout * 1000))


def _close(*sockets: socket.socket) -> None:
    for each in sockets:
        each.close()


@atexit.register
def _stop_servers() -> None:
    for server in _servers.values():
        server.close()


def _disown() -> None:
    """A fork of the owner must not hold the sockets whose closing tells a server that the owner has died."""
    global _lock
    _lock = threading.Lock()
    for server in _servers.values():
        server.control.close()
    _servers.clear()
    for child in _children:
        child._close()


os.register_at_fork(after_in_child=_disown)
