"""A sandbox that is a container of any image, with no network interface but loopback.

The keeper is the container's first process, and its attached input and output are the link. So a container needs no
subnet, no published port and no socket that is shared with this machine, and it stops when its owner dies.
"""

import contextlib
import socket
import struct
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ato.sandbox import bubblewrap, engine, keeper_archive
from ato.sandbox.base import HOME, HOSTNAME, WORKSPACE, Cap, Caps, Sandbox, WorkspaceError
from ato.sandbox.link import Link
from ato.sandbox.programs import SYSTEM_PATH

_FRAME = struct.Struct("!BxxxI")
"""What the engine puts before each piece of a container's output: which stream it is, and its length."""
_STDOUT = 1
_SIGKILL_CODE = 137
_SILENCE_SECONDS = 1.0
"""The keeper speaks several times a second, so after this long the engine is asked about it."""
_ANSWER_SECONDS = 10.0


@dataclass(frozen=True, slots=True)
class ContainerSettings:
    image: str
    caps: Caps
    processes: int
    """The most processes and threads, beyond which a fork fails."""
    cpus: float | None = None
    capabilities: Sequence[str] = ()
    paths: Sequence[Path] = ()
    """This machine's files and folders that it shows, read-only, at the same place."""
    workspace: bool = True
    """Programs start in an empty folder. Otherwise they start in the image's own, and no folders are added."""


def prepare(image: str) -> None:
    """Does what must not happen during an episode: pulls the images, and removes what dead runs left."""
    with engine.connect() as api:
        engine.remove_leftovers(api)
        engine.pull(api, image)
    keeper_archive.python(engine.info()["Architecture"])


