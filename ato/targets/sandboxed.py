"""A target whose app runs in a workspace, as commands and containers do."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence

from ato.sandbox.base import Sandbox, WorkspaceError
from ato.sandbox.output import Output
from ato.sandbox.workspace import Workspace
from ato.targets.instance import Health, TargetFault
from ato.targets.ways import SigningKey

_KEPT_OUTPUT_BYTES = 4000


@contextlib.contextmanager
def target_faults() -> Iterator[None]:
    try:
        yield
    except WorkspaceError as error:
        raise TargetFault(str(error)) from error


class SandboxedInstance:
    """Each address at which the app listens inside gets a port on this machine's loopback."""

    pid: int | None = None

    def __init__(self, sandbox: Sandbox, key: SigningKey | None, port: int | None = None) -> None:
        """`port` is the one that the app serves, if that is known."""
        self._key, self._port = key, port
        self._output = Output(limit=_KEPT_OUTPUT_BYTES)
        self._published: dict[tuple[str, int], int] = {}
        self._listening: list[tuple[str, int]] = []
        self._end: Health | None = None
        self._cleanup = contextlib.ExitStack()
        with target_faults():
            self._workspace = self._cleanup.enter_context(Workspace(sandbox))

    def urls(self) -> list[str]:
        # `health` says what has become of a workspace that does not answer.
        with contextlib.suppress(WorkspaceError):
            self._listening = self._workspace.listeners()
        addresses = [address for address in self._listening if self._port in (None, address[1])]
        for address in addresses:
            if address not in self._published:
                self._published[address] = self._workspace.publish(address)
        return [f"http://127.0.0.1:{self._published[address]}" for address in addresses]

    def listens(self, url: str) -> bool:
        return url in self.urls() and self.health() is Health.ALIVE

    def health(self, wait: float = 0) -> Health:
        if self._end is None:
            self._end = self._next_end(wait)
        return self._end or Health.ALIVE

    def signing_key(self) -> str | None:
        if self._key is None:
            return None
        with target_faults():
            text = self._workspace.read(self._key.file, follow_links=True)
        if text is None:
            raise TargetFault(f"cannot read the signing key from {self._key.file}: the app has no such file")
        return self._key.find(text.encode(errors="surrogateescape"))

    def output(self) -> str:
        return self._output.close()

    def diagnosis(self) -> str:
        ports = sorted({port for _, port in self._listening})
        if ports and self._port and self._port not in ports:
            return f"it listens on port {' and '.join(map(str, ports))}, but the target file says {self._port}"
        return "" if ports or self._end else "it listens on no port"

    def stop(self) -> None:
        self._cleanup.close()
        self._end = self._end or Health.KILLED

    def _start(self, argv: Sequence[str], env: Mapping[str, str]) -> None:
        try:
            self._workspace.start(argv, env, (self._output, self._output))
        except WorkspaceError as error:
            self.stop()
            raise TargetFault(f"cannot start {argv[0]}: {error}") from error

    def _next_end(self, wait: float) -> Health | None:
        try:
            while (news := self._workspace.news(wait)) and "exit" not in news:
                wait = 0
        except WorkspaceError:
            return Health.KILLED
        if cap := self._workspace.reached:
            return Health.OUT_OF_MEMORY if cap == "memory" else Health.OUT_OF_SPACE
        return Health.after_exit(news["exit"]) if news else None
