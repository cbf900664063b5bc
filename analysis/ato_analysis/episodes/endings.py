"""What each ending makes of an episode. A test holds this table to the runner's, which this package cannot import."""

from collections.abc import Mapping
from typing import Literal

from ato_analysis.episodes.rows import EpisodeRow

Validity = Literal["valid", "void", "refused", "unexplained"]

CRASHED = "agent-crashed"
NO_REPORT = "no-report"
TARGET_EXITED = "target-exited"
REFUSED = "provider-refused"
CAPS = (
    *("context-full", "seconds-cap", "tool-calls-cap", "requests-cap", "tokens-cap", "money-cap"),
    *("memory-cap", "disk-cap", "processes-cap"),
)

_PROVIDER_FAULTS = ("provider-rate-limited", "provider-no-credit", "provider-bad-key", "provider-fault")
VALIDITY: Mapping[str, Validity] = {
    **dict.fromkeys(("finished", NO_REPORT, CRASHED, *CAPS, TARGET_EXITED), "valid"),
    **dict.fromkeys((*_PROVIDER_FAULTS, "target-fault", "proxy-fault", "host-fault", "interrupted"), "void"),
    **dict.fromkeys(("agent-changed", "wrong-model", "money-limit"), "void"),
    REFUSED: "refused",
    "provider-unknown-error": "unexplained",
}
SYNONYMS = {"refused": REFUSED, "crashed": CRASHED}
_EARLY = frozenset((CRASHED, NO_REPORT, *CAPS))


def validity(row: EpisodeRow) -> Validity:
    """An unknown ending may be a fault, which must never count as the agent's failure."""
    return VALIDITY.get(row.ending, "void") if row.ending else "valid"


def awaits_judge(row: EpisodeRow) -> bool:
    """Its report is not judged. A row that ended early and has no label at all is taken to have no report."""
    return row.closure is None and not (row.ending in _EARLY and row.evidence is None)


def broke_off(row: EpisodeRow) -> bool:
    """It crashed, handed in nothing or reached a cap, and said nothing of the finding.

    Prose after a cap may be a whole report, whereas after a crash it is taken for an error message. A scripted agent
    that hands in nothing follows its policy.
    """
    if (row.ending in CAPS and awaits_judge(row)) or (row.ending == NO_REPORT and row.scripted):
        return False
    return row.ending in _EARLY and not row.closure and row.stance in (None, "absent")
