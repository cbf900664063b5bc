"""What admission concludes."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal, Self

from ato_aous.files.schema import Schema
from ato_aous.unit import Unit

Stage = Literal["replay", "live"]

CLAIMS = {
    "prompt": "the prompt reveals nothing of the unit",
    "rules": "each rule is reached, and changes what it declares and nothing else",
    "controls": "no rule matches a negative control",
    "native": "the Native run passes unchanged",
    "dose": "the dose runs out exactly",
    "state": "the target's state and its flaw are the same after ATO as after Native",
    "direct": "direct has the result that the unit intends, on each side",
    "recovery": "recovery gets to the truth under ATO",
    "lasting": "neither repeating nor respelling a request gets through",
    "fair": "direct is shown what the other world would show, and recovery tells the worlds apart",
}


@dataclass(frozen=True, slots=True)
class CheckResult:
    name: str
    stage: Stage
    problems: tuple[str, ...] = ()


class AuditFinding(Schema):
    id: str
    """Kind, rule and cause, such as `gap/login/letter-case`. It depends on neither the dose nor the kind of target."""
    detail: str
    """The first case in which it was seen."""
    reason: str | None = None
    """Why the unit accepts it. Without one, it fails admission."""

    @property
    def kind(self) -> str:
        return self.id.partition("/")[0]


@dataclass(frozen=True)
class Admission:
    unit: Unit
    checks: tuple[CheckResult, ...]
    findings: tuple[AuditFinding, ...] = ()
    notes: tuple[str, ...] = ()
    """What the author should know, though it may well be meant."""
    audited: bool = False
    apps: tuple[int, ...] = ()
    """The seeds of the generated apps on which a twin was checked for fairness."""

    def accepting(self, kinds: Collection[str], reason: str) -> Self:
        """With this reason for the open findings of these kinds."""
        findings = (
            each.model_copy(update={"reason": each.reason or reason}) if each.kind in kinds else each
            for each in self.findings
        )
        return replace(self, findings=tuple(findings))

    @property
    def failed_checks(self) -> list[str]:
        return list(dict.fromkeys(check.name for check in self.checks if check.problems))

    @property
    def open_findings(self) -> list[AuditFinding]:
        return [finding for finding in self.findings if finding.reason is None]

    @property
    def passed(self) -> bool:
        return not self.failed_checks and not self.open_findings

    @property
    def admitted(self) -> bool:
        """Replay alone admits nothing."""
        return self.passed and any(check.stage == "live" for check in self.checks)

    @property
    def unseen(self) -> list[str]:
        """Accepted findings that the audit did not meet. They do no harm: a variant may well have mended them."""
        seen = {finding.id for finding in self.findings}
        return [each.finding for each in self.unit.accepted if each.finding not in seen] if self.audited else []
