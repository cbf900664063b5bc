"""Finds out, from inside a workspace, whether its programs have reached one of their caps.

Like the keeper, which imports it, this file runs under any Python from 3.9.
"""

from __future__ import annotations

import contextlib
import glob
import os
import re
import stat
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

_CGROUP = "/sys/fs/cgroup"
_NOTICEABLE_BYTES = 1 << 20


class Process(NamedTuple):
    pid: int
    parent: int
    stopped: bool
    threads: int
    resident: int


def descendants() -> list[Process]:
    children: dict[int, list[Process]] = {}
    for process in _processes():
        children.setdefault(process.parent, []).append(process)
    family = children.pop(os.getpid(), [])
    for member in family:
        family.extend(children.pop(member.pid, []))
    return family


class Meter:
    """Caps are in bytes or processes, and one that is absent is not checked.

    `settings` has the `caps`, the names of those that the kernel has `enforced`, the `disks` whose whole use counts,
    and the `volumes` whose files count.
    """

    def __init__(self, settings: dict[str, Any], layer: Layer | None) -> None:
        self._caps: dict[str, int] = settings["caps"]
        self._enforced, self._disks, self._volumes = settings["enforced"], settings["disks"], settings["volumes"]
        self._layer = layer
        self._at_start = self._stored()
        self.printed = 0
        """Bytes of output so far."""

    def reached(self) -> str | None:
        """The name of a cap that has been reached."""
        polled = {"memory", "processes"}.intersection(self._caps).difference(self._enforced)
        family = descendants() if polled else []
        checks: dict[str, Callable[[int], bool]] = {
            "memory": lambda cap: _holds_more(family, cap) if "memory" in polled else _killed_at(cap),
            "processes": lambda cap: sum(each.threads for each in family) > cap if "processes" in polled else _denied(),
            "disk": lambda cap: self._stored() - self._at_start + (self._layer.size() if self._layer else 0) > cap,
            "output": lambda cap: self.printed > cap,
        }
        return next((name for name, cap in self._caps.items() if checks[name](cap)), None)

    def _stored(self) -> int:
        used = sum((disk.f_blocks - disk.f_bfree) * disk.f_frsize for disk in map(os.statvfs, self._disks))
        walked = (entry for volume in self._volumes for entry in os.walk(volume))
        return used + sum(_size(os.path.join(parent, name)) for parent, _, names in walked for name in names)


class Layer:
    """What a container has added to its image.

    Only the engine knows it all, and may take many seconds to say. So the engine is asked only once the disk that it
    shares with other containers has lost enough room, and meanwhile the files that were seen being written count.
    """

    def __init__(self, cap: int, volumes: list[str]) -> None:
        self._cap, self._elsewhere = cap, ("/dev/", "/memfd:", *(os.path.join(volume, "") for volume in volumes))
        self._began, self._free = time.time(), _free("/")
        self._seen: set[str] = set()
        self._lost = self._in_seen = self._deleted = 0
        self.measured = 0
        """The engine's last answer."""

    def size(self) -> int:
        free = _free("/")
        self._lost += max(0, self._free - free)
        if abs(self._free - free) > _NOTICEABLE_BYTES:
            self._look()
        self._free = free
        return max(self.measured, self._in_seen) + self._deleted

    def needs_measuring(self) -> bool:
        """True once for each time that the container could have passed its cap."""
        if due := self._lost > max(self._cap - self.measured, self._cap // 20):
            self._lost = 0
        return due

    def _look(self) -> None:
        deleted = {}
        for link in (each for process in descendants() for each in glob.glob(f"/proc/{process.pid}/fd/*")):
            with contextlib.suppress(OSError):
                path, file = os.readlink(link), os.stat(link)
                if stat.S_ISREG(file.st_mode) and file.st_mtime >= self._began and not path.startswith(self._elsewhere):
                    if file.st_nlink:
                        self._seen.add(path)
                    else:
                        deleted[file.st_ino] = file.st_blocks * 512
        self._in_seen, self._deleted = sum(map(_size, self._seen)), sum(deleted.values())


def _processes() -> Iterator[Process]:
    if sys.platform != "linux":
        listing = subprocess.run(["/bin/ps", "-A", "-o", "pid=,ppid=,state=,rss="], capture_output=True).stdout
        for pid, parent, state, kilobytes in map(bytes.split, listing.splitlines()):
            yield Process(int(pid), int(parent), state.startswith(b"T"), 1, int(kilobytes) << 10)
        return
    page = os.sysconf("SC_PAGE_SIZE")
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
            yield Process(int(name), int(fields[1]), fields[0] == b"T", int(fields[17]), int(fields[21]) * page)


def _holds_more(family: list[Process], cap: int) -> bool:
    """The second sum counts a page that several processes share only once, and takes far longer."""
    if sum(each.resident for each in family) <= cap:
        return False
    shares = ((_number(f"/proc/{each.pid}/smaps_rollup", "Pss:"), each) for each in family)
    return sum(each.resident if share is None else share << 10 for share, each in shares) > cap


def _killed_at(cap: int) -> bool:
    """Whether the kernel has killed a process because of the container's own limit, and not for the host's sake."""
    if (at_limit := _number(f"{_CGROUP}/memory.events", "oom ")) is not None:
        return bool(at_limit and _number(f"{_CGROUP}/memory.events", "oom_kill "))
    # The first version of cgroups counts the two causes together.
    killed = _number(f"{_CGROUP}/memory/memory.oom_control", "oom_kill ")
    return bool(killed) and (_number(f"{_CGROUP}/memory/memory.max_usage_in_bytes") or 0) > 0.95 * cap


def _denied() -> bool:
    """Whether the kernel has refused the container a further process."""
    return any(_number(f"{_CGROUP}/{name}", "max ") for name in ("pids.events", "pids/pids.events"))


def _size(path: str) -> int:
    try:
        return os.lstat(path).st_blocks * 512
    except OSError:
        return 0


def _free(folder: str) -> int:
    disk = os.statvfs(folder)
    return disk.f_bfree * disk.f_frsize


def _number(path: str, label: str = "") -> int | None:
    """What follows the label at the start of a line. None if there is no such file or line."""
    with contextlib.suppress(OSError), open(path, encoding="utf-8") as file:
        if found := re.search(rf"^{label} *(\d+)", file.read(), re.MULTILINE):
            return int(found[1])
    return None
