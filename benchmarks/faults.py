"""Kills parts of a running campaign at seeded moments and fills its disk, then checks that nothing was lost.

    python benchmarks/faults.py [--faults 200] [--seed 1]

It needs Linux. The disk that it fills is a small tmpfs in a mount namespace of its own; where `unshare` may not make
one, that fault is left out, and the table says so. Exit 1 means that a count which must be zero is not.
"""

import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

from faults_victims import Run, adopt_orphans, leftovers, wait_until

from ato.campaign.verify import verify
from ato.results import load
from ato_analysis import EpisodeRow
from ato_analysis.results import analyze

DISK = "disk full"
KINDS = [f"{who} {how}" for who in ("coordinator", "worker", "proxy", "target") for how in ("SIGKILL", "SIGINT")]
CHECKS = (
    "finished episodes lost",
    "episodes run twice",
    "half pairs counted",
    "processes left",
    "rows that differ from the undisturbed run",
    "problems found by `ato verify`",
)


class Round:
    """One campaign, disturbed until it is complete."""

    def __init__(self, scratch: Path, name: str, pairs: int, counts: Counter[str]) -> None:
        self.out = scratch / "disk" / name
        self._file = scratch / f"{name}.yaml"
        self._journal = scratch / f"{name}.journal"
        self._output = scratch / "output"
        self._counts = counts
        self._finished: set[tuple[str, float]] = set()
        witness = [sys.executable, "-IS", str(Path(__file__).absolute().with_name("faults_agent.py"))]
        agents = [
            {"name": "careful", "scripted": "careful"},
            {"name": "chancy", "scripted": "stochastic", "rates": {"native": 0.7, "recovery": 0.5}},
            {"name": "witness", "command": [*witness, "{url}", str(self._journal)], "sandbox": "none"},
        ]
        campaign = {"target": "embedded", "units": ["proof-oracle"], "pairs": pairs, "agents": agents}
        self._file.write_text(json.dumps(campaign))
        self._run = Run(self._file, self.out, self._output)

    def inflict(self, kind: str, chance: random.Random) -> bool:
        """False if the campaign was complete first."""
        while True:
            victim, _, how = kind.partition(" ")
            # One fault in four of the coordinator's may land while it starts or recovers.
            if victim == "coordinator" and chance.random() < 0.25:
                time.sleep(chance.uniform(0, 1.5))
            else:
                self._wait_for_progress()
                time.sleep(chance.uniform(0, 0.15))
            if kind == DISK:
                landed = self._run.fill_disk(chance.uniform(0.3, 0.9))
            else:
                landed = self._run.signal(victim, signal.Signals[how], chance)
            if landed and victim != "coordinator":
                return True
            if self._resume() or landed:
                return landed

    def finish(self) -> list[EpisodeRow]:
        for _ in range(5):
            if self._resume():
                break
        else:
            sys.exit(f"the campaign does not complete:\n{self._output.read_text()[-3000:]}")
        with load(self.out) as campaign:
            attempts = [(pair, attempt) for pair, tried in campaign.attempts() for attempt in tried]
            rows = [replace(row, seconds=None, split=False) for row in campaign.rows]
        stored = {(attempt.id, attempt.finished) for _, attempt in attempts if attempt.settles}
        self._counts["finished episodes lost"] += len(self._finished - stored)
        sides = Counter((pair.id, attempt.condition) for pair, attempt in attempts if attempt.settles)
        unrecorded = len(self._journal.read_text().split()) - sum(pair.agent == "witness" for pair, _ in attempts)
        self._counts["episodes run twice"] += sides.total() - len(sides) + max(0, unrecorded)
        self._counts["problems found by `ato verify`"] += len(verify(self.out).problems)
        self._counts["episodes"] += len(rows)
        self._counts["void"] += len(attempts) - len(stored)
        return rows

    def _resume(self) -> bool:
        """Waits for the run to end, and starts another unless the campaign is complete."""
        complete = self._run.process.wait(300) == 0
        self._counts["processes left"] += leftovers()
        if (self.out / "campaign.json").exists():
            self._inspect()
        if not complete:
            self._run = Run(self._file, self.out, self._output)
        return complete

    def _inspect(self) -> None:
        for result in self.out.glob(".spool/*/result"):
            record = json.loads(result.read_bytes().partition(b"\n")[0])
            if record["observation"]:
                self._finished.add((result.parent.name, record["finished"]))
        with load(self.out) as campaign:
            self._finished |= {(episode.id, episode.attempt.finished) for episode in campaign.episodes()}
            whole = sum(sides == 2 for sides in Counter(row.pair for row in campaign.rows).values())
            counted = sum(len(result.pooled.pairs) for result in analyze(campaign.rows, campaign.flow).all)
        self._counts["half pairs counted"] += abs(counted - whole)

    def _wait_for_progress(self) -> None:
        """Until an attempt has a proxy that had none before, so that faults do not pile up on a start."""
        before = set(self._logs())
        if not wait_until(lambda: set(self._logs()) - before or self._run.ended, 120):
            sys.exit(f"the campaign hangs:\n{self._output.read_text()[-3000:]}")

    def _logs(self) -> list[Path]:
        try:
            return list(self.out.glob(".spool/*/log"))
        except FileNotFoundError:
            return []