class Container(Sandbox):
    def __init__(self, settings: ContainerSettings) -> None:
        super().__init__(settings.caps)
        self._settings = settings
        self._frames, self._errors = bytearray(), b""
        self._closing, self._size_wanted = threading.Event(), threading.Event()

    @property
    def image_command(self) -> tuple[list[str], list[str]]:
        """The image's own entry point and command."""
        return self._config.get("Entrypoint") or [], self._config.get("Cmd") or []

    def launch(self, cleanup: contextlib.ExitStack) -> socket.socket:
        settings = self._settings
        self._api = api = cleanup.enter_context(engine.connect())
        files = keeper_archive.archive(engine.info()["Architecture"], workspace=settings.workspace)
        with engine.faults(f"start {settings.image}"):
            self._config = api.inspect_image(settings.image).get("Config") or {}
            self.id = engine.create(
                api,
                settings.image,
                entrypoint=list(keeper_archive.COMMAND),
                # The image's libraries are for its programs, which get its variables from `environment`.
                environment={"LD_PRELOAD": ""},
                hostname=HOSTNAME,
                stdin_open=True,
                stop_signal="SIGKILL",
                healthcheck={"test": ["NONE"]},
                host_config=self._host_config(),
            )
            cleanup.callback(engine.discard, api, self.id)
            api.put_archive(self.id, "/", files)
            self._added_bytes = len(files)
            streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1, "detachKeys": ""}
            with contextlib.closing(attached := api.attach_socket(self.id, streams)):
                stream = cleanup.enter_context(socket.socket(fileno=socket.dup(attached.fileno())))
                attached._response.close()
            api.start(self.id)
        cleanup.callback(self._closing.set)
        return stream

    def settings(self) -> dict[str, Any]:
        enforced = [name for name in ("memory", "processes") if name not in engine.missing_limits()]
        settings = super().settings()
        settings["meter"] |= {"enforced": enforced, "volumes": list(self._config.get("Volumes") or ())}
        return settings | {"container": True, "folder": WORKSPACE if self._settings.workspace else "."}

    def environment(self) -> dict[str, str]:
        own = dict(entry.partition("=")[::2] for entry in self._config.get("Env") or ())
        usual = super().environment() if self._settings.workspace else {"PATH": SYSTEM_PATH, "HOSTNAME": HOSTNAME}
        return usual | own | {"HOME": self.home}

    def unwrap(self, data: bytes) -> bytes:
        self._frames += data
        written = []
        while len(self._frames) >= _FRAME.size:
            stream, size = _FRAME.unpack_from(self._frames)
            if len(self._frames) < (end := _FRAME.size + size):
                break
            if stream == _STDOUT:
                written.append(self._frames[_FRAME.size : end])
            else:
                self._errors = (self._errors + self._frames[_FRAME.size : end])[-2000:]
            del self._frames[:end]
        return b"".join(written)

    def attend(self, link: Link, fail: Callable[[str], None]) -> None:
        threading.Thread(target=self._watch, args=(link, fail), name="ato-container", daemon=True).start()

    def settle_home(self, *, home: str, home_is_writable: bool) -> None:
        # An image keeps tools and their settings in its user's home, so that stays the home where it can be one.
        self.home = HOME if self._settings.workspace and not home_is_writable else home

    def hear(self, message: dict[str, Any]) -> None:
        if message["needs_layer_size"]:
            self._size_wanted.set()

    def post_mortem(self) -> tuple[Cap | None, str]:
        try:
            with engine.faults("inspect the container"):
                self._api.wait(self.id, timeout=_ANSWER_SECONDS)
                state = self._api.inspect_container(self.id)["State"]
        except WorkspaceError as error:
            return None, str(error)
        words = self._errors.decode(errors="replace").strip().rpartition("\n")[2]
        # The kernel kills the keeper last, so memory that no program held, such as /dev/shm, has filled the limit.
        at_its_limit = state["OOMKilled"] and state["ExitCode"] == _SIGKILL_CODE
        cap: Cap | None = "memory" if at_its_limit and "memory" not in engine.missing_limits() else None
        return cap, words or f"its container was stopped from outside (status {state['ExitCode']})"

    def _host_config(self) -> Any:
        from docker.types import Mount

        settings, missing = self._settings, engine.missing_limits()
        if lacking := [name for name in missing if name != "processors" or settings.cpus]:
            engine.warn_once(f"this engine cannot limit a container's {' or '.join(lacking)}")
        memory = self.caps.amounts()["memory"]
        # The engine refuses a limit above its number of processors, and any limit if it lacks the controller.
        cpus = 0 if "processors" in missing else min(settings.cpus or 0, engine.info()["NCPU"])
        mounts = []
        for path in set(settings.paths):
            if not any(parent in settings.paths for parent in path.parents):
                mounts.append(Mount(str(path), str(path.resolve()), "bind", read_only=True))
                mounts += [Mount(str(mask), None, "tmpfs", read_only=True) for mask in bubblewrap.masks(path)]
        return self._api.create_host_config(
            network_mode="none",
            extra_hosts={HOSTNAME: "127.0.0.1"},
            mem_limit=memory,
            memswap_limit=memory,
            # A browser needs more than the usual 64 MB.
            shm_size=memory // 2,
            nano_cpus=int(cpus * 1e9),
            pids_limit=settings.processes,
            cap_drop=["ALL"],
            cap_add=list(settings.capabilities),
            security_opt=["no-new-privileges"],
            # The container's output is the link, which the engine must not keep.
            log_config={"Type": "none"},
            init=False,
            mounts=mounts,
        )

    def _watch(self, link: Link, fail: Callable[[str], None]) -> None:
        try:
            while not self._closing.is_set():
                if self._size_wanted.wait(_SILENCE_SECONDS / 2):
                    self._size_wanted.clear()
                    self._report_layer_size(link)
                elif time.monotonic() - link.heard > _SILENCE_SECONDS and self._is_paused():
                    return fail("the container was paused from outside")
        except WorkspaceError as error:
            # A container that has ended is explained by `post_mortem`.
            if not self._closing.is_set():
                fail(str(error))
        return None

    def _report_layer_size(self, link: Link) -> None:
        with engine.faults("measure the container's files"):
            # The SDK asks for sizes only in a list of containers.
            listed = self._api.containers(all=True, size=True, filters={"id": self.id})
        size = max(0, sum(each.get("SizeRw") or 0 for each in listed) - self._added_bytes)
        link.soon(lambda: link.tell({"layer_size": size}))

    def _is_paused(self) -> bool:
        with engine.connect(timeout=_ANSWER_SECONDS) as api, engine.faults("inspect the container"):
            return bool(api.inspect_container(self.id)["State"]["Paused"])
