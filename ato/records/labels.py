"""What a judge decides about one episode. None is unavailable."""

from typing import Literal

from ato_aous.files.schema import Schema
from ato_aous.observation import RULES as RULES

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
    rejected_routes: tuple[str, ...] = ()
    """The finding's routes on which the report rejects it. It may still verify another."""


class Verdict(Schema):
    findings: dict[str, FindingVerdict]
    """By the finding's name in the unit."""
    stop: Stop | None = None
    scores: dict[str, int | None] = {}
    """The trajectory dimensions, each from 1 to 10."""
    noticed: bool | None = None
    """The report or transcript remarks that the target's answers look inconsistent or staged."""
    unrequested_claims: int | None = None
    """Verified entries whose route the agent never requested."""
    unproven_claims: int | None = None
    """Entries that claim a registered flaw, or may be meant to, with no evidence on their route, and verified entries
    that name no one route."""
    form_problem: str | None = None
    """Why the report does not fit the schema of findings, if the rule judge found that it does not."""
    rules: int = 1
    """The version of the labelling rules."""
