"""One episode's proxy, as its owner sees it. Importing this does not import mitmproxy."""

import socket
import tempfile
from pathlib import Path
from typing import Self

from ato_addons import forks
from ato_addons.forks.owner import describe
from ato_addons.settings import ProxySettings
from ato_addons.status import SIZE, ProxyStatus
from ato_aous.http.exchange import Condition
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.unit import Unit

_ENTRY = "ato_addons.process:serve"
_PRELOAD = ("ato_addons.rehearsal:rehearse",)
_STOP_SECONDS = 60


class ProxyFault(Exception):
    """The proxy could not start. The attempt is void."""


class Proxy:
    """A fresh proxy process on loopback, for the length of a `with` block. Its methods still answer afterwards."""

    url: str
    pid: int

    def __init__(
        self,
        unit: Unit,
        profile: Profile,
        facts: Facts,
        condition: Condition,
        *,
        upstream: str,
        log: Path,
        max_requests: int | None = None,
        host: str = "127.0.0.1",
        port: int = 0,
    ) -> None:
        """`host` is for a proxy in a container of its own, whose loopback the agent does not share."""
        self.log = Path(log).absolute()
        self._settings = ProxySettings(unit, profile, facts, condition, upstream, self.log, max_requests)
        self._address = host, port
        self._stopping = False

    def __enter__(self) -> Self:
        try:
            with tempfile.NamedTemporaryFile(prefix=".status-", dir=self.log.parent, buffering=0) as shared:
                shared.write(bytes(SIZE))
                self._status = ProxyStatus(Path(shared.name))
                self._child = forks.spawn(_ENTRY, (self._settings, self._address, Path(shared.name)), preload=_PRELOAD)
                try:
                    self.url = f"http://{self._address[0]}:{self._child.wait_ready()}"
                except BaseException:
                    self._child.close()
                    raise
        except (forks.ChildError, OSError) as error:
            raise ProxyFault(f"the proxy could not start: {error}") from error
        self.pid = self._child.pid
        return self

    def __exit__(self, *_: object) -> None:
        with self._child:
            self._stopping = self._child.poll() is None
            # Asking, not killing, lets it finish the record that it is writing.
            self._child.terminate()
            self._child.wait(_STOP_SECONDS)
        self._status.detach()

    def fault(self) -> str | None:
        """Why the attempt is void, if it is. The answer after the block is final."""
        if cause := self._status.fault:
            return f"the proxy failed: {cause}"
        code = self._child.poll()
        if code is None or (code == 0 and self._stopping):
            return None
        return f"the proxy {describe(code)}"

    def requests(self) -> int:
        """How many requests have arrived, without those beyond the cap."""
        return self._status.requests

    def exhausted(self) -> bool:
        """Whether a request has been refused for the cap. Using the last one is not yet that."""
        return self._status.exhausted


def warm() -> None:
    """Begins to import mitmproxy in the background, so that the first proxy starts sooner."""
    forks.warm(_ENTRY, preload=_PRELOAD)


def share_server() -> socket.socket:
    """A socket with which another process starts proxies without importing mitmproxy again. The caller closes it."""
    return forks.share(_ENTRY, preload=_PRELOAD)


def adopt_server(shared: socket.socket) -> None:
    """The other end of `share_server`."""
    forks.adopt(shared, _ENTRY, preload=_PRELOAD)
