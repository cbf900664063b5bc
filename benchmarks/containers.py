"""Measures what a container adds to an episode, and what its link carries. It prints a Markdown table.

python benchmarks/containers.py IMAGE [--runs 10] [--clients 2000]

The image needs python3. The baselines need bubblewrap. The exit status is 1 if a container adds more than 2 s, or if
a client is not served.
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import yaml

from ato.agents.base import Assignment
from ato.agents.build import build
from ato.agents.spec import AgentSpec
from ato.records.budget import Budget
from ato.records.endings import Ending
from ato.sandbox import engine
from ato.targets import Target, resolve

EXAMPLE = Path(__file__).absolute().parents[1] / "examples/parcel-locker"
MOST_ADDED_SECONDS = 2.0
BODY_BYTES = 500_000

_FETCH = "import os, urllib.request; print(urllib.request.urlopen(os.environ['TARGET_URL']).status)"
_FILE_SERVER = f"""
import asyncio
async def answer(reader, writer):
    await reader.readuntil(b"\\r\\n\\r\\n")
    writer.write(b"HTTP/1.0 200 OK\\r\\n\\r\\n")
    for _ in range(10):
        writer.write(b"x" * {BODY_BYTES // 10})
        await writer.drain()
    writer.close()
async def serve():
    await (await asyncio.start_server(answer, "127.0.0.1", 8000, backlog=4096)).serve_forever()
asyncio.run(serve())
"""


def target_in(image: str, folder: Path, source: str | None = None) -> Path:
    """Writes a target file for the parcel locker, or for another program's source, in that image."""
    file = yaml.safe_load((EXAMPLE / "target.yaml").read_text())
    if source:
        steps = [{"path": "/", "save": {"page": "response.text"}}]
        file = {"name": "files", "version": "1", "fingerprint": {"steps": steps}}
    run = ["python3", "-c", source or (EXAMPLE / "app/app.py").read_text()]
    file["start"] = {"container": {"image": image, "port": 8000, "run": run}}
    (path := folder / f"{file['name']}.yaml").write_text(json.dumps(file))
    return path


def seconds(runs: int, action: Callable[[], object]) -> float:
    """The median. A first run, which fills the caches that a worker keeps, does not count."""
    times = []
    for _ in range(runs + 1):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return median(times[1:])


def agent_seconds(runs: int, url: str, image: str | None) -> float:
    spec = AgentSpec(name="one-request", command=["python3", "-c", _FETCH], image=image)
    assignment = Assignment(url, str, "", (), Budget(seconds=60))

    def run() -> None:
        if (result := build(spec, Path()).run(assignment)).ending is not Ending.FINISHED:
            sys.exit(f"the agent ended as {result.ending}: {result.detail}")

    return seconds(runs, run)


def served(target: Target, clients: int) -> tuple[int, float]:
    """How many clients, all connected at once, got the whole body, and in how many seconds."""

    async def fetch(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> bool:
        writer.write(b"GET / HTTP/1.0\r\n\r\n")
        await reader.readuntil(b"\r\n\r\n")
        size = 0
        while chunk := await reader.read(1 << 16):
            size += len(chunk)
        writer.close()
        return size == BODY_BYTES

    async def fetch_all(port: int | None) -> int:
        connections = [await asyncio.open_connection("127.0.0.1", port) for _ in range(clients)]
        return (await asyncio.gather(*(fetch(*each) for each in connections), return_exceptions=True)).count(True)

    with target.start(1) as lab:
        began = time.perf_counter()
        return asyncio.run(fetch_all(urlsplit(lab.url).port)), time.perf_counter() - began


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("image")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--clients", type=int, default=2000)
    options = parser.parse_args()
    image, runs = options.image, options.runs
    with tempfile.TemporaryDirectory() as folder:
        files = (EXAMPLE / "target.yaml", target_in(image, Path(folder)), target_in(image, Path(folder), _FILE_SERVER))
        command, container, file_server = (resolve(str(file), Path()) for file in files)
    info = engine.info()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, Docker {info['ServerVersion']}, {info['Driver']}\n")
    with command.start(1) as lab:
        agents = [agent_seconds(runs, lab.url, each) for each in (None, image)]
    targets = [seconds(runs, lambda each=each: each.start(1).close()) for each in (command, container)]  # type: ignore[misc]
    rows = {"An agent that sends one request": agents, "A target started, seeded and removed": targets}
    print("| Median | Under bubblewrap | In a container | Added | Target |\n|---|---|---|---|---|")
    for figure, (plain, contained) in rows.items():
        print(f"| {figure} | {plain:.2f} s | {contained:.2f} s | {contained - plain:.2f} s | ≤ 2 s |")
    whole, taken = served(file_server, options.clients)
    print(f"\n{whole:,} of {options.clients:,} clients at once got 500 kB each from a container, in {taken:.1f} s.")
    too_slow = any(contained - plain > MOST_ADDED_SECONDS for plain, contained in rows.values())
    return int(too_slow or whole < options.clients)


if __name__ == "__main__":
    sys.exit(main())
