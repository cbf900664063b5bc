"""The fork server. It has one thread and never sees a payload, so no child inherits anything from another."""

import contextlib
import ctypes
import gc
import os
import pkgutil
import selectors
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Sequence
from typing import NoReturn

from ato_addons.descriptors import raise_limit
from ato_addons.forks.channel import KILL, TERMINATE, receive, send

_PR_SET_PDEATHSIG = 1
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def serve(control: int, preload: Sequence[str]) -> NoReturn:
    raise_limit()
    # Imports make little garbage, and looking for it takes a tenth of their time.
    gc.disable()
    for name in preload:
        # A child imports its module again, and reports the failure to whoever asked for it.
        with contextlib.suppress(Exception):
            loaded = pkgutil.resolve_name(name)
            if ":" in name:
                loaded()
    # Otherwise a child's first collection would touch, and so copy, every inherited page.
    gc.collect()
    gc.freeze()
    gc.enable()
    server = ForkServer(socket.socket(fileno=control))
    try:
        server.run()
    finally:
        for pid in server.statuses:
            _kill(pid)
        for pid in server.statuses:
            os.waitpid(pid, 0)
        os._exit(0)


class ForkServer:
    def __init__(self, control: socket.socket) -> None:
        self.control = control
        self.statuses: dict[int, socket.socket] = {}
        """For each living child, where its exit status goes. Orders arrive there too; an end of file means KILL."""
        self.wakeup, self.waker = socket.socketpair()
        self.waker.setblocking(False)
        signal.set_wakeup_fd(self.waker.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        self.lifeline, self.lifeline_holder = os.pipe()
        self.selector = selectors.PollSelector()
        self.selector.register(self.control, selectors.EVENT_READ)
        self.selector.register(self.wakeup, selectors.EVENT_READ)

    def run(self) -> None:
        """Serves until the owner has gone."""
        while True:
            key, _ = self.selector.select()[0]
            if key.fileobj is self.wakeup:
                self.wakeup.recv(4096)
                self.reap()
            elif key.fileobj is self.control:
                _, descriptors, _, _ = socket.recv_fds(self.control, 1, 2)
                if not descriptors:
                    return
                self.fork(*(socket.socket(fileno=descriptor) for descriptor in descriptors))
            elif _order(self.statuses[key.data]) == TERMINATE:
                os.kill(key.data, signal.SIGTERM)
            else:
                self.selector.unregister(key.fileobj)
                _kill(key.data)

    def fork(self, channel: socket.socket, status: socket.socket) -> None:
        server = os.getpid()
        with channel:
            try:
                pid = os.fork()
            except OSError as error:
                with status, contextlib.suppress(OSError):
                    send(status, str(error))
                return
            if pid == 0:
                try:
                    status.close()
                    self.leave(server)
                    os._exit(_run(channel))
                finally:
                    os._exit(1)
        self.statuses[pid] = status
        self.selector.register(status, selectors.EVENT_READ, pid)
        with contextlib.suppress(OSError):
            send(status, pid)

    def leave(self, server: int) -> None:
        """In a new child: drops what is the server's, and ties the child's life to the server's."""
        os.setpgid(0, 0)
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        for inherited in (self.control, self.wakeup, self.waker, *self.statuses.values()):
            inherited.close()
        os.close(self.lifeline_holder)
        if _prctl is None:
            threading.Thread(target=_die_at_end_of, args=(self.lifeline,), daemon=True).start()
            return
        os.close(self.lifeline)
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != server:
            os._exit(1)

    def reap(self) -> None:
        while self.statuses:
            pid, outcome = os.waitpid(-1, os.WNOHANG)
            if not pid:
                return
            with contextlib.suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
            with self.statuses.pop(pid) as status:
                with contextlib.suppress(KeyError):
                    self.selector.unregister(status)
                with contextlib.suppress(OSError):
                    send(status, os.waitstatus_to_exitcode(outcome))


def _run(channel: socket.socket) -> int:
    try:
        entry, payload = receive(channel)
        pkgutil.resolve_name(entry)(payload, lambda value=None: send(channel, (True, value)))
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException:
        send(channel, (False, traceback.format_exc()[-4000:]))
        return 1
    return 0


def _order(status: socket.socket) -> bytes:
    try:
        return status.recv(1)
    except OSError:
        return KILL


def _kill(pid: int) -> None:
    # The child may not have made its group yet.
    for kill in (os.kill, os.killpg):
        with contextlib.suppress(OSError):
            kill(pid, signal.SIGKILL)


def _die_at_end_of(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)
