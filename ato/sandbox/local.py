"""Sandboxes whose keeper is a child of this process, and the plainest of them, which confines nothing."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from typing import IO, Any

from ato.sandbox import keeper
from ato.sandbox.base import PATIENCE_SECONDS, Cap, Caps, Sandbox
from ato.sandbox.programs import SYSTEM_PATH


class LocalSandbox(Sandbox):
    def __init__(self, caps: Caps, archive: IO[bytes] | None = None) -> None:
        """`archive` is a tar file of what the workspace's folder starts with."""
        super().__init__(caps)
        self._archive = archive

    @property
    def pid(self) -> int:
        """Of the keeper, or of the program that runs the keeper."""
        return self._process.pid

    def command(self, cleanup: contextlib.ExitStack) -> tuple[Sequence[str], Sequence[int]]:
        """The command that runs the keeper, and descriptors that are handed over to it and then closed."""
        raise NotImplementedError

    def launch(self, cleanup: contextlib.ExitStack) -> socket.socket:
        argv, descriptors = self.command(cleanup)
        with contextlib.ExitStack() as handed:
            for descriptor in descriptors:
                handed.callback(os.close, descriptor)
            ours, theirs = socket.socketpair()
            cleanup.enter_context(ours)
            self._process = subprocess.Popen(
                argv,
                # Unlike bubblewrap's --clearenv, this leaves nothing of ours in any /proc/*/environ.
                env={"LANG": "C.UTF-8"},
                stdin=handed.enter_context(theirs).fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.PIPE,
                pass_fds=[*descriptors, *([self._archive.fileno()] if self._archive else [])],
                # Ctrl-C in a terminal must not reach the programs before the episode is saved.
                start_new_session=True,
            )
        cleanup.callback(self._dismiss, ours)
        return ours

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"archive": self._archive.fileno() if self._archive else None}

    def post_mortem(self) -> tuple[Cap | None, str]:
        try:
            words = self._process.communicate(timeout=5)[1].decode(errors="replace").strip().splitlines()
        except subprocess.TimeoutExpired:
            words = ["it does not answer"]
        return None, words[-1] if words else f"status {self._process.returncode}"

    def _dismiss(self, stream: socket.socket) -> None:
        with contextlib.suppress(OSError):
            stream.shutdown(socket.SHUT_RDWR)
        with self._process:
            try:
                self._process.wait(PATIENCE_SECONDS)
            except subprocess.TimeoutExpired:
                self._process.kill()


class Unconfined(LocalSandbox):
    """Temporary folders, and the user's own rights and network."""

    isolated = False

    def command(self, cleanup: contextlib.ExitStack) -> tuple[Sequence[str], Sequence[int]]:
        root = os.path.realpath(tempfile.mkdtemp(prefix="episode-"))
        cleanup.callback(shutil.rmtree, root, ignore_errors=True)
        folders = [root + folder for folder in (self.folder, self.home, self.temp, self.task)]
        self.folder, self.home, self.temp, self.task = folders
        for folder in folders:
            os.makedirs(folder)
        return [sys.executable, "-I", "-S", keeper.__file__, root], []

    def environment(self) -> dict[str, str]:
        return super().environment() | {"PATH": os.environ.get("PATH", SYSTEM_PATH)}
