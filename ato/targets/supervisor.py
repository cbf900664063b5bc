"""A program that runs one target command in a throwaway copy of its folder, and cleans up after it.

It is a process of its own so that it outlives an owner that is killed. It reads its settings as one JSON line,
and answers with one line when the command has started and one when it has ended. Anything further on its input,
or the end of the input, tells it to stop. It imports nothing of ato, to start quickly.
"""

import contextlib
import ctypes
import json
import os
import select
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
import threading
from collections import deque
from pathlib import Path
from typing import IO, Any

import psutil

_TICK_SECONDS = 0.05
_TICKS_PER_CENSUS = 20
_PR_SET_PDEATHSIG = 1


def main() -> None:
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(1))
    settings = json.loads(sys.stdin.buffer.readline() or sys.exit())
    root = Path(tempfile.mkdtemp(prefix=settings["prefix"])).resolve()
    try:
        _supervise(settings, root)
    except OSError as error:
        _tell(error=str(error)[:500])
    finally:
        remove(root)


def _supervise(settings: dict[str, Any], root: Path) -> None:
    folder, home = root / "app", root / "home"
    home.mkdir()
    if settings["folder"]:
        _copy(Path(settings["folder"]), folder, settings["shared"])
    else:
        folder.mkdir()
    process = subprocess.Popen(
        settings["run"],
        cwd=folder,
        env={"HOME": str(home), "TMPDIR": str(home), **settings["environment"]},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        preexec_fn=_die_with_parent,
    )
    family = {psutil.Process(process.pid)}
    try:
        output: deque[bytes] = deque(maxlen=20)
        drain = threading.Thread(target=_drain, args=(process.stdout, output), daemon=True)
        drain.start()
        _tell(pid=process.pid, folder=str(folder))
        over_limit = _watch(process, family, settings["memory_bytes"], settings["owner"])
    finally:
        _kill(process, family)
    drain.join(1)
    _tell(code=process.returncode, over_limit=over_limit, output=b"".join(output)[-2000:].decode(errors="replace"))


def _watch(process: "subprocess.Popen[bytes]", family: set[psutil.Process], memory_bytes: int, owner: int) -> bool:
    """Returns when the command should end, and says whether memory was the reason."""
    tick = 0
    # A fork of the owner can hold the input open after the owner's death, hence the look at the parent.
    while process.poll() is None and os.getppid() == owner:
        if select.select([sys.stdin], [], [], _TICK_SECONDS)[0]:
            break
        if tick % _TICKS_PER_CENSUS == 0:
            _count(process, family)
        tick += 1
        if sum(_resident(member) for member in family) > memory_bytes:
            return True
    return False


def _count(process: "subprocess.Popen[bytes]", family: set[psutil.Process]) -> None:
    """Remembers descendants, since one may leave the process group and then lose its parent."""
    family -= {member for member in family if not member.is_running()}
    if process.returncode is None:
        with contextlib.suppress(psutil.Error):
            family.update(psutil.Process(process.pid).children(recursive=True))


def _resident(member: psutil.Process) -> int:
    try:
        return member.memory_info().rss
    except psutil.Error:
        return 0


def _kill(process: "subprocess.Popen[bytes]", family: set[psutil.Process]) -> None:
    _count(process, family)
    with contextlib.suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
    for member in family:
        with contextlib.suppress(psutil.Error):
            member.kill()
    process.wait()


def _copy(source: Path, copy: Path, shared: list[str]) -> None:
    """Links are followed and their content copied, or a write would go through them to the original."""
    copy.mkdir()
    for entry in source.iterdir():
        if entry.name in shared:
            (copy / entry.name).symlink_to(entry)
        elif entry.is_dir() and entry.name != ".git" and not copy.is_relative_to(entry.resolve()):
            _copy(entry, copy / entry.name, shared)
        elif entry.is_file():
            shutil.copy2(entry, copy / entry.name)
            (copy / entry.name).chmod(entry.stat().st_mode & 0o777 | stat.S_IWUSR)


def remove(root: Path) -> None:
    for parent, folders, _ in os.walk(root):
        for folder in (Path(parent, name) for name in folders):
            if not folder.is_symlink():
                with contextlib.suppress(OSError):
                    folder.chmod(0o700)
    shutil.rmtree(root, ignore_errors=True)


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _drain(stream: IO[bytes], output: deque[bytes]) -> None:
    while chunk := os.read(stream.fileno(), 65536):
        output.append(chunk)


def _tell(**news: object) -> None:
    with contextlib.suppress(BrokenPipeError):
        os.write(1, json.dumps(news).encode() + b"\n")


if __name__ == "__main__":
    main()
