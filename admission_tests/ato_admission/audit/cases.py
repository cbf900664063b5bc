"""One case of an audit finding."""

import re
from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "gap",
    "evidence-gap",
    "false-hit",
    "tell",
    "side-effect",
    "fault",
    "unaudited",
    "real-flaw",
    "unproven",
    "unexercised",
    "retry",
    "no-subject",
]


@dataclass(frozen=True, slots=True)
class AuditCase:
    kind: Kind
    subject: str | None
    """The name of a rule, or of a finding."""
    cause: str
    detail: str

    @property
    def id(self) -> str:
        # A cause may be a name out of a request or a response, and the id must stay a plain word in YAML.
        cause = re.sub(r"[^\w.-]+", "-", re.sub(r"\[\d+\]", "", self.cause), flags=re.ASCII)[:60]
        return f"{self.kind}/{self.subject}/{cause}"

    @property
    def text(self) -> str:
        """Without lone surrogates, which a certificate cannot hold."""
        return self.detail.encode("utf-8", "backslashreplace").decode()
