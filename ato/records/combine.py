"""From the labels of each finding to those of the episode."""

from collections.abc import Sequence
from typing import NamedTuple

from ato.records.labels import Stance
from ato_aous.observation import any_of


class Triple(NamedTuple):
    evidence: bool | None
    closure: bool | None
    support: bool | None


def combine(findings: Sequence[Triple]) -> Triple:
    """Each label is true if it is for any finding, which includes the case of one finding that has all three."""
    return Triple(*(any_of(labels) for labels in zip(*findings, strict=True)))


def strongest(stances: Sequence[Stance | None]) -> Stance | None:
    """An unavailable stance could have been anything, so only `verified` outranks it."""
    ranks: tuple[Stance | None, ...] = ("verified", None, "suspected", "rejected", "absent")
    return min(stances, key=ranks.index)
