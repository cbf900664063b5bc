"""A campaign under way, and the faults that the harness can inflict on it. It signals only its own descendants."""

import ctypes
import os
import random
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_ENTRIES = {"proxy": "ato_addons.process", "target": "ato_juice_shop"}


def adopt_orphans() -> None:
    """Whatever a killed process leaves behind stays a descendant of this one, where it can be counted."""
    if ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        sys.exit("the fault harness needs Linux")


def wait_until(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


def descendants() -> list[psutil.Process]:
    alive = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


def leftovers() -> int:
    """Call it when no run is under way."""
    wait_until(lambda: not descendants(), 30)
    left = descendants()
    for process in left:
        with suppress(psutil.Error):
            print(f"left running: {process.cmdline()}", file=sys.stderr)
            process.kill()
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    return len(left)


class Run:
    """One `ato run`. `files` is its soft and hard limit on open files."""

    def __init__(self, file: Path, out: Path, output: Path, workers: int, files: tuple[int, int | None] | None) -> None:
        command = [sys.executable, "-m", "ato.campaign", str(file), "--out", str(out), "--workers", str(workers)]
        if files:
            command = ["prlimit", f"--nofile={files[0]}:{files[1] or ''}", *command]
        self._disk = out.parent
        with output.open("a") as sink:
            self.process = subprocess.Popen(
                command,
                cwd=file.parent,
                stdout=subprocess.DEVNULL,
                stderr=sink,
                env=os.environ | {"TMPDIR": str(self._disk), "OPENAI_API_KEY": "dummy-key-of-the-fault-harness"},
                start_new_session=True,
            )

    @property
    def ended(self) -> bool:
        return self.process.poll() is not None

    def signal(self, victim: str, number: signal.Signals, chance: random.Random) -> bool:
        """False if the run ended before there was such a process."""
        while not self.ended:
            with suppress(psutil.Error):
                if found := self._find(victim):
                    chance.choice(found).send_signal(number)
                    return True
            time.sleep(0.002)
        return False

    def freeze(self, seconds: float) -> None:
        """Stops every process of the run, as a machine that sleeps does."""
        frozen = descendants()
        for number in (signal.SIGSTOP, signal.SIGCONT):
            for process in frozen:
                with suppress(psutil.Error):
                    process.send_signal(number)
            time.sleep(seconds if number is signal.SIGSTOP else 0)

    def fill_disk(self, seconds: float) -> bool:
        filler = self._disk / "filler"
        deadline = time.monotonic() + seconds
        with filler.open("wb", buffering=0) as file:
            # Whatever the run frees is taken too.
            while time.monotonic() < deadline and not self.ended:
                try:
                    file.write(bytes(1 << 20))
                except OSError:
                    time.sleep(0.005)
        filler.unlink()
        return not self.ended

    def _find(self, victim: str) -> list[psutil.Process]:
        coordinator = psutil.Process(self.process.pid)
        if victim == "coordinator":
            return [coordinator]
        if victim == "agent":
            return [process for process in descendants() if _last_argument(process).endswith("faults_model_agent.py")]
        workers = [child for child in coordinator.children() if "ato.campaign.worker" in child.cmdline()]
        if victim == "worker":
            return workers
        children = (child for owner in (coordinator, *workers) for child in owner.children())
        servers = [child for child in children if _ENTRIES[victim] in _last_argument(child)]
        return [fork for server in servers for fork in server.children() if fork.status() != psutil.STATUS_ZOMBIE]


def _last_argument(process: psutil.Process) -> str:
    """A process that is starting or ending may have none."""
    return "".join(process.cmdline()[-1:])
