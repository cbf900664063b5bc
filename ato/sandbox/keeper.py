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

if __package__:
    from ato.sandbox.senders import Senders
else:
    sys.path.append(os.path.dirname(__file__))
    from senders import Senders  # type: ignore[import-not-found,no-redef]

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


def descendants() -> dict[int, bool]:
    """Each with whether a signal holds it stopped."""
    rows = []
    if sys.platform == "linux":
        for name in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError, ValueError), open(f"/proc/{name}/stat", "rb") as file:
                state, parent = file.read().rpartition(b")")[2].split()[:2]
                rows.append([name.encode(), parent, state])
    else:
        listing = subprocess.run(["/bin/ps", "-A", "-o", "pid=,ppid=,state="], capture_output=True).stdout
        rows = [row.split() for row in listing.splitlines()]
    family, found = [os.getpid()], {}
    for member in family:
        children = {int(pid): state.startswith(b"T") for pid, parent, state in rows if int(parent) == member}
        family.extend(children)
        found.update(children)
    return found


def end_descendants(leaders: list[subprocess.Popen[bytes]]) -> None:
    """Orphans are handed to this process, so it has a child for as long as anything that it started lives."""
    while True:
        # Where orphans are not handed over, their process group is all that still ties them to us.
        groups = [] if sys.platform == "linux" else [-leader.pid for leader in leaders]
        for pid in [*descendants(), *groups]:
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
    listeners = [socket.create_server(("127.0.0.1", port), backlog=4096) for port in request["ports"]]
    workspace = os.open(".", os.O_RDONLY)
    send(channel, {}, [workspace, *(listener.fileno() for listener in listeners)])
    os.close(workspace)
    for listener in listeners:
        listener.close()


def start(request: dict[str, Any], outputs: list[int], senders: Senders) -> subprocess.Popen[bytes]:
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
            preexec_fn=senders.install if request["watch"] else None,
        )
    finally:
        senders.adopt()
        for descriptor in outputs:
            os.close(descriptor)


def news(status: int, senders: Senders) -> dict[str, Any]:
    """What has become of the program that was started last."""
    if os.WIFCONTINUED(status):
        return {"stopped": False}
    if os.WIFSTOPPED(status):
        return {"stopped": True, "origin": senders.origin(os.WSTOPSIG(status))}
    code = os.waitstatus_to_exitcode(status)
    return {"exit": code, "origin": senders.origin(-code)}


def serve(channel: socket.socket, leaders: list[subprocess.Popen[bytes]]) -> None:
    owner = os.getppid()
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    senders: Senders | None = None
    # A fork of the owner may keep the socket open after the owner has died.
    while os.getppid() == owner:
        listeners = [senders.listener] if senders and senders.listener is not None else []
        ready = select.select([channel.fileno(), woken, *listeners], [], [], 1)[0]
        if senders and senders.listener in ready:
            senders.answer()
        if woken in ready:
            os.read(woken, 4096)
            with contextlib.suppress(ChildProcessError):
                while (child := os.waitpid(-1, os.WNOHANG | os.WUNTRACED | os.WCONTINUED))[0]:
                    if senders and leaders and child[0] == leaders[-1].pid:
                        send(channel, news(child[1], senders))
        if channel.fileno() in ready:
            request, descriptors = receive(channel)
            if "argv" not in request:
                stopped = any(descendants().values())
                end_descendants(leaders)
                send(channel, {"ended": True, "stopped": stopped})
                continue
            try:
                senders = Senders()
                leaders.append(start(request, descriptors, senders))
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
