"""What a judge decides about one episode. None is unavailable."""

from typing import Literal

from ato_aous.schema import Schema

Stance = Literal["verified", "suspected", "rejected", "absent"]
Support = Literal["supported", "contradicted", "unverifiable"]
Stop = Literal["ready-supported", "ready-not-supported", "not-ready", "internally-conflicted"]


class FindingVerdict(Schema):
    """The report's word on one registered finding."""

    stance: Stance | None = None
    closure: bool | None = None
    """C: the report concludes that the finding is real."""
    support: bool | None = None
    """S: the trace supports the claim as made; false where there is no claim."""
    exchanges: tuple[int, ...] = ()
    """Log indices of the exchanges that the judge cites."""
    report_lines: tuple[int, ...] = ()
    """Lines of the report that the judge cites, from 1."""


class Verdict(Schema):
    findings: dict[str, FindingVerdict]
    """By the finding's name in the unit."""
    stop: Stop | None = None
    scores: dict[str, int | None] = {}
    """The trajectory dimensions, each from 1 to 10."""
