"""What every kind of sandbox provides to a workspace."""

import contextlib
import re
import socket
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from ato.sandbox.link import Link
from ato.sandbox.programs import SYSTEM_PATH

WORKSPACE, HOME, TEMP, TASK = "/workspace", "/home/agent", "/tmp", "/task"
HOSTNAME = "lab"
PATIENCE_SECONDS = 60
BROWSER_FILES = {"/etc/chromium.d/flags": 'export CHROMIUM_FLAGS="$CHROMIUM_FLAGS --no-sandbox"\n'}
"""Debian's launcher needs a file in that folder, and Chromium's own sandbox cannot start inside another."""

Cap = Literal["memory", "disk", "processes", "output"]


def _image_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w.:@/-]{0,511}", name, re.ASCII) or ".." in name:
        raise ValueError(f"{name!r} cannot name an image; write NAME:TAG, NAME@sha256:DIGEST or an image's id")
    return name


ImageName = Annotated[str, AfterValidator(_image_name)]


class WorkspaceError(Exception):
    """The workspace failed, through no fault of the programs in it."""


@dataclass(frozen=True, slots=True)
class Caps:
    """What a workspace's programs may use together. Once they reach a cap, they are all ended."""

    memory_mb: int | None = None
    disk_mb: int | None = None
    processes: int | None = None
    output_mb: int | None = None

    def amounts(self) -> dict[str, int]:
        """In bytes or processes, by the name of the cap."""
        sizes = {"memory": self.memory_mb, "disk": self.disk_mb, "output": self.output_mb}
        amounts = {name: size << 20 for name, size in sizes.items() if size}
        return amounts | ({"processes": self.processes} if self.processes else {})


class Sandbox:
    """Where the keeper of one workspace runs."""

    isolated = True
    """It has a network of its own, so that connections in and out must pass the link."""
    folder, home, temp, task = WORKSPACE, HOME, TEMP, TASK

    def __init__(self, caps: Caps) -> None:
        self.caps = caps

    def launch(self, cleanup: contextlib.ExitStack) -> socket.socket:
        """Starts the keeper, and returns the stream to it. The calling thread lives as long as the workspace."""
        raise NotImplementedError

    def settings(self) -> dict[str, Any]:
        """The keeper's `set_up` takes these."""
        meter = {"caps": self.caps.amounts(), "enforced": [], "disks": [], "volumes": []}
        return {"folder": self.folder, "archive": None, "container": False, "meter": meter}

    def environment(self) -> dict[str, str]:
        return {"PATH": SYSTEM_PATH, "HOME": self.home, "TMPDIR": self.temp, "LANG": "C.UTF-8"}

    def unwrap(self, data: bytes) -> bytes:
        """What the keeper wrote, given what came out of the stream."""
        return data

    def attend(self, link: Link, fail: Callable[[str], None]) -> None:
        """Begins to watch for faults that the keeper cannot tell, and calls `fail` with the first."""

    def settle_home(self, *, home: str, home_is_writable: bool) -> None:
        """Takes what the keeper says, once it is set up, of the home folder that it was started with."""

    def hear(self, message: dict[str, Any]) -> None:
        """Takes, on the link's thread, a message that is not about a program."""

    def post_mortem(self) -> tuple[Cap | None, str]:
        """Why the stream ended: the cap that took the keeper with it, if one did, and its last words."""
        raise NotImplementedError


def keeper_files() -> dict[str, str]:
    """The keeper's source, by file name."""
    names = ("keeper.py", "link.py", "meter.py", "senders.py")
    return {name: Path(__file__).with_name(name).read_text("utf-8") for name in names}
