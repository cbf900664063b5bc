"""What the host allows a process, where that would otherwise pass for the agent's failure."""

import contextlib
import re
import resource
from pathlib import Path

USUAL_OPEN_FILES = 1024

_NO_FILES = re.compile(r"Too many open files|EMFILE", re.IGNORECASE)


def is_about_files(message: str) -> bool:
    return bool(_NO_FILES.search(message))


def ran_out_of_files(output: str) -> bool:
    """Whether a program says so on a host that allows it fewer than is usual."""
    return 0 <= _file_limit() < USUAL_OPEN_FILES and is_about_files(output)


def explained(message: str) -> str:
    """The message, with the remedy if it is about open files."""
    if is_about_files(message) and "ulimit" not in message:
        return f"{message}; the host allows {_file_limit()} open files, so raise ulimit -n"
    return message


def memory_kills() -> int:
    """How many processes the kernel has killed for lack of memory since it started."""
    with contextlib.suppress(OSError):
        if found := re.search(r"^oom_kill (\d+)", Path("/proc/vmstat").read_text(), re.MULTILINE):
            return int(found[1])
    return 0


def _file_limit() -> int:
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]
