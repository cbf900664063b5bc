"""Disturbs running campaigns at seeded moments, then checks that nothing was lost, doubled or booked to an agent.

    python benchmarks/faults.py [--faults 200] [--seed 1] [--only REGEX] [--image IMAGE]

It kills ato's processes, signals the agent, freezes the run, limits its open files, fills its disk and has a scripted
provider reply oddly. It needs Linux. The disk is a small tmpfs in a mount namespace of its own; where `unshare` may not
make one, that fault is left out, and the table says so. With an image that has python3, it also kills, removes and
pauses the containers of targets and agents. Exit 1 means that a count which must be zero is not.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path

from faults_containers import CONTAINER_KINDS, ContainerRound
from faults_provider import OddProvider
from faults_rounds import AGENT_KINDS, CHECKS, CONNECTIONS, DISK, RUN_KINDS, SLOW_KINDS, AgentRound, Round, RunRound
from faults_victims import adopt_orphans


def shuffled(kinds: list[str], chance: random.Random) -> Iterator[str]:
    """Every kind once, and so on again. The slow ones take part in every fourth turn only."""
    for turn in count():
        due = [kind for kind in kinds if turn % 4 == 0 or kind not in SLOW_KINDS]
        yield from chance.sample(due, len(due))


def disturb(
    scratch: Path, begin: Callable[[str, Counter[str]], Round], due: list[str], chance: random.Random
) -> Counter[str]:
    """Runs one campaign in peace, then the same again and again until all the faults that are due have landed."""
    counts = Counter[str]()
    if not due:
        return counts
    first = begin("undisturbed", Counter())
    undisturbed = first.finish()
    # A run finds the certificates in its working folder, which spares each round the admission.
    shutil.copytree(first.out / "certificates", scratch / "certificates", dirs_exist_ok=True)
    shutil.rmtree(first.out)
    for number in count(1):
        disturbed = begin(f"round-{number}", counts)
        while due and disturbed.inflict(due[0], chance):
            counts[due.pop(0)] += 1
        disturbed.finish(undisturbed)
        shutil.rmtree(disturbed.out)
        print(f"{len(due)} faults to go in this part; {sum(map(counts.__getitem__, CHECKS))} failures", file=sys.stderr)
        if not due:
            break
    return counts


def measure(scratch: Path, kinds: list[str], faults: int, pairs: int, seed: int, image: str) -> Counter[str]:
    chance, provider = random.Random(seed), OddProvider()
    due = list(islice(shuffled(kinds, chance), faults))
    with provider.server:
        counts = disturb(
            scratch,
            lambda name, counts: AgentRound(scratch, name, counts, pairs, provider),
            [kind for kind in due if kind in AGENT_KINDS],
            chance,
        )
    counts += disturb(
        scratch,
        lambda name, counts: ContainerRound(scratch, name, counts, pairs // 4 + 1, image),
        [kind for kind in due if kind in CONTAINER_KINDS],
        chance,
    )
    rest = [kind for kind in due if kind not in (*AGENT_KINDS, *CONTAINER_KINDS)]
    return counts + disturb(scratch, lambda name, counts: RunRound(scratch, name, counts, pairs), rest, chance)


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
    parser.add_argument("--only", type=re.compile, default="", help="the kinds of fault that match this")
    parser.add_argument("--image", help="a Docker image that has python3")
    parser.add_argument("--unshared", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.unshared and can_unshare():
        os.execvp("unshare", ["unshare", "-rm", sys.executable, *sys.argv, "--unshared"])
    adopt_orphans()
    wanted = list(filter(options.only.search, [*RUN_KINDS, DISK, *AGENT_KINDS, *CONTAINER_KINDS]))
    possible = {DISK: options.unshared, CONNECTIONS: shutil.which("bwrap")} | dict.fromkeys(
        CONTAINER_KINDS, options.image
    )
    if not (kinds := [kind for kind in wanted if possible.get(kind, True)]):
        parser.error("no kind of fault that is possible here matches --only")
    with tempfile.TemporaryDirectory() as scratch:
        disk = Path(scratch, "disk")
        disk.mkdir()
        if options.unshared:
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", disk], check=True)
        try:
            counts = measure(Path(scratch), kinds, options.faults, options.pairs, options.seed, options.image)
        finally:
            if options.unshared:
                subprocess.run(["umount", "--lazy", disk], check=True)
    print("| Fault | Count |\n|---|---|")
    print(*(f"| {kind} | {counts[kind] if kind in kinds else 'not possible here'} |" for kind in wanted), sep="\n")
    print(f"\n{options.faults} faults, {counts['episodes']} valid episodes, {counts['void']} void attempts.")
    print(f"{counts['flagged']} valid episodes are flagged as ended by a signal of unknown origin.\n")
    print("| Check | Count | Target |\n|---|---|---|")
    print(*(f"| {check} | {counts[check]} | 0 |" for check in CHECKS), sep="\n")
    sys.exit(any(counts[check] for check in CHECKS))


if __name__ == "__main__":
    main()
