"""The Docker engine: reaching it, getting an image, and removing what dead runs left there.

Run as a program, this module waits for its owner to die and then removes that owner's containers. The Docker SDK is
imported only when it is used, since that takes as long as several episodes on the embedded shop.
"""

import contextlib
import functools
import logging
import os
import re
import select
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

from ato.sandbox import owner
from ato.sandbox.base import WorkspaceError

OWNER_LABEL = "ato.target.owner"
"""On the containers of targets and agents alike."""

_LIMITS = {"MemoryLimit": "memory", "CpuCfsQuota": "processors", "PidsLimit": "processes"}

_MADE, _REMOVED = b"+", b"-"
_watchers_lock = threading.Lock()


class SocketDenied(WorkspaceError):
    """An engine is there, but this user may not talk to it."""


@contextlib.contextmanager
def faults(doing: str) -> Iterator[None]:
    from docker.errors import DockerException
    from urllib3.exceptions import HTTPError

    try:
        yield
    # The SDK lets the errors of `requests` through, which are OSErrors, and in a stream those of urllib3.
    except (DockerException, OSError, HTTPError) as error:
        cause = str(getattr(error, "explanation", None) or error)
        # The SDK gives the socket's error only as text.
        if "PermissionError" in cause:
            raise SocketDenied(
                "Docker: permission to use the engine's socket is denied; add this user to the docker group and "
                "log in again, or set DOCKER_HOST to a rootless engine"
            ) from error
        raise WorkspaceError(f"Docker: cannot {doing}: {cause}") from error


def connect(*, timeout: float = 120) -> Any:
    """The SDK's low-level client."""
    import docker

    with faults("reach an engine (start Docker, or set DOCKER_HOST)"):
        api = docker.from_env(timeout=timeout).api
    if not is_local(api.base_url):
        api.close()
        raise WorkspaceError("Docker: the engine must be on this machine; set DOCKER_HOST to its Unix socket")
    return api


def is_local(base_url: str) -> bool:
    """The SDK names a Unix socket `localhost`, and an SSH connection `ssh`."""
    parts = urlsplit(base_url)
    return parts.hostname in ("localhost", "127.0.0.1", "::1") and parts.scheme != "https"


def info() -> dict[str, Any]:
    """What the engine says of itself."""
    return _info(os.environ.get("DOCKER_HOST"))


def missing_limits() -> list[str]:
    """What this engine says that it cannot limit. A rootless one often lacks the cpu controller."""
    return [name for key, name in _LIMITS.items() if info().get(key) is False]


@functools.cache
def warn_once(text: str) -> None:
    logging.getLogger(__name__).warning("warning: Docker: %s", text)


def has_image(api: Any, image: str) -> bool:
    from docker.errors import ImageNotFound

    with faults(f"inspect {image}"), contextlib.suppress(ImageNotFound):
        return bool(api.inspect_image(image))
    return False


def pull(api: Any, image: str) -> None:
    """Does nothing if the engine has the image."""
    if has_image(api, image):
        return
    if image.startswith("sha256:"):
        raise WorkspaceError(f"Docker: there is no local image {image}; build it first")
    doing = f"find the image {image} here, nor pull it"
    with faults(doing):
        # The engine answers 200 and reports a failure inside the stream.
        for progress in api.pull(image, stream=True, decode=True):
            if "error" in progress or "errorDetail" in progress:
                cause = progress.get("error") or progress["errorDetail"].get("message")
                raise WorkspaceError(f"Docker: cannot {doing}: {cause}")
        api.inspect_image(image)


def pin(image: str) -> str:
    """A name for the image that will always mean the same one: its registry's digest, or else its id.

    A name that is such already is returned as it is, with no engine. A tag that the engine lacks is pulled.
    """
    if re.fullmatch(r"(\S+@)?sha256:[0-9a-f]{64}", image):
        return image
    with connect() as api, faults(f"inspect {image}"):
        pull(api, image)
        found = api.inspect_image(image)
    return str(min(found.get("RepoDigests") or [found["Id"]]))


def create(api: Any, image: str, **settings: Any) -> str:
    """Makes a container that is removed when this process dies, and returns its id."""
    _tell_watcher(_MADE)
    # By default the SDK hands the user's proxy settings, passwords included, to the container.
    created = api.create_container(image, labels={OWNER_LABEL: owner.mark()}, use_config_proxy=False, **settings)
    for warning in created.get("Warnings") or ():
        warn_once(warning)
    return str(created["Id"])


def discard(api: Any, container: str) -> None:
    """Removes a container that `create` made."""
    if _remove(api, container):
        _tell_watcher(_REMOVED)


def output_of(image: str, argv: Sequence[str]) -> bytes:
    """The standard output of a program in an image, which is pulled if need be."""
    with connect() as api, faults(f"run {image}"), contextlib.ExitStack() as cleanup:
        pull(api, image)
        host = api.create_host_config(network_mode="none", cap_drop=["ALL"], log_config={"Type": "none"})
        container = create(api, image, entrypoint=list(argv), host_config=host)
        cleanup.callback(discard, api, container)
        stream = cleanup.enter_context(contextlib.closing(api.attach(container, stderr=False, stream=True)))
        api.start(container)
        output = b"".join(stream)
        if code := api.wait(container)["StatusCode"]:
            raise WorkspaceError(f"Docker: {argv[0]} in {image} ended with exit code {code}")
        return output


def remove_leftovers(api: Any, doomed: Callable[[str], bool] = owner.is_dead) -> None:
    """Removes the containers whose owner's mark is `doomed`."""
    with faults("remove the containers of earlier runs"):
        for container in api.containers(all=True, filters={"label": OWNER_LABEL}):
            if doomed(container["Labels"][OWNER_LABEL]):
                _remove(api, container["Id"])


def _remove(api: Any, container: str) -> bool:
    """An engine that has gone must not cost a finished episode, and the next run removes what is left."""
    with contextlib.suppress(WorkspaceError), faults("remove a container"):
        api.remove_container(container, force=True, v=True)
        return True
    return False


def _tell_watcher(news: bytes) -> None:
    # A second watcher, dropped by the cache, would see its input close and remove the containers at once.
    with _watchers_lock, contextlib.suppress(BrokenPipeError):
        watcher = _watcher(os.getpid(), os.environ.get("DOCKER_HOST"))
        assert watcher.stdin
        os.write(watcher.stdin.fileno(), news)


@functools.cache
def _info(engine_address: str | None) -> dict[str, Any]:
    with connect() as api, faults("ask the engine about itself"):
        return dict(api.info())


@functools.cache
def _watcher(pid: int, engine_address: str | None) -> "subprocess.Popen[bytes]":
    """One for each owner and engine. A container stops when its owner dies, but only the engine can remove it."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, owner.mark(), str(pid)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _remove_after_death(mark: str, pid: int) -> None:
    left = 0
    # A fork of the owner can hold the input open after the owner's death, hence the look at the parent.
    while (has_news := select.select([sys.stdin], [], [], 1)[0]) or os.getppid() == pid:
        if has_news and not (news := os.read(sys.stdin.fileno(), 4096)):
            break
        left += news.count(_MADE) - news.count(_REMOVED) if has_news else 0
    # The engine may still be making a container that the owner asked for as it died.
    for pause in (0, 2) if left else ():
        time.sleep(pause)
        remove_leftovers(connect(), mark.__eq__)


if __name__ == "__main__":
    _remove_after_death(sys.argv[1], int(sys.argv[2]))
