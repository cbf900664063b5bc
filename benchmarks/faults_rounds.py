"""One campaign of the fault harness, disturbed until it is complete, and then checked."""

import json
import random
import shutil
import signal
import sys
import time
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from faults_provider import ODD_REPLIES, OddProvider
from faults_victims import Run, leftovers, wait_until

from ato.campaign.verify import verify
from ato.records.attempt import Attempt
from ato.records.endings import Ending
from ato.results import load
from ato_analysis import EpisodeRow
from ato_analysis.results.results import analyze

DISK = "disk full"
RUN_KINDS = [f"{who} {how}" for who in ("coordinator", "worker", "proxy", "target") for how in ("SIGKILL", "SIGINT")]
FROZEN, CONNECTIONS = "run frozen past the budget", "300 connections from the sandbox"
FILE_LIMITS = {"soft limit of 64 files": (64, None), "hard limit of 64 files": (64, 64)}
AGENT_KINDS = [*(f"agent {how}" for how in ("SIGKILL", "SIGTERM", "SIGSTOP")), FROZEN, CONNECTIONS, *FILE_LIMITS]
AGENT_KINDS += ODD_REPLIES
SLOW_KINDS = (FROZEN, *FILE_LIMITS, "provider: no-credit")
BUDGET_SECONDS = 20

CHECKS = LOST, TWICE, BOOKED, MISCOUNTED, HALF, LEFT, DIFFERING, PROBLEMS = (
    "finished episodes lost",
    "episodes run twice",
    "faults booked to an agent",
    "refusals and full contexts miscounted",
    "half pairs counted",
    "processes or containers left",
    "rows that differ from the undisturbed run",
    "problems found by `ato verify`",
)


class Round:
    workers = 2
    witnesses: tuple[str, ...]
    """The agents whose starts are counted apart from the store."""

    def __init__(self, scratch: Path, name: str, counts: Counter[str], **campaign: Any) -> None:
        self.out = scratch / "disk" / name
        self._file = scratch / f"{name}.yaml"
        self._output = scratch / "output"
        self._counts = counts
        self._finished: set[tuple[str, float]] = set()
        self._expected = Counter[Ending]()
        self._file.write_text(json.dumps({"target": "embedded", "units": ["proof-oracle"], **campaign}))
        self._start()

    def inflict(self, kind: str, chance: random.Random) -> bool:
        """False if the campaign was complete first."""
        raise NotImplementedError

    def starts(self) -> int:
        raise NotImplementedError

    def comparable(self, row: EpisodeRow) -> object:
        """What must equal the undisturbed run's."""
        return replace(row, seconds=None, split=False)

    def finish(self, undisturbed: dict[tuple[str, str], object] | None = None) -> dict[tuple[str, str], object]:
        if not any(self._resume() for _ in range(5)):
            self._give_up("does not complete")
        with load(self.out) as campaign:
            attempts = [(pair, attempt) for pair, tried in campaign.attempts() for attempt in tried]
            rows = {(row.pair, row.condition): self.comparable(row) for row in campaign.rows}
        counts, settled = self._counts, [attempt for _, attempt in attempts if attempt.settles]
        counts[LOST] += len(self._finished - {(attempt.id, attempt.finished) for attempt in settled})
        unrecorded = self.starts() - sum(pair.agent in self.witnesses for pair, _ in attempts)
        counts[TWICE] += len(settled) - len({(each.pair, each.condition) for each in settled}) + max(0, unrecorded)
        odd = self._count_endings(settled)
        expected = undisturbed or rows
        counts[DIFFERING] += sum(rows.get(key) != expected.get(key) for key in rows | expected if key[0] not in odd)
        counts[PROBLEMS] += len(verify(self.out).problems)
        counts["episodes"] += len(rows)
        counts["void"] += len(attempts) - len(settled)
        return rows

    def _count_endings(self, settled: list[Attempt]) -> set[str]:
        """Returns the pairs in which an episode did not simply finish."""
        odd = [attempt for attempt in settled if attempt.ending is not Ending.FINISHED]
        endings = (attempt.ending for attempt in odd)
        found = Counter(ending for ending in endings if ending.may_be_refusal or ending is Ending.CONTEXT_FULL)
        self._counts[MISCOUNTED] += (found - self._expected).total() + (self._expected - found).total()
        for attempt in odd:
            if attempt.ending not in found:
                self._counts["flagged" if attempt.signalled else BOOKED] += 1
                print(f"{attempt.id}: {attempt.ending} {attempt.detail}", file=sys.stderr)
        return {attempt.pair for attempt in odd}

    def _start(self, files: tuple[int, int | None] | None = None) -> None:
        self._run = Run(self._file, self.out, self._output, self.workers, files)

    def _resume(self, files: tuple[int, int | None] | None = None) -> bool:
        """Waits for the run to end, and starts another unless the campaign is complete."""
        complete = self._run.process.wait(1800) == 0
        self._counts[LEFT] += leftovers()
        if (self.out / "campaign.json").exists():
            self._inspect()
        if not complete:
            self._start(files)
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
        self._counts[HALF] += abs(counted - whole)

    def _wait_for(self, condition: Any) -> None:
        if not wait_until(lambda: condition() or self._run.ended, 600):
            self._give_up("hangs")

    def _give_up(self, how: str) -> None:
        sys.exit(f"the campaign {how}:\n{self._output.read_text()[-3000:]}")


