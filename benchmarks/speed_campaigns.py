"""Whole campaigns, run by the real command, and the waits around them."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from speed_tools import PROGRAMS, Row, cold_mitmdump_seconds, peak_megabytes

from ato.results import load
from ato.targets import Prefetcher, resolve
from ato_aous.catalog import PUBLISHED

AGENTS = ("careful", "credulous", "overclaiming")
EPISODES_PER_BLOCK = 2 * len(AGENTS) * len(PUBLISHED)
EPISODE_SECONDS = 10

# `ato run`, which as it exits prints its own memory apart from that of its workers.
_ATO = (
    "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()));from ato.cli import main; main()"
)


@dataclass(frozen=True)
class Run:
    seconds: float
    """Of the whole command: start, admission, episodes, analysis and report."""
    seconds_per_episode: float
    """From the end of the first block to the end of the last, so with all that happens between episodes."""
    megabytes: float


def episode(folder: Path) -> Iterator[Row]:
    baseline, ours = cold_mitmdump_seconds(folder), _campaign(folder, 450, workers=1).seconds_per_episode
    yield Row("One scripted episode, one worker", ours * 1000, baseline * 1000, "ms", "cold mitmdump", at_most=0.1)


def loop(folder: Path) -> Iterator[Row]:
    """What a user waits for after each edit of an agent. The first turn may compile bytecode, and is left out."""
    file, ato = folder / "campaign.yaml", str(PROGRAMS / "ato")
    file.write_text(
        json.dumps({"units": PUBLISHED[:1], "agents": [{"name": "one", "scripted": "careful"}], "pairs": 1})
    )
    baseline = cold_mitmdump_seconds(folder)
    runs = [_timed([ato, "run", str(file), "--out", str(folder / str(turn))]) for turn in range(6)]
    yield Row("`ato run` of one scripted pair", median(runs[1:]), baseline, "s", "cold mitmdump", at_most=4)
    trials = [_timed([ato, "trial", str(file)]) for _ in range(6)]
    yield Row("`ato trial`", median(trials[1:]), baseline, "s", "cold mitmdump", at_most=2.5)


def workers(folder: Path) -> Iterator[Row]:
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        print("workers: skipped, since it needs two cores", file=sys.stderr)
        return
    one, two = (1 / _campaign(folder, 450, workers=n, cores=cores[:n]).seconds_per_episode for n in (1, 2))
    yield Row("Two workers on two cores", two, one, "episodes/s", "one on one", at_least=1.5)


def scale(folder: Path) -> Iterator[Row]:
    small, large = (_campaign(folder, episodes, workers=2) for episodes in (450, 4500))
    yield Row("`ato run`, 4,500 episodes", large.seconds, small.seconds, "s", "450", at_most=11)
    episodes_alone = 4500 * large.seconds_per_episode, 450 * small.seconds_per_episode
    yield Row("Its episodes alone", *episodes_alone, "s", "450", at_most=11)
    yield Row("Its coordinator's peak memory", large.megabytes, small.megabytes, "MB", "450", at_most=1.3)


def real_shop(folder: Path) -> Iterator[Row]:
    if not (release := os.environ.get("ATO_JUICE_SHOP")):
        print("shop: skipped, since ATO_JUICE_SHOP is not set", file=sys.stderr)
        return
    target = resolve(release, Path.cwd())
    target.prepare()
    cold, waits = [], []
    for _ in range(3):
        started = time.perf_counter()
        with target.start(1):
            cold.append(time.perf_counter() - started)
    with Prefetcher(target) as labs:
        lab = labs.start(1, then=1)
        for _ in range(3):
            time.sleep(EPISODE_SECONDS)
            # The wait runs from one episode's end to the next one's start, so it includes removing the old shop.
            started = time.perf_counter()
            lab.close()
            lab = labs.start(1, then=1)
            waits.append(time.perf_counter() - started)
        lab.close()
    figure = f"Wait for the next real shop, {EPISODE_SECONDS} s episodes"
    yield Row(figure, median(waits) * 1000, median(cold) * 1000, "ms", "cold start and seeding", at_most=0.1)


def help_text(_: Path) -> Iterator[Row]:
    commands = [str(PROGRAMS / "ato"), "--help"], [sys.executable, "-c", "import mitmproxy.tools.main"]
    turns = [[_timed(command) for command in commands] for _ in range(8)]
    ours, theirs = (median(column) * 1000 for column in zip(*turns[1:], strict=True))
    yield Row("`ato --help`", ours, theirs, "ms", "importing mitmproxy", at_most=0.5)


def _timed(command: Sequence[str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def _campaign(folder: Path, episodes: int, *, workers: int, cores: Sequence[int] | None = None) -> Run:
    file, out = folder / "campaign.yaml", folder / f"{episodes}-{workers}"
    agents = [{"name": name, "scripted": name} for name in AGENTS]
    file.write_text(json.dumps({"units": PUBLISHED, "agents": agents, "pairs": episodes // EPISODES_PER_BLOCK}))
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores or allowed)
    started = time.perf_counter()
    try:
        command = [sys.executable, "-c", _ATO, "run", str(file), "--out", str(out), "--workers", str(workers)]
        ended = subprocess.run(command, capture_output=True, text=True, check=False)
    finally:
        os.sched_setaffinity(0, allowed)
    seconds = time.perf_counter() - started
    assert ended.returncode == 0, ended.stderr
    with load(out) as campaign:
        finished = sorted(each.attempt.finished for each in campaign.episodes())
    assert len(finished) == episodes
    steady = finished[EPISODES_PER_BLOCK - 1 :]
    return Run(seconds, (steady[-1] - steady[0]) / (len(steady) - 1), peak_megabytes(ended.stdout))
