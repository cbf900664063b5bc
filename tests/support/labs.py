"""Helpers for tests that watch a target's processes."""

import subprocess
import sys
import time
from contextlib import contextmanager

import psutil

OWNER = """
import pathlib, sys
from ato.targets import resolve
target = resolve(sys.argv[1], pathlib.Path.cwd())
target.prepare()
lab = target.start(1)
print(lab.pid, flush=True)
sys.stdin.read()
"""


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came to hold"
        time.sleep(0.02)
    return value


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def killed_owner(reference):
    """Gives the process ids of another process and of its lab, and sends that owner SIGKILL afterwards."""
    command = [sys.executable, "-c", OWNER, str(reference)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as owner:
        try:
            [pid] = owner.stdout.readline().split()
            yield owner.pid, None if pid == "None" else int(pid)
        finally:
            owner.kill()
