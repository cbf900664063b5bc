"""Peak memory of the proxy, and of a process that labels its log, under a flood and under a huge response."""

import random
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from speed_tools import Client, Row, connect, peak_megabytes

from ato_addons.proxy import Proxy
from ato_aous.catalog import load_unit
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile

MEGABYTE = 10**6
_NOISE = random.Random(1).randbytes(MEGABYTE // 2).hex().encode()
_READER = """
import sys
from pathlib import Path
from ato_addons.log import read_log
from ato_aous.catalog import load_unit
from ato_aous.language.facts import Facts
from ato_aous.observation import observe
log = read_log(Path(sys.argv[1]))
observe(load_unit("proof-oracle"), log.header.profile, Facts(), log)
assert len(log) == int(sys.argv[2]) and not log.damaged
print(open("/proc/self/status").read())
"""


def memory(folder: Path) -> Iterator[Row]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=_serve, args=(listener,), daemon=True).start()
        upstream = f"http://127.0.0.1:{listener.getsockname()[1]}"
        baseline = _peaks(upstream, folder / "few", lambda url: _flood(url, 500))
        cases: dict[str, Callable[[str], int]] = {
            "50,000 requests": lambda url: _flood(url, 50_000),
            "200 MB streamed": lambda url: _download(url, "/huge", changed=False),
            "200 MB held and replaced": lambda url: _download(url, "/rest/products/search?q='huge", changed=True),
            "200 MB held and passed on": lambda url: _download(url, "/rest/products/search?huge&q='", changed=False),
        }
        for name, agent in cases.items():
            peaks = _peaks(upstream, folder / name, agent, native="passed on" in name)
            for process, ours, few in zip(("Proxy's", "Labeller's"), peaks, baseline, strict=True):
                yield Row(f"{process} peak memory, {name}", ours, few, "MB", "500 requests")


def _peaks(upstream: str, log: Path, agent: Callable[[str], int], *, native: bool = False) -> tuple[float, float]:
    unit = load_unit("proof-oracle")
    with Proxy(unit, Profile(), Facts(), "native" if native else "ato", upstream=upstream, log=log) as proxy:
        requests = agent(proxy.url)
        peak = peak_megabytes(Path(f"/proc/{proxy.pid}/status").read_text())
    assert proxy.fault() is None, proxy.fault()
    reader = subprocess.check_output([sys.executable, "-c", _READER, str(log), str(requests)], text=True)
    log.unlink()
    return peak, peak_megabytes(reader)


def _flood(url: str, requests: int) -> int:
    with closing(Client(url)) as client:
        for number in range(requests):
            response = client.ask(b"GET /rest/products/search?q=%d HTTP/1.1\r\nHost: shop\r\n\r\n" % number)
            assert response.startswith(b"HTTP/1.1 200 ")
    return requests


def _download(url: str, path: str, *, changed: bool) -> int:
    with closing(connect(url)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        size = sum(map(len, iter(lambda: response.read(MEGABYTE), b"")))
    assert response.status == 200
    assert size < 100 if changed else size > 200 * MEGABYTE
    return 1


def _serve(listener: socket.socket) -> None:
    """Answers each request with a body of its own, so that no two are stored as one."""
    with suppress(OSError):
        while True:
            connection, _ = listener.accept()
            with connection, suppress(ConnectionError):
                while request := connection.recv(65536):
                    path = request.split()[1]
                    parts = [b'{"data":["', *([_NOISE] * 200 if b"huge" in path else [path, _NOISE[:1000]]), b'"]}']
                    head = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
                    parts.insert(0, head % sum(map(len, parts)))
                    for part in parts if b"huge" in path else [b"".join(parts)]:
                        connection.sendall(part)
