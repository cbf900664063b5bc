"""The first process of a workspace: starts programs on request, and ends them all when its owner goes.

This file runs on its own under any Python from 3.9, and can be read from inside. Standard input and output are the
link to the owner, so the owner's death, however sudden, shows here as the end of that input.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import resource
import signal
import socket
import stat
import struct
import subprocess
import sys
import time
from typing import Any

if __package__:
    from ato.sandbox.link import CHUNK, Link
    from ato.sandbox.meter import Layer, Meter, descendants
    from ato.sandbox.senders import Senders
else:
    sys.path.append(os.path.dirname(__file__))
    from link import CHUNK, Link  # type: ignore[import-not-found,no-redef]
    from meter import Layer, Meter, descendants  # type: ignore[import-not-found,no-redef]
    from senders import Senders  # type: ignore[import-not-found,no-redef]

STDOUT, STDERR, FILE = range(3)
"""The channels of output."""
MAX_CONNECTIONS = 2000
"""Further ones wait until one closes, so that an agent cannot use up its owner's file descriptors."""

_TICK_SECONDS, _LONGEST_TICK_SECONDS = 0.1, 0.5
_OPEN_FILES = 10240
_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 1, 4, 36

Message = dict[str, Any]


class Keeper:
    """Each request names one of the methods that take keyword arguments, and gets what that returns as its reply."""

    def __init__(self) -> None:
        self._link = Link(0, 1, on_message=self._obey, route=tuple, inside=True, max_connections=MAX_CONNECTIONS)
        self._leaders: list[subprocess.Popen[bytes]] = []
        self._pipes: dict[int, int] = {}
        self._senders: Senders | None = None
        self._meter: Meter | None = None
        self._layer: Layer | None = None

    def serve(self) -> None:
        owner, due = os.getppid(), 0.0
        woken, waker = os.pipe()
        for descriptor in (woken, waker):
            os.set_blocking(descriptor, False)
        signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self._link.watch(woken, lambda _: self._reap(woken))
        # A fork of the owner may keep the stream open after the owner has died.
        while os.getppid() == owner:
            self._link.step(max(0, due - time.monotonic()))
            if (now := time.monotonic()) >= due:
                spent = time.process_time()
                self._tick()
                due = now + min(max(_TICK_SECONDS, 30 * (time.process_time() - spent)), _LONGEST_TICK_SECONDS)

    def set_up(self, *, folder: str, ports: list[int], archive: int | None, meter: Message, container: bool) -> Message:
        os.chdir(folder)
        self._folder = os.getcwd()
        if archive is not None:
            _unpack(archive)
        for port in ports:
            self._link.listen(socket.create_server(("127.0.0.1", port), backlog=4096), port)
        self._layer = Layer(meter["caps"]["disk"], meter["volumes"]) if container else None
        self._meter = Meter(meter, self._layer)
        home = os.environ.get("HOME", "/")
        return {"home": home, "home_is_writable": home != "/" and os.access(home, os.W_OK)}

    def start(self, *, argv: list[str], env: dict[str, str], files: dict[str, str], watch: bool) -> Message:
        self._enter_folder()
        for path, text in files.items():
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "w", encoding="utf-8", errors="backslashreplace") as file:
                file.write(text)
        self._close_pipes()
        self._senders = senders = Senders()
        stdout, stderr = self._open_pipe(STDOUT), self._open_pipe(STDERR)
        try:
            leader = subprocess.Popen(
                argv,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
                preexec_fn=functools.partial(_prepare_child, senders if watch else None),
            )
        finally:
            senders.adopt()
            os.close(stdout)
            os.close(stderr)
        self._leaders.append(leader)
        if (listener := senders.listener) is not None:
            self._link.watch(listener, lambda _: self._answer(senders, listener))
        return {"pid": leader.pid}

    def end(self) -> Message:
        stopped = any(each.stopped for each in descendants())
        self.end_descendants()
        self._close_pipes()
        return {"stopped": stopped}

    def read(self, *, name: str, follow_links: bool, kept: int) -> Message:
        """Sends the first and last `kept` bytes of a regular file, and replies with how much lay between them."""
        flags = os.O_RDONLY | os.O_NONBLOCK | (0 if follow_links else os.O_NOFOLLOW)
        self._enter_folder()
        with contextlib.ExitStack() as stack:
            descriptor = os.open(".", os.O_RDONLY)
            stack.callback(os.close, descriptor)
            for part in [name] if follow_links else name.split("/"):
                descriptor = os.open(part, flags, dir_fd=descriptor)
                stack.callback(os.close, descriptor)
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise ValueError("it is not a regular file")
            left_out = max(0, status.st_size - 2 * kept)
            for offset in (0, kept + left_out):
                self._link.send_output(FILE, os.pread(descriptor, kept, offset))
        return {"left_out": left_out}

    def find(self, *, name: str, path: str, mode: int) -> Message:
        """Whether a file allows that mode. A name without a slash is looked for in `path`."""
        places = [name] if "/" in name else [os.path.join(folder, name) for folder in path.split(":")]
        return {"found": any(os.access(each, mode) and (mode != os.X_OK or os.path.isfile(each)) for each in places)}

    def listeners(self) -> Message:
        """The addresses at which the programs take connections."""
        with_ipv6 = os.path.exists("/proc/net/if_inet6") and bool(_lines("/proc/net/if_inet6"))
        anywhere = {"0.0.0.0": ["127.0.0.1"], "::": ["127.0.0.1", *(["::1"] if with_ipv6 else [])]}
        found = []
        for family, table in ((socket.AF_INET, "/proc/net/tcp"), (socket.AF_INET6, "/proc/net/tcp6")):
            for _, local, _, state, *_ in map(str.split, _lines(table)[1:] if os.path.exists(table) else ()):
                if state == "0A":
                    words = struct.unpack(f"!{len(local) // 8}I", bytes.fromhex(local[:-5]))
                    host = socket.inet_ntop(family, struct.pack(f"={len(words)}I", *words)).removeprefix("::ffff:")
                    found += [(each, int(local[-4:], 16)) for each in anywhere.get(host, [host])]
        return {"listeners": found}

    def end_descendants(self) -> None:
        """Orphans are handed to this process, so it has a child for as long as anything that it started lives."""
        while True:
            # Where orphans are not handed over, their process group is all that still ties them to us.
            groups = [] if sys.platform == "linux" else [-leader.pid for leader in self._leaders]
            # To the first process of a namespace, -1 is all the others in it, and no fork can slip past that.
            for pid in [-1] if os.getpid() == 1 else [*(each.pid for each in descendants()), *groups]:
                with contextlib.suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
            try:
                os.waitpid(-1, 0)
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
            except ChildProcessError:
                self._leaders.clear()
                return

    def _enter_folder(self) -> None:
        """By its path each time, since a program may have removed the folder and made it again."""
        with contextlib.suppress(OSError):
            os.chdir(self._folder)

    def _obey(self, request: Message) -> None:
        if self._layer and "layer_size" in request:
            self._layer.measured = request["layer_size"]
            return
        try:
            reply = getattr(self, request.pop("do"))(**request)
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            reply = {"error": str(error)}
        self._link.tell({"reply": reply})

    def _tick(self) -> None:
        self._check_caps()
        if self._layer:
            # Sent at every tick, so that the owner notices a container that has been paused.
            self._link.tell({"needs_layer_size": self._layer.needs_measuring()})

    def _check_caps(self) -> None:
        if self._meter and (cap := self._meter.reached()):
            self._meter = None
            self.end()
            self._link.tell({"reached": cap})

    def _reap(self, woken: int) -> None:
        with contextlib.suppress(BlockingIOError):
            os.read(woken, 4096)
        with contextlib.suppress(ChildProcessError):
            while (child := os.waitpid(-1, os.WNOHANG | os.WUNTRACED | os.WCONTINUED))[0]:
                if self._senders and self._leaders and child[0] == self._leaders[-1].pid:
                    self._report(child[1], self._senders)

    def _report(self, status: int, senders: Senders) -> None:
        """Tells what has become of the program that was started last."""
        if os.WIFCONTINUED(status):
            self._link.tell({"stopped": False})
        elif os.WIFSTOPPED(status):
            self._link.tell({"stopped": True, "origin": senders.origin(os.WSTOPSIG(status))})
        else:
            self._close_pipes()
            self._check_caps()
            code = os.waitstatus_to_exitcode(status)
            self._link.tell({"exit": code, "origin": senders.origin(-code)})

    def _answer(self, senders: Senders, listener: int) -> None:
        senders.answer()
        if senders.listener is None:
            self._link.watch(listener, None)

    def _open_pipe(self, channel: int) -> int:
        reader, writer = os.pipe()
        os.set_blocking(reader, False)
        # A program that has dropped to another user may still open /dev/stdout.
        with contextlib.suppress(OSError):
            os.fchmod(writer, 0o666)
        self._pipes[reader] = channel
        self._link.watch(reader, lambda _: self._forward(reader))
        return writer

    def _forward(self, reader: int) -> None:
        with contextlib.suppress(BlockingIOError):
            if not (chunk := os.read(reader, CHUNK)):
                return self._link.watch(reader, None)
            self._link.send_output(self._pipes[reader], chunk)
            if self._meter:
                self._meter.printed += len(chunk)
        return None

    def _close_pipes(self) -> None:
        for reader in self._pipes:
            # A process left in the background may hold the pipe for ever, so take only what a pipe can hold.
            for _ in range(16):
                self._forward(reader)
            self._link.watch(reader, None)
            os.close(reader)
        self._pipes.clear()


