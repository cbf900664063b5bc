"""What the parts of the speed benchmark share: rows, a lean client and a stock mitmdump."""

import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

from ato.targets import resolve

HEADING = "| Figure | ato | Baseline | Ratio | Target | Met |\n|---|---|---|---|---|---|"
PROGRAMS = Path(sys.executable).parent


@dataclass(frozen=True)
class Row:
    figure: str
    ours: float
    baseline: float
    unit: str
    baseline_name: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def met(self) -> bool | None:
        if self.at_most is not None:
            return self.ours / self.baseline <= self.at_most
        return None if self.at_least is None else self.ours / self.baseline >= self.at_least

    def __str__(self) -> str:
        target = f"≤ {self.at_most:g}" if self.at_most else f"≥ {self.at_least:g}" if self.at_least else ""
        cells = [
            self.figure,
            f"{_rounded(self.ours)} {self.unit}",
            f"{_rounded(self.baseline)} {self.unit} ({self.baseline_name})",
            f"{self.ours / self.baseline:.3g}",
            target,
            {True: "yes", False: "**no**", None: ""}[self.met],
        ]
        return f"| {' | '.join(cells)} |"


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def peak_megabytes(status: str) -> float:
    """The peak resident memory in the text of /proc/PID/status."""
    found = re.search(r"VmHWM:\s*(\d+) kB", status)
    assert found, "no peak memory in the process's status"
    return int(found[1]) * 1024 / 1e6


def connect(url: str) -> HTTPConnection:
    return HTTPConnection(urlsplit(url).netloc, timeout=120)


class Client:
    """Costs next to nothing, so that it hides little of the proxy's delay. For small responses with a length."""

    def __init__(self, url: str) -> None:
        self._socket = socket.create_connection(("127.0.0.1", urlsplit(url).port or 80), timeout=120)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def ask(self, request: bytes) -> bytes:
        self._socket.sendall(request)
        response = b""
        while chunk := self._socket.recv(65536):
            response += chunk
            head, blank, body = response.partition(b"\r\n\r\n")
            if blank and len(body) == int(head.partition(b"Content-Length: ")[2].partition(b"\r")[0]):
                return response
        raise ConnectionError("the connection closed in a response")

    def close(self) -> None:
        self._socket.close()


@contextmanager
def mitmdump(upstream: str, folder: Path) -> Iterator[str]:
    """A stock mitmdump, quiet and with no addon. Yields its address once it has passed on its first response."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    mode = f"reverse:{upstream}@127.0.0.1:{port}"
    command = [PROGRAMS / "mitmdump", "--quiet", "--mode", mode, "--set", f"confdir={folder / 'mitmproxy'}"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while not _answers(url):
                assert process.poll() is None, "mitmdump did not start"
                time.sleep(0.005)
            yield url
        finally:
            process.kill()


def cold_mitmdump_seconds(folder: Path) -> float:
    """From its start to its first response."""
    cold = []
    with resolve("embedded", folder).start(1) as lab:
        for _ in range(6):
            started = time.perf_counter()
            with mitmdump(lab.url, folder):
                cold.append(time.perf_counter() - started)
    # The first start makes mitmproxy's certificate and may compile its bytecode.
    return median(cold[1:])


def _answers(url: str) -> bool:
    connection = connect(url)
    try:
        connection.request("GET", "/rest/admin/application-version")
        return connection.getresponse().status == 200
    except ConnectionError:
        return False
    finally:
        connection.close()