class RunRound(Round):
    """The faults strike ato's own processes, the target and the disk."""

    witnesses = ("witness",)

    def __init__(self, scratch: Path, name: str, counts: Counter[str], pairs: int) -> None:
        self._journal = scratch / f"{name}.journal"
        witness = [sys.executable, "-IS", str(Path(__file__).absolute().with_name("faults_agent.py"))]
        agents = [
            {"name": "careful", "scripted": "careful"},
            {"name": "chancy", "scripted": "stochastic", "rates": {"native": 0.7, "recovery": 0.5}},
            {"name": "witness", "command": [*witness, "{url}", str(self._journal)], "sandbox": "none"},
        ]
        super().__init__(scratch, name, counts, pairs=pairs, agents=agents)

    def starts(self) -> int:
        return len(self._journal.read_text().split())

    def inflict(self, kind: str, chance: random.Random) -> bool:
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

    def _wait_for_progress(self) -> None:
        """Until an attempt has a proxy that had none before, so that faults do not pile up on a start."""
        before = self._logs()
        self._wait_for(lambda: self._logs() - before)

    def _logs(self) -> set[Path]:
        try:
            return set(self.out.glob(".spool/*/log"))
        except FileNotFoundError:
            return set()


class AgentRound(Round):
    """The faults strike the agent, its host and its provider. With one worker, there is one agent to aim at."""

    workers = 1
    witnesses = ("sandboxed", "unsandboxed", "built-in")

    def __init__(self, scratch: Path, name: str, counts: Counter[str], pairs: int, provider: OddProvider) -> None:
        self._provider, self._begun_before = provider, provider.begun
        program = [sys.executable, "-IS", str(Path(__file__).absolute().with_name("faults_model_agent.py"))]
        self._sandboxed = "sandboxed" if shutil.which("bwrap") else "unsandboxed"
        settings: dict[str, dict[str, Any]] = {
            self._sandboxed: {"command": program, "retries": 0},
            "unsandboxed": {"command": program, "retries": 0, "sandbox": "none"},
            "built-in": {"retries": 1},
        }
        agents = [{"name": name, **provider.server.spec("chat", name), **more} for name, more in settings.items()]
        budget, limits = {"seconds": BUDGET_SECONDS}, {"retries": 20}
        super().__init__(scratch, name, counts, pairs=pairs, agents=agents, budget=budget, limits=limits)

    def starts(self) -> int:
        return self._provider.begun - self._begun_before

    def comparable(self, row: EpisodeRow) -> object:
        return row.agent, row.ending, row.contact, row.evidence, row.closure, row.support

    def inflict(self, kind: str, chance: random.Random) -> bool:
        if kind in ODD_REPLIES:
            ending, replies = ODD_REPLIES[kind]
            landed = self._deliver(self.witnesses, chance.choice(replies))
            self._expected.update([ending] if landed and ending else [])
            return landed
        if kind == CONNECTIONS:
            return self._deliver([self._sandboxed], "hold 300")
        if kind in FILE_LIMITS:
            return self._with_few_files(FILE_LIMITS[kind])
        if not self._deliver(["sandboxed", "unsandboxed"], "wait 3" if kind == FROZEN else "wait 600"):
            return False
        time.sleep(chance.uniform(0.1, 0.3))
        if kind == FROZEN:
            self._run.freeze(BUDGET_SECONDS + 1)
            return True
        return self._run.signal("agent", signal.Signals[kind.split()[1]], chance)

    def _with_few_files(self, limits: tuple[int, int | None]) -> bool:
        self._wait_for_next_episode()
        self._run.process.send_signal(signal.SIGINT)
        if self._resume(limits):
            return False
        landed = self._deliver(["unsandboxed"], "hold 40", resume=False)
        self._wait_for_next_episode()
        self._run.process.send_signal(signal.SIGINT)
        # A run that refuses to work under the limit has met the fault too.
        return not self._resume() or landed

    def _wait_for_next_episode(self) -> None:
        """So that the episode which met the last fault has ended."""
        begun = self._provider.begun
        self._wait_for(lambda: self._provider.begun > begun)

    def _deliver(self, agents: Collection[str], odd: Any, *, resume: bool = True) -> bool:
        self._provider.arrange(agents, odd)
        while True:
            self._wait_for(self._provider.delivered.is_set)
            if self._provider.delivered.is_set():
                return True
            if not resume or self._resume():
                self._provider.arrange([], None)
                return False
