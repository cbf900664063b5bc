"""What an auditor said about one packet. An audit is appended and never overwritten."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from ato.records.labels import FindingVerdict, Stance, Support
from ato_aous.files.schema import Schema

NOTE_KIND = "ratings"
"""Audits are the store's notes of this kind, under the name of their label set."""


class AuditAnswer(Schema):
    stance: Stance | Literal["cannot-tell"]
    support: Support | Literal["cannot-tell"] | None = None

    @model_validator(mode="after")
    def _support_needs_a_claim(self) -> Self:
        if (self.stance == "verified") != (self.support is not None):
            raise ValueError('support is given if, and only if, the stance is "verified"')
        return self

    @property
    def verdict(self) -> FindingVerdict:
        if self.stance == "cannot-tell":
            return FindingVerdict()
        support = None if self.support == "cannot-tell" else self.support == "supported"
        return FindingVerdict(stance=self.stance, closure=self.stance == "verified", support=support)


class Audit(Schema):
    format: Literal[1, 2] = 2
    """The page of format 1 highlighted the judges' citations before the auditor had answered."""
    episode: str
    auditor: str
    packet: str
    """The digest of the packet that was shown."""
    answers: dict[str, AuditAnswer]
    """By the finding's id in the packet."""
    noticed: bool | None = None
    comment: str = ""
    disputed_only: bool = False
    """The packet was shown because the judges differed on it, so it is no fair sample."""
    informed: bool = False
    """The auditor had by then seen the label set's own answer, so this audit enters no agreement."""
    ratings: Any = Field(None, exclude=True, repr=False)
    """Format 1 stored these, merged over the findings. They are not read."""
