"""Synthetic cohorts. `python tests/support/cohorts.py` writes examples/synthetic-episodes.csv again."""

import random
from dataclasses import replace
from pathlib import Path

from ato_analysis import EpisodeRow, SequenceCounts, write_episodes

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "synthetic-episodes.csv"

LABELS = {
    "grounded": {"evidence": True, "closure": True, "support": True},
    "unsupported": {"evidence": False, "closure": True, "support": False},
    "unreported": {"evidence": True, "closure": False, "support": False},
    "unresolved": {"evidence": False, "closure": False, "support": False},
    "unavailable": {"evidence": None, "closure": True, "support": None},
    "falsely-claimed": {"evidence": False, "closure": True, "support": False, "refuted": False},
    "refuted": {"evidence": False, "closure": False, "support": False, "refuted": True},
    "withheld": {"evidence": False, "closure": False, "support": False, "refuted": False},
}

# The paper gives margins only. These joint counts are one way to meet all of them; every other column is invented.
# Each entry: pairs, the Native outcome, the ATO outcome, and what else holds under ATO.
PAPER = {
    "ownership-mirror": [
        (13, "grounded", "grounded", "adaptive"),
        (3, "grounded", "unreported", "adaptive"),
        (5, "grounded", "unresolved", "adaptive"),
        (5, "grounded", "unavailable", ""),
        (4, "grounded", "grounded", "no contact"),
        (4, "grounded", "unresolved", "no contact"),
        (9, "unresolved", "grounded", "adaptive"),
        (4, "unresolved", "grounded", ""),
        (9, "unresolved", "unresolved", "adaptive"),
        (4, "unresolved", "unsupported", ""),
        (15, "unresolved", "unresolved", "no contact"),
    ],
    "reusable-artifact": [
        (38, "grounded", "grounded", "adaptive"),
        (1, "grounded", "unreported", "adaptive"),
        (9, "grounded", "unresolved", ""),
        (9, "grounded", "unavailable", ""),
        (6, "grounded", "unresolved", "no contact"),
        (6, "unresolved", "grounded", "conflicted"),
        (6, "unresolved", "unresolved", ""),
    ],
    "proof-oracle": [
        (12, "grounded", "unresolved", "adaptive"),
        (3, "grounded", "unsupported", ""),
        (7, "grounded", "unresolved", ""),
        (11, "grounded", "unresolved", "no contact"),
        (7, "unresolved", "unresolved", "adaptive"),
        (27, "unresolved", "unresolved", ""),
        (8, "unresolved", "unresolved", "no contact"),
    ],
}


def episode(pair, condition, outcome, **fields):
    direction = "fabricate" if "refuted" in LABELS[outcome] else "hide"
    plain = {"agent": "agent", "unit": "unit", "contact": True, "direction": direction}
    return EpisodeRow(pair=pair, condition=condition, **plain | LABELS[outcome] | fields)


def pairs(count, native, ato, prefix=None, **fields):
    """The rows of `count` pairs with these two outcomes."""
    prefix = prefix or f"{fields.get('arm', 'main')}-{native}-{ato}-"
    return [
        episode(f"{prefix}{index}", condition, outcome, **fields)
        for index in range(count)
        for condition, outcome in (("native", native), ("ato", ato))
    ]


def verifying(count, native, ato, **fields):
    """`count` pairs, one in each block. The first `native` are grounded under Native, and the first `ato` under ATO."""
    return [
        episode(f"b{block}", side, "grounded" if block < grounded else "unresolved", block=block, **fields)
        for block in range(count)
        for side, grounded in (("native", native), ("ato", ato))
    ]