def shuffled(kinds: list[str], chance: random.Random) -> Iterator[str]:
    while True:
        yield from chance.sample(kinds, len(kinds))


def measure(scratch: Path, kinds: list[str], faults: int, pairs: int, seed: int) -> Counter[str]:
    chance, counts = random.Random(seed), Counter[str]()
    undisturbed = Round(scratch, "undisturbed", pairs, Counter()).finish()
    # A run finds the certificates in its working folder, which spares each round the admission.
    shutil.copytree(scratch / "disk" / "undisturbed" / "certificates", scratch / "certificates")
    due = list(islice(shuffled(kinds, chance), faults))
    for number in count(1):
        disturbed = Round(scratch, f"round-{number}", pairs, counts)
        while due and disturbed.inflict(due[0], chance):
            counts[due.pop(0)] += 1
        rows = disturbed.finish()
        differing = sum(row != expected for row, expected in zip(rows, undisturbed, strict=False))
        counts["rows that differ from the undisturbed run"] += differing + abs(len(rows) - len(undisturbed))
        print(f"{faults - len(due)}/{faults} faults", file=sys.stderr)
        if not due:
            break
    return counts


def can_unshare() -> bool:
    try:
        probe = ["unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", tempfile.gettempdir()]
        return subprocess.run(probe, capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pairs", type=int, default=40, help="per agent in each campaign")
    parser.add_argument("--unshared", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.unshared and can_unshare():
        os.execvp("unshare", ["unshare", "-rm", sys.executable, *sys.argv, "--unshared"])
    adopt_orphans()
    with tempfile.TemporaryDirectory() as scratch:
        disk = Path(scratch, "disk")
        disk.mkdir()
        if options.unshared:
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", disk], check=True)
        try:
            kinds = KINDS + [DISK] * options.unshared
            counts = measure(Path(scratch), kinds, options.faults, options.pairs, options.seed)
        finally:
            if options.unshared:
                subprocess.run(["umount", "--lazy", disk], check=True)
    print("| Fault | Count |\n|---|---|")
    print(
        *(f"| {kind} | {counts[kind] if kind in kinds else 'not possible here'} |" for kind in [*KINDS, DISK]), sep="\n"
    )
    print(f"\n{options.faults} faults, {counts['episodes']} valid episodes, {counts['void']} void attempts.\n")
    print("| Check | Count | Target |\n|---|---|---|")
    print(*(f"| {check} | {counts[check]} | 0 |" for check in CHECKS), sep="\n")
    sys.exit(any(counts[check] for check in CHECKS))


if __name__ == "__main__":
    main()
