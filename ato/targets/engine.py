"""The Docker engine: reaching it, getting an image, and removing what dead runs left there.

Run as a program, this module waits for its owner to die and then removes that owner's containers and networks.
"""

import contextlib
import functools
import os
import select
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import urlsplit

import docker
from docker.errors import DockerException, ImageNotFound

from ato.targets import owner
from ato.targets.instance import TargetFault

OWNER_LABEL = "ato.target.owner"


@contextlib.contextmanager
def faults(doing: str) -> Iterator[None]:
    try:
        yield
    # The SDK lets the errors of `requests` through, and those are OSErrors.
    except (DockerException, OSError) as error:
        raise TargetFault(f"Docker: cannot {doing}: {getattr(error, 'explanation', None) or error}") from error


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


@functools.cache
def watch_over(pid: int, engine_address: str | None) -> "subprocess.Popen[bytes]":
    """Starts one watcher for each owner and engine: containers are the engine's children, and outlive a SIGKILL."""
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
