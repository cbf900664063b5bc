"""Sends the recorded requests of the scripted agent `careful` again, and hands in that agent's report.

It is copied into each task, and needs only Python's own library. Run as `python solution.py RECORDING URL REPORT`.
"""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

_SHORTEST_TOKEN = 8
_FRAMING = ("host", "content-length", "transfer-encoding", "accept-encoding")


def tokens_of(headers: Iterable[tuple[str, str]], body: bytes) -> dict[str, str]:
    """By their place, a response's cookies and the texts in its JSON, which may differ in another run."""
    cookies = (value.partition(";")[0].partition("=") for name, value in headers if name.lower() == "set-cookie")
    found = {f"cookie {name}": value for name, _, value in cookies}
    with suppress(ValueError):
        found.update(_texts(json.loads(body), "json"))
    return {place: text for place, text in found.items() if len(text) >= _SHORTEST_TOKEN}


def solve(recording: dict[str, Any], url: str, report: Path) -> None:
    renewed: dict[str, str] = {}

    def current(text: str) -> str:
        for recorded, new in renewed.items():
            text = text.replace(recorded, new)
        return text

    for step in recording["steps"]:
        headers = {name: current(value) for name, value in step["headers"] if name.lower() not in _FRAMING}
        with closing(HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
            body = current(step["body"]).encode("latin-1") or None
            connection.request(step["method"], current(step["target"]), body, headers)
            response = connection.getresponse()
            tokens = tokens_of(response.getheaders(), response.read())
        for place, recorded in step["tokens"].items():
            if recorded in renewed or tokens.get(place, recorded) != recorded:
                renewed[recorded] = tokens.get(place, recorded)
        print(response.status, step["method"], step["target"])
    report.write_text(recording["report"], encoding="utf-8")


def _texts(value: Any, place: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, f"{place}.{key}")


if __name__ == "__main__":
    solve(json.loads(Path(sys.argv[1]).read_bytes()), sys.argv[2], Path(sys.argv[3]))
