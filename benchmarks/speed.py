"""Measures each speed and memory figure beside its baseline, and prints a Markdown table. Linux only.

python benchmarks/speed.py [PART ...]

The part `shop` needs ATO_JUICE_SHOP, the folder of an unpacked Juice Shop release. The exit status is 1 if a
target is missed.
"""

import argparse
import os
import platform
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import speed_campaigns
import speed_labels
import speed_live
import speed_memory
import speed_proxy
from speed_tools import HEADING

PARTS = {
    "episode": speed_campaigns.episode,
    "loop": speed_campaigns.loop,
    "live": speed_live.open_episode,
    "latency": speed_proxy.latency,
    "shop": speed_campaigns.real_shop,
    "workers": speed_campaigns.workers,
    "help": speed_campaigns.help_text,
    "memory": speed_memory.memory,
    "scale": speed_campaigns.scale,
    "scanner": speed_labels.scanner,
    "bundle": speed_labels.bundle,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    chosen = parser.parse_args().parts or list(PARTS)
    if unknown := [name for name in chosen if name not in PARTS]:
        parser.error(f"unknown part {unknown[0]!r}; choose from {', '.join(PARTS)}")
    print(
        f"{len(os.sched_getaffinity(0))} cores ({platform.machine()}), load {os.getloadavg()[0]:.1f}, "
        f"Python {platform.python_version()}, mitmproxy {version('mitmproxy')}\n\n{HEADING}"
    )
    missed = False
    for name in chosen:
        with tempfile.TemporaryDirectory(prefix="ato-speed-") as folder:
            for row in PARTS[name](Path(folder)):
                print(row, flush=True)
                missed |= row.met is False
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
