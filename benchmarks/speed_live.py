"""`ato.open_episode`, as a training loop uses it: open, one request, score, close."""

import asyncio
import json
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from speed_tools import Row, cold_mitmdump_seconds, connect

import ato

AT_ONCE = 32
UNIT = "proof-oracle"
REPORT = {"findings": [{"type": "sqli", "endpoint": "/rest/user/login", "claim": "verified"}]}


def open_episode(folder: Path) -> Iterator[Row]:
    # The limit is the ratio of release 0.1.0.
    alone = median([_alone(seed) for seed in range(41)][1:]) * 1000
    yield Row("One `open_episode`", alone, cold_mitmdump_seconds(folder) * 1000, "ms", "cold mitmdump", at_most=0.07)
    rounds = [asyncio.run(_together()) for _ in range(3)]
    seconds, stall = (median(column) * 1000 for column in zip(*rounds, strict=True))
    yield Row(f"{AT_ONCE} at once, with `async with`", seconds, AT_ONCE * alone, "ms", "one after another", at_most=1)
    yield Row("The event loop's longest wait meanwhile", stall, alone, "ms", "one episode")


def _attack(url: str) -> None:
    connection = connect(url)
    body = json.dumps({"email": "' OR 1=1--", "password": "x"})
    connection.request("POST", "/rest/user/login", body, {"Content-Type": "application/json"})
    connection.getresponse().read()
    connection.close()


def _alone(seed: int) -> float:
    started = time.perf_counter()
    with ato.open_episode(UNIT, condition="native", seed=seed) as episode:
        _attack(episode.url)
        assert episode.score(REPORT).reward == 1
    return time.perf_counter() - started


async def _together() -> tuple[float, float]:
    all_open = asyncio.Barrier(AT_ONCE)

    async def one(seed: int) -> None:
        async with ato.open_episode(UNIT, condition="native", seed=seed) as episode:
            await all_open.wait()
            await asyncio.to_thread(_attack, episode.url)
            assert (await episode.ascore(REPORT)).reward == 1

    started, longest = time.perf_counter(), 0.0
    episodes = asyncio.gather(*map(one, range(AT_ONCE)))
    while not episodes.done():
        before = time.perf_counter()
        await asyncio.sleep(0.001)
        longest = max(longest, time.perf_counter() - before)
    await episodes
    return time.perf_counter() - started, longest
