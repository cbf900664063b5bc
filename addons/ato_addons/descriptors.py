"""The limit on open files. Each connection through the proxy takes two, and macOS starts a process with 256."""

import contextlib
import errno
import resource

# The most that macOS grants.
_WANTED = 10240
_SHORTAGES = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM, errno.EADDRNOTAVAIL)


def raise_limit() -> int:
    """Raises this process's soft limit as far as is of use, and returns it. Its later children inherit it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _WANTED:
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard if 0 <= hard < _WANTED else _WANTED, hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


def shortage(error: str) -> str | None:
    """The cause in words, if this text of an `OSError` says that the host has no room for another socket."""
    if error.startswith(f"[Errno {errno.EMFILE}]"):
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        return f"it ran out of file descriptors at the limit of {limit}; raise the limit with `ulimit -n`"
    if error.startswith(tuple(f"[Errno {number}]" for number in _SHORTAGES)):
        return f"the host has no room for another connection: {error}"
    return None
