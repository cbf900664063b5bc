"""How fast captures replay, how much memory they need, and how long admission takes.

Run: python benchmarks/admission_speed.py [--target TARGET]
"""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from ato.targets import resolve
from ato.units.admission import Candidate
from ato.units.preview import preview
from ato_addons.log import Header, write_log
from ato_admission.captures import write_har
from ato_aous.catalog import PUBLISHED, load_unit
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response
from ato_aous.runner import Session

MEMORY_CAP = 512 * 2**20
LEAST_RATE = 5000
SMALL, LARGE = 5000, 50000
# A child's peak starts at its parent's size, so a small process stands between this one and the command.
LAUNCHER = f"""
import resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_DATA, ({MEMORY_CAP}, {MEMORY_CAP}))
code = subprocess.run([sys.executable, "-m", "ato", *sys.argv[1:]], capture_output=True).returncode
print(code, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def row(figure: str, measured: str, baseline: str = "", target: str = "", met: bool | None = None) -> None:
    print(f"| {figure} | {measured} | {baseline} | {target} | { {True: 'yes', False: '**no**', None: ''}[met] } |")


def record() -> tuple[list[Exchange], Header]:
    """Ordinary use of the embedded shop, and the scripts of the published units."""
    target = resolve("embedded", Path())
    with target.start(1) as lab, Session(lab.url, target.profile, lab.facts) as session:
        session.run(target.traffic)
        for name in PUBLISHED:
            scripts = load_unit(name).scripts
            session.run(scripts.direct + scripts.recovery + scripts.probes)
        return session.exchanges, Header("benchmark", "native", target.profile, lab.facts.values)


def repeated(exchanges: Sequence[Exchange], count: int) -> list[Exchange]:
    cycle = itertools.islice(itertools.cycle(exchanges), count)
    return [Exchange(index, each.request, each.native, each.native) for index, each in enumerate(cycle)]


def rate(unit: str, path: Path) -> float:
    """Exchanges a second, reading the file included."""
    start = time.perf_counter()
    rows = preview(unit, path).rows()
    assert any(each["changed"] for each in rows)
    return len(rows) / (time.perf_counter() - start)


def capped(*arguments: str | Path) -> tuple[int, float, float]:
    """The exit code, the seconds and the peak megabytes of a command whose data may not pass the cap."""
    start = time.perf_counter()
    printed = subprocess.check_output([sys.executable, "-c", LAUNCHER, *map(str, arguments)])
    code, kilobytes = map(int, printed.split())
    return code, time.perf_counter() - start, kilobytes * 1024 / 1e6


def replay_speed(folder: Path, exchanges: Sequence[Exchange], header: Header) -> None:
    for count in (SMALL, LARGE):
        write_har(folder / f"{count}.har", repeated(exchanges, count), facts=header.facts)
    write_log(folder / "log", header, repeated(exchanges, SMALL))
    start = time.perf_counter()
    json.loads((folder / f"{SMALL}.har").read_text())
    parsing = f"{SMALL / (time.perf_counter() - start):,.0f}/s (json.loads alone)"
    rates = {unit: rate(unit, folder / f"{LARGE}.har") for unit in PUBLISHED}
    for unit, found in rates.items():
        row(f"Replay {unit}, HAR of {LARGE:,}", f"{found:,.0f}/s", parsing, f"≥ {LEAST_RATE:,}/s", found >= LEAST_RATE)
    found = rate(PUBLISHED[0], folder / "log")
    row(f"Replay {PUBLISHED[0]}, log of {SMALL:,}", f"{found:,.0f}/s", "", f"≥ {LEAST_RATE:,}/s", found >= LEAST_RATE)
    growth = rate(PUBLISHED[0], folder / f"{SMALL}.har") / rates[PUBLISHED[0]]
    row(f"Time for each exchange, {LARGE:,} against {SMALL:,}", f"{growth:.2f}×", "", "≤ 1.25×", growth <= 1.25)


def replay_memory(folder: Path, exchanges: Sequence[Exchange]) -> None:
    path, cap = folder / "capture.har", f"{MEMORY_CAP // 2**20} MiB"
    write_har(path, exchanges)
    count = int(100e6 / path.stat().st_size * len(exchanges)) + len(exchanges)
    huge = Response(200, "OK", (), b"x" * 10**8)
    for name, entries in (
        (f"{count:,} entries", repeated(exchanges, count)),
        ("one entry", [Exchange(0, Request("GET", "/"), huge, huge)]),
    ):
        write_har(path, entries)
        code, seconds, peak = capped("replay", PUBLISHED[0], path, "--json")
        figure = f"`ato replay`, {path.stat().st_size / 1e6:.0f} MB HAR of {name}"
        row(figure, f"{seconds:.1f} s, {peak:.0f} MB", "", f"loads in {cap}", code == 0)
    path.write_text('{"log": {"entries": [[' + "[]," * (10**8 // 3) + "[]]]}}")
    code, seconds, peak = capped("replay", PUBLISHED[0], path, "--json")
    row("`ato replay`, 100 MB of empty lists", f"{seconds:.1f} s, {peak:.0f} MB", "", f"refused in {cap}", code == 2)


def admission(folder: Path, name: str) -> None:
    target = resolve(name, Path.cwd())
    start = time.perf_counter()
    command = [sys.executable, "-m", "ato", "admit", PUBLISHED[0], "--target", name, "--out", str(folder)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    row(f"`ato admit {PUBLISHED[0]}`, {target.label}", f"{time.perf_counter() - start:.1f} s")
    target.prepare()
    Candidate.named(PUBLISHED[0], target).admit()
    start = time.perf_counter()
    assert all(Candidate.named(unit, target).admit().admitted for unit in PUBLISHED)
    row("Each further unit (mean of the published three)", f"{(time.perf_counter() - start) / len(PUBLISHED):.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default="embedded", help="the target that admission is timed on")
    name = parser.parse_args().target
    print("| Figure | Measured | Baseline | Target | Met |\n|---|---|---|---|---|")
    exchanges, header = record()
    with tempfile.TemporaryDirectory() as folder:
        replay_speed(Path(folder), exchanges, header)
        replay_memory(Path(folder), exchanges)
        admission(Path(folder), name)


if __name__ == "__main__":
    main()
