"""The first process of a workspace: starts programs on request, and ends them all when its owner goes.

This file runs on its own under any Python from 3.9, and can be read from inside. Standard input is a socket to the
owner, so the owner's death, however sudden, shows here as the end of that input.
"""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36


def send(channel: socket.socket, message: dict[str, Any], descriptors: Sequence[int] = ()) -> None:
    data = json.dumps(message).encode()
    header = len(data).to_bytes(4, "big")
    if descriptors:
        socket.send_fds(channel, [header], descriptors)
    else:
        channel.sendall(header)
    channel.sendall(data)


def receive(channel: socket.socket) -> tuple[dict[str, Any], list[int]]:
    header, descriptors, _, _ = socket.recv_fds(channel, 4, 8)
    if len(header) < 4:
        raise EOFError
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    size, data = int.from_bytes(header, "big"), b""
    while len(data) < size:
        chunk = channel.recv(min(size - len(data), 1 << 20))
        if not chunk:
            raise EOFError
        data += chunk
    return json.loads(data), descriptors


def parents() -> dict[int, int]:
    if sys.platform != "linux":
        rows = subprocess.run(["/bin/ps", "-A", "-o", "pid=,ppid="], capture_output=True).stdout.splitlines()
        return {int(row.split()[0]): int(row.split()[1]) for row in rows}
    found = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
            found[int(name)] = int(file.read().rpartition(b")")[2].split()[1])
    return found


def end_descendants(leaders: list[subprocess.Popen[bytes]]) -> None:
    """Orphans are handed to this process, so it has a child for as long as anything that it started lives."""
    while True:
        table, family = parents(), [os.getpid()]
        for member in family:
            family.extend(pid for pid, parent in table.items() if parent == member)
        # Where orphans are not handed over, their process group is all that still ties them to us.
        groups = [] if sys.platform == "linux" else [-leader.pid for leader in leaders]
        for pid in family[1:] + groups:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        try:
            os.waitpid(-1, 0)
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            leaders.clear()
            return


def set_up(channel: socket.socket, request: dict[str, Any]) -> None:
    os.chdir(request["workspace"])
    listeners = [socket.create_server(("127.0.0.1", port), backlog=512) for port in request["ports"]]
    workspace = os.open(".", os.O_RDONLY)
    send(channel, {}, [workspace, *(listener.fileno() for listener in listeners)])
    os.close(workspace)
    for listener in listeners:
        listener.close()


def start(request: dict[str, Any], outputs: list[int]) -> subprocess.Popen[bytes]:
    try:
        for path, text in request["files"].items():
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "w", encoding="utf-8", errors="backslashreplace") as file:
                file.write(text)
        return subprocess.Popen(
            request["argv"],
            env=request["env"],
            stdin=subprocess.DEVNULL,
            stdout=outputs[0],
            stderr=outputs[1],
            start_new_session=True,
        )
    finally:
        for descriptor in outputs:
            os.close(descriptor)


def serve(channel: socket.socket, leaders: list[subprocess.Popen[bytes]]) -> None:
    owner = os.getppid()
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    # A fork of the owner may keep the socket open after the owner has died.
    while os.getppid() == owner:
        ready = select.select([channel.fileno(), woken], [], [], 1)[0]
        if woken in ready:
            os.read(woken, 4096)
            with contextlib.suppress(ChildProcessError):
                while (child := os.waitpid(-1, os.WNOHANG))[0]:
                    if leaders and child[0] == leaders[-1].pid:
                        send(channel, {"exit": os.waitstatus_to_exitcode(child[1])})
        if channel.fileno() in ready:
            request, descriptors = receive(channel)
            if "argv" not in request:
                end_descendants(leaders)
                send(channel, {"ended": True})
                continue
            try:
                leaders.append(start(request, descriptors))
            except (OSError, ValueError) as error:
                send(channel, {"error": str(error)})


def main() -> None:
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    # The kernel shields the first process of a namespace from signals only while it has no handler for them.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if os.getpid() != 1:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    channel = socket.socket(fileno=0)
    leaders: list[subprocess.Popen[bytes]] = []
    try:
        with contextlib.suppress(EOFError, ConnectionError):
            set_up(channel, receive(channel)[0])
            serve(channel, leaders)
    finally:
        end_descendants(leaders)
        if sys.argv[1:]:
            import shutil

            shutil.rmtree(sys.argv[1], ignore_errors=True)


if __name__ == "__main__":
    main()
