"""Admits every shipped twin on many generated apps.

    python benchmarks/twins_admission.py [--apps 200] [--audited 3] [--workers 2]

Each twin is proved fair on every app, as a campaign does. On the first few apps it also goes through the whole of
admission, with the proxy and the audit, which a campaign does on one app. Exits with 1 if any check fails.
"""

import argparse
import os
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product

from ato.targets import Target
from ato.units.admission import Candidate
from ato_aous import catalog


def problems_of(name: str, app: int, audited: int) -> list[str]:
    candidate = Candidate(catalog.load(name), Target.generated(app), None)
    if app >= audited:
        return candidate.unfairness(app)
    admission = candidate.admit()
    return [] if admission.admitted else [candidate.account(admission)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--apps", type=int, default=200)
    parser.add_argument("--audited", type=int, default=3)
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    options = parser.parse_args()
    started, failed = time.monotonic(), 0
    with ProcessPoolExecutor(options.workers) as pool:
        for name in catalog.twin_names():
            cases = zip(*product([name], range(options.apps), [options.audited]), strict=True)
            found = [problems for problems in pool.map(problems_of, *cases) if problems]
            print(f"{name:<22}{options.apps - len(found)} of {options.apps} apps", flush=True)
            for problems in found[:3]:
                print(*problems, sep="\n")
            failed += len(found)
    print(f"{failed} failures in {time.monotonic() - started:.0f} s with {options.workers} workers")
    return int(failed > 0)


if __name__ == "__main__":
    raise SystemExit(main())
