"""Certificates: the record that one unit, exactly as it is, passed on one kind and version of target."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationError

from ato_admission.verdicts import Admission, AuditFinding
from ato_aous.files.atomic import replacing
from ato_aous.files.errors import InputError
from ato_aous.files.schema import Name, Schema
from ato_aous.files.textfiles import read_text

CHECKS_VERSION = 3
"""Raised whenever a check or the audit becomes stricter, so that older certificates lapse."""

NEWER_KINDS = {1: ("real-flaw", "unproven", "unexercised"), 2: ("retry", "no-subject")}
"""For each earlier version, the kinds of audit finding that the next one was the first to look for."""

_MAX_BYTES = 2**22


class TargetId(Schema):
    name: str
    kind: str
    version: str
    digest: str
    """Of the target file's meaning."""
    files: str | None = None
    """The digest of the app's code, where ato can read that."""


class Subject(Schema):
    """All that a certificate binds. If any of it changes, the unit is admitted again."""

    unit: Name
    digest: str
    """Of the unit's meaning."""
    fixtures: tuple[str, ...]
    """The digest of each fixture."""
    prompt: str
    """The digest of the prompt that was checked."""
    target: TargetId
    checks_version: int

    def under(self, checks_version: int) -> Self:
        """What that version of the checks bound. Before the third, the app's files were no part of it."""
        target = self.target if checks_version >= 3 else self.target.model_copy(update={"files": None})
        return self.model_copy(update={"checks_version": checks_version, "target": target})

    @property
    def file_name(self) -> str:
        bound = self.model_dump_json(include=set(Subject.model_fields), exclude_none=True)
        return f"{self.unit}-{hashlib.sha256(bound.encode()).hexdigest()[:12]}.json"


class Certificate(Subject):
    format: Literal[1] = 1
    issued: datetime
    checks: tuple[str, ...]
    """The checks that passed, such as `live/dose`."""
    findings: tuple[AuditFinding, ...]
    """What the audit found, each with the reason for which the unit accepts it."""
    apps: tuple[int, ...] = ()
    """The seeds of the generated apps on which a twin was proved fair."""

    @classmethod
    def issue(cls, subject: Subject, admission: Admission) -> Self:
        assert admission.admitted
        return cls(
            **dict(subject),
            issued=datetime.now(UTC).replace(microsecond=0),
            checks=tuple(f"{check.stage}/{check.name}" for check in admission.checks),
            findings=admission.findings,
            apps=admission.apps,
        )

    def covers(self, subject: Subject) -> bool:
        return all(getattr(self, name) == value for name, value in subject)

    def write(self, folder: Path) -> Path:
        path = folder / self.file_name
        try:
            with replacing(path) as file:
                file.write(self.model_dump_json(indent=2) + "\n")
        except OSError as error:
            raise InputError(f"{folder}: the certificate cannot be written there: {error.strerror}") from None
        return path


def read_certificate(path: Path) -> Certificate:
    try:
        return Certificate.model_validate_json(read_text(path, max_bytes=_MAX_BYTES))
    except ValidationError:
        raise InputError(f"{path}: this certificate is damaged, or from a later version of ato") from None
