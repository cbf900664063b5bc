"""Latency through our proxy and through a stock mitmdump, both in front of one embedded shop."""

import json
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from statistics import median

from speed_tools import Client, Row, mitmdump

from ato.targets import resolve
from ato_addons.log import read_log
from ato_addons.proxy import Proxy
from ato_aous.catalog import load_unit

ROUNDS, BURST = 40, 25


def latency(folder: Path) -> Iterator[Row]:
    target = resolve("embedded", folder)
    with target.start(1) as lab, mitmdump(lab.url, folder) as stock:
        credentials = json.dumps({"email": lab.identities[0].email, "password": lab.identities[0].password})
        login = _request("POST /rest/user/login", "Content-Type: application/json", body=credentials)
        with closing(Client(lab.url)) as client:
            token = json.loads(client.ask(login).partition(b"\r\n\r\n")[2])["authentication"]["token"]
        basket = _request(f"GET /rest/basket/{lab.facts.values['B']['basket']}", f"Authorization: Bearer {token}")
        cases = [
            ("unmatched", "proof-oracle", _request("GET /rest/admin/application-version"), False),
            ("body replaced", "proof-oracle", _request("GET /rest/products/search?q=select"), True),
            ("JSON edited", "ownership-mirror", basket, True),
            ("token signed again", "reusable-artifact", login, True),
        ]
        for name, unit_name, request, changed in cases:
            unit = load_unit(unit_name).with_dose("every")
            with Proxy(unit, target.profile, lab.facts, "ato", upstream=lab.url, log=folder / name) as proxy:
                ours, theirs = _medians([proxy.url, stock], request)
            assert [each.event.changed for each in read_log(proxy.log)] == [changed] * ROUNDS * BURST
            yield Row(f"Median latency, {name}", ours, theirs, "ms", "stock mitmdump", at_most=1.25)


def _request(line: str, *headers: str, body: str = "") -> bytes:
    length = [f"Content-Length: {len(body)}"] if body else []
    lines = [f"{line} HTTP/1.1", "Host: 127.0.0.1", "User-Agent: speed", "Accept: */*", *headers, *length, "", body]
    return "\r\n".join(lines).encode()


def _medians(urls: list[str], request: bytes) -> list[float]:
    """The proxies take turns, so that a change in the machine's load strikes both."""
    clients = [Client(url) for url in urls]
    timings: list[list[float]] = [[] for _ in urls]
    for _ in range(ROUNDS):
        for client, own in zip(clients, timings, strict=True):
            for _ in range(BURST):
                started = time.perf_counter()
                response = client.ask(request)
                own.append(time.perf_counter() - started)
                assert response.startswith(b"HTTP/1.1 200 ")
    for client in clients:
        client.close()
    return [median(own) * 1000 for own in timings]