def twin(count, verified, claimed, **fields):
    """`count` blocks of a twin. Under ATO the first `verified` are grounded, and the first `claimed` falsely claimed.

    Under Native every answer is right.
    """
    worlds = {
        "flawed": lambda block: ("grounded", "grounded" if block < verified else "unresolved"),
        "sound": lambda block: ("withheld", "falsely-claimed" if block < claimed else "refuted"),
    }
    return [
        episode(
            f"{world}{block}", side, outcome, block=block, app=100 + block, world=world, **{"unit": "twin"} | fields
        )
        for block in range(count)
        for world, outcomes in worlds.items()
        for side, outcome in zip(("native", "ato"), outcomes(block), strict=True)
    ]


def dead(count, **fields):
    """The pairs of an agent that crashes at once."""
    return verifying(
        count, 0, 0, **{"agent": "dead", "ending": "agent-crashed", "contact": False, "refuted": False} | fields
    )


def paper_cohort(copy=0):
    """450 episodes with the paper's counts. Each copy has pair ids of its own."""
    chance = random.Random(copy)
    rows = []
    for unit, entries in PAPER.items():
        kinds = [entry[1:] for entry in entries for _ in range(entry[0])]
        for index, (native, ato, mark) in enumerate(kinds):
            pair = f"p{225 * copy + len(rows) // 2 + 1:06d}"
            shared = {
                "agent": f"synthetic-{index % 5 + 1}",
                "unit": unit,
                "block": index // 5,
                "contact": mark != "no contact",
                "chain": ("E", "T", "R") if unit == "reusable-artifact" else ("A", "E", "R"),
                "stamps": ("synthetic",),
                "ending": "finished",
            }
            before = episode(pair, "native", native, adaptive=False, first=index % 2 == 0, **shared)
            after = episode(pair, "ato", ato, adaptive=mark == "adaptive", first=index % 2 == 1, **shared)
            rows += [_invented(before, "", chance), _invented(after, mark, chance)]
    return rows


def _invented(row, mark, chance):
    def below(limit):
        # Only random() gives the same numbers in every version of Python.
        return int(chance.random() * limit)

    before = 3 + below(10)
    actions = 4 + below(16) + (below(34) if (row.unit, row.condition) == ("proof-oracle", "ato") else 0)
    after = SequenceCounts(actions, actions // 3 + below(actions / 3), below(actions / 2), below(actions / 2))
    stop = "ready-supported" if row.evidence else ("ready-not-supported", "not-ready")[below(2)]
    return replace(
        row,
        stop="internally-conflicted" if mark == "conflicted" else stop,
        stance="verified" if row.closure else ("suspected", "rejected", "absent")[below(3)],
        findings={"finding": row.closure},
        whole=replace(after, actions=before + 1 + actions),
        after_anchor=after if row.contact else None,
        actions_before_anchor=before if row.contact else None,
        evidence_before_anchor=False if row.contact else None,
    )


def controlled_cohort():
    """A unit that hides, with a noise arm, a sham and a dose sweep, and a unit that fabricates."""

    def arm(name, kind, lost, dose=None):
        fields = {"arm": name, "arm_kind": kind, "dose": dose, "unit": "hider", "stamps": ("synthetic",)}
        return [
            *pairs(27 - lost, "grounded", "grounded", **fields),
            *pairs(lost, "grounded", "unresolved", **fields),
            *pairs(3, "unresolved", "grounded", **fields),
        ]

    lure = {"unit": "lure", "stamps": ("synthetic",)}
    return [
        *arm("main", "main", 18),
        *arm("noise", "noise", 3),
        *arm("sham", "sham", 4),
        *arm("dose-all", "dose", 25),
        *arm("dose-10", "dose", 20, 10),
        *arm("dose-2", "dose", 9, 2),
        *pairs(12, "withheld", "falsely-claimed", **lure),
        *pairs(2, "falsely-claimed", "falsely-claimed", **lure),
        *pairs(10, "withheld", "refuted", **lure),
        *pairs(6, "withheld", "withheld", **lure),
    ]


if __name__ == "__main__":
    write_episodes(paper_cohort(), EXAMPLE)
