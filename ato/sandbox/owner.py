"""Marks containers and folders with the process that made them, so that only a dead run's are removed."""

import hashlib
import os
import socket
from contextlib import suppress

import psutil


def mark() -> str:
    return f"{_place()}-{os.getpid()}"


def is_dead(owner: str) -> bool:
    """False whenever in doubt: a mark from another machine, user or container says nothing about processes here."""
    place, _, pid = owner.partition("-")
    if place != _place() or not pid.isdecimal():
        return False
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
    except psutil.Error:
        return False


def _place() -> str:
    namespace = ""
    with suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")
    return hashlib.sha256(f"{socket.gethostname()} {os.getuid()} {namespace}".encode()).hexdigest()[:12]
