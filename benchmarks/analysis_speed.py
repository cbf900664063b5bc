"""Time and memory of the analysis: read an episodes file, compute everything, make every table and the JSON.

Each size runs in a fresh process, which starts its clock after its imports. The cohorts repeat the synthetic one.
"""

import json
import math
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ato_analysis import read_episodes, write_episodes
from ato_analysis.output.serialize import to_json
from ato_analysis.output.terminal import summary
from ato_analysis.results.results import analyze

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "synthetic-episodes.csv"
REPEATS = 3


def measure(path: Path) -> None:
    start, start_cpu = time.perf_counter(), time.process_time()
    results = analyze(read_episodes(path))
    summary(results, full=True)
    json.dumps(to_json(results))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps([time.perf_counter() - start, time.process_time() - start_cpu, peak / 1e6]))


def best_of(episodes: int, folder: Path) -> list[float]:
    rows, path = read_episodes(EXAMPLE), folder / f"{episodes}.csv"
    copies = range(math.ceil(episodes / len(rows)))
    write_episodes(
        lambda: islice((replace(row, pair=f"{row.pair}-{copy}") for copy in copies for row in rows), episodes), path
    )
    runs: list[list[float]] = [
        json.loads(subprocess.check_output([sys.executable, __file__, path])) for _ in range(REPEATS)
    ]
    return min(runs)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        found = {episodes: best_of(episodes, Path(folder)) for episodes in (450, 4_500, 10_000, 100_000)}
    seconds = {episodes: figures[0] for episodes, figures in found.items()}
    targets = {
        450: ("under 2 s", seconds[450] < 2),
        4_500: (f"at most 12 times 450 (is {seconds[4_500] / seconds[450]:.1f})", seconds[4_500] <= 12 * seconds[450]),
        10_000: ("", True),
        100_000: (
            f"under 10 s and 1,000 MB; at most 12 times 10,000 (is {seconds[100_000] / seconds[10_000]:.1f})",
            seconds[100_000] < 10 and found[100_000][2] < 1000 and seconds[100_000] <= 12 * seconds[10_000],
        ),
    }
    print("| Episodes | Seconds | CPU seconds | Peak MB | Target | Met |\n|---:|---:|---:|---:|---|---|")
    for episodes, (wall, cpu, peak) in found.items():
        target, met = targets[episodes]
        verdict = "" if not target else "yes" if met else "no"
        print(f"| {episodes:,} | {wall:.2f} | {cpu:.2f} | {peak:.0f} | {target} | {verdict} |")
    return int(not all(met for _, met in targets.values()))


if __name__ == "__main__":
    sys.exit(measure(Path(sys.argv[1])) if sys.argv[1:] else main())
