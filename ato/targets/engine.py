"""The Docker engine: reaching it, getting an image, and removing what dead runs left there.

Run as a program, this module waits for its owner to die and then removes that owner's containers and networks.
"""

import contextlib
import functools
import logging
import os
import select
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import urlsplit

import docker
from docker.errors import DockerException, ImageNotFound

from ato.sandbox import owner
from ato.targets.instance import TargetFault

OWNER_LABEL = "ato.target.owner"

_NO_SUBNET = (
    "the engine has no subnet left, and each worker needs four; use fewer --workers, remove unused networks with "
    "`docker network prune`, or add default-address-pools with a size of 24 to daemon.json"
)
# The words of engines from version 27 on, and of older ones.
_REMEDIES = {"fully subnetted": _NO_SUBNET, "non-overlapping IPv4 address pool": _NO_SUBNET}
_LIMITS = {"MemoryLimit": "memory", "CpuCfsQuota": "processors", "PidsLimit": "processes"}

_watchers_lock = threading.Lock()


class SocketDenied(TargetFault):
    """An engine is there, but this user may not talk to it."""


@contextlib.contextmanager
def faults(doing: str) -> Iterator[None]:
    try:
        yield
    # The SDK lets the errors of `requests` through, and those are OSErrors.
    except (DockerException, OSError) as error:
        cause = str(getattr(error, "explanation", None) or error)
        # The SDK gives the socket's error only as text.
        if "PermissionError" in cause:
            raise SocketDenied(
                "Docker: permission to use the engine's socket is denied; add this user to the docker group and "
                "log in again, or set DOCKER_HOST to a rootless engine"
            ) from error
        remedy = next((f" ({text})" for marker, text in _REMEDIES.items() if marker in cause), "")
        raise TargetFault(f"Docker: cannot {doing}: {cause}{remedy}") from error


def connect(*, timeout: float = 120) -> Any:
    """The SDK's low-level client."""
    with faults("reach an engine (start Docker, or set DOCKER_HOST)"):
        api = docker.from_env(timeout=timeout).api
    if not is_local(api.base_url):
        api.close()
        raise TargetFault("Docker: the engine is on another machine, whose loopback ports cannot be reached from here")
    return api


def is_local(base_url: str) -> bool:
    """The SDK names a Unix socket `localhost`, and an SSH connection `ssh`."""
    return urlsplit(base_url).hostname in ("localhost", "127.0.0.1", "::1")


def missing_limits(info: dict[str, Any]) -> list[str]:
    """What this engine says that it cannot limit. A rootless one often lacks the cpu controller."""
    return [name for key, name in _LIMITS.items() if info.get(key) is False]


@functools.cache
def warn_once(text: str) -> None:
    logging.getLogger(__name__).warning("warning: Docker: %s", text)


def has_image(api: Any, image: str) -> bool:
    with faults(f"inspect {image}"), contextlib.suppress(ImageNotFound):
        return bool(api.inspect_image(image))
    return False


def pull(api: Any, image: str) -> None:
    if has_image(api, image):
        return
    if "@" not in image:
        raise TargetFault(f"Docker: there is no local image {image}; build it first")
    with faults(f"pull {image}"):
        # The engine answers 200 and reports a failure inside the stream.
        for progress in api.pull(image, stream=True, decode=True):
            if "error" in progress or "errorDetail" in progress:
                raise DockerException(progress.get("error") or progress["errorDetail"].get("message"))
        api.inspect_image(image)


def remove(api: Any, label: str, doomed: Callable[[dict[str, str]], bool] = bool) -> None:
    """Removes the containers and networks that have a label (`name` or `name=value`) and that `doomed` accepts."""
    for container in api.containers(all=True, filters={"label": label}):
        if doomed(container["Labels"]):
            # Another run may be removing it at the same moment.
            with contextlib.suppress(DockerException):
                api.remove_container(container["Id"], force=True, v=True)
    for network in api.networks(filters={"label": label}):
        if doomed(network["Labels"]):
            with contextlib.suppress(DockerException):
                api.remove_network(network["Id"])


def remove_leftovers(api: Any) -> None:
    with faults("remove the containers of earlier runs"):
        remove(api, OWNER_LABEL, lambda labels: owner.is_dead(labels[OWNER_LABEL]))


def watch_over(pid: int, engine_address: str | None) -> None:
    """Starts one watcher for each owner and engine: containers are the engine's children, and outlive a SIGKILL."""
    # A second watcher, dropped by the cache, would see its input close and remove the containers at once.
    with _watchers_lock:
        _watcher(pid, engine_address)


@functools.cache
def _watcher(pid: int, engine_address: str | None) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, owner.mark(), str(pid)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _remove_after_death(mark: str, pid: int) -> None:
    while os.getppid() == pid and not select.select([sys.stdin], [], [], 1)[0]:
        pass
    remove(connect(), f"{OWNER_LABEL}={mark}")


if __name__ == "__main__":
    _remove_after_death(sys.argv[1], int(sys.argv[2]))
