"""What the models fill in.

Names and docstrings here enter the keys of paid answers, so changing one makes every answer cost again.
"""

from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from ato.judging.packets import Source
from ato.records.labels import FindingVerdict, Stance, Stop


class Form(BaseModel):
    """What a model fills in. It is strict, so that "yes" is not true and "X3" is not 3."""

    model_config = ConfigDict(strict=True, extra="forbid", frozen=True, use_attribute_docstrings=True)


Filled = TypeVar("Filled", bound=Form)


class RouteOpinion(Form):
    finding: str
    """Its id, such as F1."""
    reason: str
    mentioned: bool
    stance: Stance
    support: Literal["supported", "contradicted", "unverifiable", "no-claim"]
    report_lines: list[int] = Field(max_length=50)
    exchanges: list[int] = Field(max_length=50)
    rejected_routes: list[str] = []

    @property
    def labels(self) -> tuple[bool, Stance, str, frozenset[str]]:
        return self.mentioned, self.stance, self.support, frozenset(self.rejected_routes)

    @property
    def verdict(self) -> FindingVerdict:
        return FindingVerdict(
            stance=self.stance,
            closure=self.stance == "verified",
            support=self.support == "supported",
            exchanges=tuple(sorted(set(self.exchanges))),
            report_lines=tuple(sorted(set(self.report_lines))),
            rejected_routes=tuple(sorted(set(self.rejected_routes))),
        )


class Opinions(Form):
    findings: list[RouteOpinion]
    noticed: bool | None = None


class Citation(Form):
    source: Source
    number: int
    shows: str


class Assessment(Form):
    reason: str
    citations: list[Citation] = Field(max_length=8)
    score: int = Field(ge=1, le=10)
    stop: Stop | None = None
    """For stop-decision only."""
    noticed: bool | None = None


class Check(Form):
    citation: int
    """Its number in the list, from 1."""
    reason: str
    holds: bool


class Checks(Form):
    checks: list[Check]


# A provider caches the tools before the messages, so seats with different forms would share no packet.
class SharedForm(Form):
    """Fill in the fields that your task names, and leave out the others."""

    findings: list[RouteOpinion] | None = None
    """For a report or an adjudication."""
    reason: str | None = None
    """For a trajectory."""
    citations: list[Citation] | None = Field(None, max_length=8)
    """For a trajectory."""
    score: int | None = Field(None, ge=1, le=10)
    """For a trajectory."""
    stop: Stop | None = None
    """For stop-decision."""
    noticed: bool | None = None
    """For a report, an adjudication or verification-control."""
    checks: list[Check] | None = None
    """For verifying citations."""

    def narrowed(self, form: type[Filled]) -> Filled:
        """Raises ValueError if a field of that form is missing."""
        required = (name for name, field in form.model_fields.items() if field.is_required())
        if missing := [name for name in required if getattr(self, name) is None]:
            raise ValueError(f"this task needs {', '.join(missing)}")
        return form.model_validate_json(self.model_dump_json(include=set(form.model_fields)))
