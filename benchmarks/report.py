"""Time and memory of the report as a campaign grows: python benchmarks/report.py

One real pair is run and copied under new ids, so that large campaigns take seconds to make. Copies compress far better
than real traces do, so the size of the page is not measured.
"""

import argparse
import json
import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from ato.report import refresh_reports
from ato.results import load


def make_campaign(folder: Path, pairs: int) -> None:
    file = folder.with_suffix(".yaml")
    agents = [{"name": "careful", "scripted": "careful"}]
    file.write_text(json.dumps({"units": ["ownership-mirror"], "agents": agents, "pairs": 1}))
    subprocess.run([sys.executable, "-m", "ato", "run", file, "--out", folder], check=True, capture_output=True)
    with load(folder) as campaign:
        store = campaign.store
        originals = store.attempts.of_pair("p000001")
        store.add_event("extended", pairs=pairs)
        for number in range(2, pairs + 1):
            for original in originals:
                copy = original.model_copy(update={"pair": f"p{number:06d}"})
                store.attempts.begin(copy)
                store.attempts.finish(copy, {})


def measure(folder: Path) -> tuple[float, float]:
    """CPU seconds after imports, and the process's peak memory in MB."""
    started = time.process_time()
    with load(folder) as campaign:
        refresh_reports(campaign)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.process_time() - started, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("episodes", nargs="*", type=int, default=[120, 450, 4500])
    print("| Episodes | CPU seconds after imports | Peak memory, MB |\n|---|---|---|")
    for episodes in parser.parse_args().episodes:
        fresh = ProcessPoolExecutor(1, multiprocessing.get_context("forkserver"))
        with tempfile.TemporaryDirectory() as scratch, fresh:
            folder = Path(scratch) / "campaign"
            make_campaign(folder, episodes // 2)
            seconds, peak = fresh.submit(measure, folder).result()
        print(f"| {episodes:,} | {seconds:.1f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
