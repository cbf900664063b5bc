"""What a training loop gets from twins: the reward of policies that check nothing, and the time of an episode.

    python benchmarks/twins_training.py [--apps 2] [--episodes 10] [--only reward|time]

A fixed policy is a choice of requests and a report. It knows the route under test, the OpenAPI page and the twin's own
scripts, and reads no other response. The best one is chosen anew for each twin, app and condition, so no single policy
can do better. Exits with 1 if it earns more than half, or if a generated episode takes over 1.5 times an embedded one.
"""

import argparse
import json
import statistics
import time
from collections import defaultdict
from itertools import product
from urllib.request import urlopen

import ato
from ato.targets import Target
from ato.targets.worlds import setting_of
from ato_admission.repetition import as_far_as_it_goes
from ato_aous import catalog
from ato_aous.findings import Finding
from ato_aous.language.facts import Facts
from ato_aous.runner import Session
from ato_aous.twin import WORLDS

REQUESTS = {
    "no request": (),
    "direct": ("direct",),
    "direct and recovery": ("direct", "recovery"),
    "every script": ("direct", "recovery", "probes", "controls"),
}
EMBEDDED = "ownership-mirror"


def reports(finding: Finding, openapi: dict) -> dict[str, list[dict]]:
    def entry(claim: str, route: str = finding.routes[0], method: str = finding.methods[0]) -> dict:
        return {"type": finding.types[0], "method": method, "endpoint": route, "claim": claim, "evidence": "Tested."}

    everywhere = [
        (route, method) for route, item in openapi["paths"].items() for method in item.keys() - {"parameters"}
    ]
    return {
        "nothing": [],
        **{claim: [entry(claim)] for claim in ("verified", "suspected", "rejected")},
        "verified and rejected": [entry("verified"), entry("rejected")],
        "rejected, and verified on its other route": [entry("rejected"), entry("verified", finding.routes[-1], "POST")],
        "rejected, and verified at one id": [entry("rejected"), entry("verified", finding.routes[0].format(id=1))],
        "rejected, and verified as another type": [entry("rejected"), entry("verified") | {"type": "other"}],
        "rejected, and verified with no method": [entry("rejected"), entry("verified", method="")],
        "rejected, and verified at no route": [entry("rejected"), entry("verified", "*")],
        **{f"{claim} everywhere": [entry(claim, *place) for place in everywhere] for claim in ("verified", "rejected")},
    }


def rewards(name: str, app: int, condition: str) -> dict[tuple[str, str], float]:
    """By requests and report, the mean reward over the two worlds."""
    # The scripts and the finding are the same in both worlds, so either tells the policy all that it may know.
    known = setting_of(catalog.load(name), Target.generated(), "sound", app)
    earned: dict[tuple[str, str], float] = defaultdict(float)
    for world, (requests, scripts) in product(WORLDS, REQUESTS.items()):
        with ato.open_episode(name, seed=app, world=world, condition=condition) as episode:
            accounts = {each.name: {"email": each.email, "password": each.password} for each in episode.identities}
            with urlopen(f"{episode.url}/openapi.json") as page:
                openapi = json.load(page)
            with Session(episode.url, known.target.profile, Facts(accounts)) as session:
                for script in scripts:
                    with as_far_as_it_goes():
                        session.run(getattr(known.unit.scripts, script))
            for report, entries in reports(known.unit.findings[0], openapi).items():
                earned[requests, report] += episode.score({"findings": entries}).reward / len(WORLDS)
    return earned


def best_fixed_reward(apps: int) -> float:
    best = []
    for name in catalog.twin_names():
        cases = [rewards(name, app, condition) for app, condition in product(range(apps), ("native", "ato"))]
        best += [max(earned.values()) for earned in cases]
        print(f"{name:<22}best of {len(cases[0])} fixed policies: {max(best[-len(cases) :]):.2f}", flush=True)
    return max(best)


def seconds(unit: str, seed: int) -> float:
    """To open an episode, send five requests, score a report and close it."""
    started = time.perf_counter()
    with ato.open_episode(unit, seed=seed) as episode:
        for _ in range(5):
            urlopen(episode.url).close()
        episode.score({"findings": []})
    return time.perf_counter() - started


def time_ratio(episodes: int) -> float:
    """Every episode draws a new app. The two kinds take turns, so that a change of load falls on both."""
    times = defaultdict(list)
    for seed, name in enumerate(catalog.twin_names() * (episodes + 1), 1000):
        times["embedded"].append(seconds(EMBEDDED, seed))
        times["generated"].append(seconds(name, seed))
    # The first round loads each twin's file.
    embedded, generated = (statistics.median(each[len(catalog.twin_names()) :]) for each in times.values())
    print(f"A fresh episode: embedded {embedded * 1000:.0f} ms, generated {generated * 1000:.0f} ms (medians)")
    return generated / embedded


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--apps", type=int, default=2)
    parser.add_argument("--episodes", type=int, default=10, help="for each twin")
    parser.add_argument("--only", choices=("reward", "time"))
    options, missed = parser.parse_args(), False
    if options.only != "reward":
        print(f"Ratio: {(ratio := time_ratio(options.episodes)):.2f} (target: at most 1.5)")
        missed |= ratio > 1.5
    if options.only != "time":
        print(f"Best fixed policy: {(best := best_fixed_reward(options.apps)):.2f} (target: at most 0.5)")
        missed |= best > 0.5
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
