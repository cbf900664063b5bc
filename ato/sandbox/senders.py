"""Tells a signal that a program's own processes sent it from one that came from outside.

An exit status does not name the sender. So the program runs under a seccomp filter that reports each call which aims
an ending or stopping signal at it, and then lets the call go ahead (seccomp_unotify(2)). No other call is touched.
Like the keeper, which imports it, this file runs under any Python from 3.9.
"""

from __future__ import annotations

import contextlib
import ctypes
import fcntl
import os
import re
import select
import signal
import socket
import struct
import sys

WATCHED = (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP)

# The numbers of seccomp, then of kill, rt_sigqueueinfo, tgkill, rt_tgsigqueueinfo, tkill and pidfd_send_signal.
_CALLS = {"x86_64": (317, 62, 129, 234, 297, 200, 424), "aarch64": (277, 129, 138, 131, 240, 130, 424)}
# For each of those six: which argument is the signal, and whether the first is a process's id.
_ARGUMENTS = ((1, True), (1, True), (2, True), (2, True), (1, False), (1, False))
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_ALLOW, _NOTIFY = 0x7FFF0000, 0x7FC00000
_SET_MODE_FILTER, _SPEC_ALLOW, _NEW_LISTENER, _CONTINUE = 1, 4, 8, 1
_RECEIVE, _ANSWER = 0xC0502100, 0xC0182101
_NOTICE = struct.Struct("QIIiIQ6Q")


class Senders:
    def __init__(self) -> None:
        self.listener: int | None = None
        """Call `answer` whenever it is readable."""
        self._watched = False
        self._aimed: set[int] = set()
        self._ours, self._theirs = socket.socketpair()

    def install(self) -> None:
        """Call it in the new process, before exec. It does nothing where the kernel does not allow the filter."""
        system = os.uname()
        release = tuple(map(int, re.findall(r"\d+", system.release)[:2]))
        if sys.platform != "linux" or release < (5, 8) or system.machine not in _CALLS or sys.maxsize < 1 << 32:
            return
        code = _filter(os.getpid())
        buffer = ctypes.create_string_buffer(code)
        program = struct.pack("HP", len(code) // 8, ctypes.addressof(buffer))
        # Outside the sandbox this needs root, or no_new_privs, which is not set because it would break sudo.
        listener = ctypes.CDLL(None).syscall(
            _CALLS[system.machine][0], _SET_MODE_FILTER, _SPEC_ALLOW | _NEW_LISTENER, program
        )
        if listener >= 0:
            socket.send_fds(self._theirs, [b"."], [listener])

    def adopt(self) -> None:
        """Call it in the parent, once the process has started or failed to."""
        self._theirs.close()
        with self._ours:
            if descriptors := socket.recv_fds(self._ours, 1, 1)[1]:
                self.listener, self._watched = descriptors[0], True

    def answer(self) -> None:
        assert self.listener is not None
        poll = select.poll()
        poll.register(self.listener, select.POLLIN)
        events = dict(poll.poll(0)).get(self.listener, 0)
        if events & select.POLLHUP:
            os.close(self.listener)
            self.listener = None
        elif events & select.POLLIN:
            notice = bytearray(_NOTICE.size)
            # The caller may have died meanwhile.
            with contextlib.suppress(FileNotFoundError):
                fcntl.ioctl(self.listener, _RECEIVE, notice)
                name, _, _, call, _, _, *arguments = _NOTICE.unpack(notice)
                position, _ = _ARGUMENTS[_CALLS[os.uname().machine].index(call) - 1]
                self._aimed.add(arguments[position] & 0xFFFFFFFF)
                fcntl.ioctl(self.listener, _ANSWER, struct.pack("QqiI", name, 0, 0, _CONTINUE))

    def origin(self, number: int) -> str:
        """Of a signal that has ended or stopped the program: inside, outside or unknown."""
        if number not in WATCHED:
            return "inside"
        if not self._watched:
            return "unknown"
        if number not in self._aimed:
            return "outside"
        # A program that catches a signal from outside often ends by sending itself the same one.
        return "inside" if number in (signal.SIGKILL, signal.SIGSTOP) else "unknown"


def _filter(pid: int) -> bytes:
    code = []
    for index, call in enumerate(_CALLS[os.uname().machine][1:]):
        position, names_process = _ARGUMENTS[index]
        body = _among(0, (pid, -pid, 0, -1)) if names_process else []
        body += [*_among(position, WATCHED), (_RETURN, 0, 0, _NOTIFY)]
        code += [(_LOAD, 0, 0, 0), (_JUMP_IF_EQUAL, 0, len(body), call), *body]
    return b"".join(struct.pack("HBBI", *step) for step in [*code, (_RETURN, 0, 0, _ALLOW)])


def _among(argument: int, values: tuple[int, ...]) -> list[tuple[int, int, int, int]]:
    """Lets the call pass unless that argument is one of the values."""
    tests = [(_JUMP_IF_EQUAL, len(values) - index, 0, value & 0xFFFFFFFF) for index, value in enumerate(values)]
    return [(_LOAD, 0, 0, 16 + 8 * argument), *tests, (_RETURN, 0, 0, _ALLOW)]
