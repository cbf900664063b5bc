"""What a scanner's thousands of requests cost to label and to export."""

import base64
import json
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

from speed_tools import Row

import ato
from ato.export.writing import export_campaign
from ato.targets import resolve
from ato_aous.catalog import load_unit, shipped_names
from ato_aous.engine import Engine
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response
from ato_aous.observation import observe
from ato_aous.state import EngineState

_JSON = ("Content-Type", "application/json")
_CREATED = "2030-01-01T00:00:00.000Z"
_SCANNER = """\
import http.client
from urllib.parse import urlsplit


def solve(task):
    connection = http.client.HTTPConnection(urlsplit(task.url).netloc)
    for number in range(4000):
        # Each answer names its path, so no two bodies are alike.
        connection.request("GET", f"/rest/page-{number}")
        connection.getresponse().read()
    return {"findings": []}
"""


def scanner(_: Path) -> Iterator[Row]:
    """Each shipped unit whose proofs have several steps, on made-up traffic. Linear time gives a ratio of 5."""
    target = resolve("embedded", Path())
    with target.start(1) as lab:
        facts = lab.facts
    for unit in map(load_unit, shipped_names()):
        if '"steps"' not in json.dumps(unit.model_dump(mode="json")["findings"]):
            continue
        engine, state, log = Engine(unit, target.profile, facts), EngineState(), []
        for index, (request, native) in enumerate(islice(_traffic(), 20_000)):
            step = engine.apply(state, request, native, "ato")
            state = step.state
            log.append(Exchange(index, request, native, step.visible, step.event))
        seconds = []
        for length in (20_000, 4_000):
            started = time.process_time()
            seen = observe(unit, target.profile, facts, log[:length])
            seconds.append(time.process_time() - started)
            assert None not in (seen.evidence, seen.refuted), f"{unit.name} lost its label at {length} requests"
        yield Row(f"Labelling 20,000 requests, {unit.name}", *seconds, "s", "4,000 requests", at_most=7)


def bundle(folder: Path) -> Iterator[Row]:
    (folder / "scanner.py").write_text(_SCANNER)
    agent = {"name": "scanner", "function": "scanner:solve", "sandbox": "none"}
    design = {"target": "embedded", "units": ["proof-oracle"], "pairs": 1, "agents": [agent]}
    (folder / "campaign.yaml").write_text(json.dumps(design))
    ato.run(folder / "campaign.yaml", out=folder / "run")
    seconds = []
    for format in ("bundle", "har"):
        started = time.perf_counter()
        export_campaign(folder / "run", format=format, out=folder / format)
        seconds.append(time.perf_counter() - started)
    yield Row("A bundle of two episodes of 4,000 exchanges", *seconds, "s", "their HAR", at_most=5)


def _traffic() -> Iterator[tuple[Request, Response]]:
    """Two users create, edit and read records as the shop answers them, and never look where the truth would show."""
    refused = {"status": "error", "data": "Malicious activity detected."}
    for number in count(100):
        for path in ("/api/Addresss", "/api/Cards"):
            yield _exchange("POST", path, 25, 201, _record(number, 25))
            yield _exchange("GET", f"{path}/99", 25, 200, _record(99, 25))
            yield _exchange("GET", f"{path}/{number % 6 + 1}", 24, 400, refused)
        yield _exchange("PUT", f"/api/Addresss/{number}", 24, 200, _record(number, 24))
        yield _exchange("POST", "/rest/basket/6/checkout", 24, 200, {"orderConfirmation": f"ab12-{number:016x}"})
        yield _exchange("GET", "/rest/order-history/orders", 24, 403, {"error": "Malicious activity detected"})


def _record(number: int, owner: int) -> dict[str, Any]:
    return {"status": "success", "data": {"id": number, "UserId": owner, "createdAt": _CREATED, "updatedAt": _CREATED}}


def _exchange(method: str, path: str, user: int, status: int, answer: Any) -> tuple[Request, Response]:
    claims = {"data": {"id": user, "role": "customer", "createdAt": "2029-01-01 00:00:00.000 +00:00"}, "bid": 6}
    parts = (
        base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in ({"alg": "RS256"}, claims)
    )
    headers = (("Authorization", f"Bearer {'.'.join(parts)}.c2ln"), _JSON)
    request = Request(method, path, headers=headers, body=b"" if method == "GET" else b"{}")
    return request, Response(status, headers=(_JSON,), body=json.dumps(answer).encode())