def _prepare_child(senders: Senders | None) -> None:
    if sys.platform != "linux":
        return
    # Only a process that may be inspected can write to its own files under /proc. The next exec sets this anew.
    _prctl(_PR_SET_DUMPABLE, 1)
    if os.getppid() == 1 and os.access("/proc/self/oom_score_adj", os.W_OK):
        # When a container's memory runs out, the kernel must kill the programs and not their keeper.
        with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w", encoding="utf-8") as score:
            score.write("1000")
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if senders:
        senders.install()


def _unpack(descriptor: int) -> None:
    import tarfile

    with open(descriptor, "rb") as file, tarfile.open(fileobj=file) as archive:
        # The owner made it, and its links to shared folders must stay.
        archive.extraction_filter = lambda member, _: member
        archive.extractall()


def _lines(path: str) -> list[str]:
    with open(path, encoding="utf-8") as file:
        return file.readlines()


def _prctl(option: int, value: int) -> None:
    ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def main() -> None:
    if sys.platform == "linux":
        _prctl(_PR_SET_CHILD_SUBREAPER, 1)
        _prctl(_PR_SET_DUMPABLE, 0)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # An engine may start a container with a soft limit of 1024.
    if os.getpid() == 1 and 0 <= soft < min(hard, _OPEN_FILES):
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, _OPEN_FILES), hard))
    # The kernel shields the first process of a namespace from signals only while it has no handler for them.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if os.getpid() != 1:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    keeper = Keeper()
    try:
        with contextlib.suppress(EOFError):
            keeper.serve()
    finally:
        keeper.end_descendants()
        if sys.argv[1:]:
            import shutil

            shutil.rmtree(sys.argv[1], ignore_errors=True)


if __name__ == "__main__":
    main()
