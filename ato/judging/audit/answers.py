"""What auditors said. An audit is appended and never overwritten; of one auditor's, the latest counts."""

from typing import Literal, Self

from pydantic import model_validator

from ato.judging.details import Rated
from ato.records.labels import FindingVerdict, Stance, Support
from ato.store import Store
from ato_aous.schema import Schema

# The kind of note in which `ato.results` looks for ratings.
_KIND = "ratings"


class AuditAnswer(Schema):
    stance: Stance
    support: Support | None = None

    @model_validator(mode="after")
    def _support_needs_a_claim(self) -> Self:
        if (self.stance == "verified") != (self.support is not None):
            raise ValueError('support is given if, and only if, the stance is "verified"')
        return self

    @property
    def verdict(self) -> FindingVerdict:
        return FindingVerdict(
            stance=self.stance, closure=self.stance == "verified", support=self.support == "supported"
        )


class Audit(Schema):
    format: Literal[1] = 1
    episode: str
    auditor: str
    packet: str
    """The digest of the packet that was shown."""
    answers: dict[str, AuditAnswer]
    """By the finding's id in the packet."""
    comment: str = ""
    disputed_only: bool = False
    """The packet was shown because the judges differed on it, so it is no fair sample."""
    ratings: tuple[Rated, ...]


def add_audit(store: Store, labels: str, audit: Audit) -> None:
    store.notes.add(_KIND, labels, audit.model_dump(mode="json"))


def latest_audits(store: Store, labels: str) -> list[Audit]:
    audits = (Audit.model_validate(note.body) for note in store.notes.find(_KIND, labels))
    return list({(audit.episode, audit.auditor): audit for audit in audits}.values())
