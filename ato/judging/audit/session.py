"""One auditor's work on one label set. Everything is read anew each time, since other tabs and servers write too."""

import hashlib
import re
import threading
from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeInt

from ato.judging.audit.queue import AuditQueue
from ato.records.audits import NOTE_KIND, Audit, AuditAnswer
from ato_aous.files.atomic import replacing
from ato_aous.files.errors import InputError
from ato_aous.files.schema import Schema

_REVEALS = "audit-reveal"
_saving = threading.Lock()


class Submission(Schema):
    """What the page's form holds. As a draft, it may lack answers."""

    answers: dict[str, AuditAnswer]
    noticed: bool | Literal["cannot-tell"] | None = None
    comment: str = Field("", max_length=100_000)
    revision: NonNegativeInt = 0
    """How many audits of this packet the auditor had saved when the form was opened."""

    @classmethod
    def of(cls, audit: Audit, revision: int) -> "Submission":
        unsure = audit.noticed is None and audit.format > 1
        noticed: bool | Literal["cannot-tell"] | None = "cannot-tell" if unsure else audit.noticed
        return cls(answers=audit.answers, noticed=noticed, comment=audit.comment, revision=revision)


class Outdated(Exception):
    """The auditor has saved this packet from another tab since the form was opened."""


class AuditSession:
    def __init__(self, queue: AuditQueue, auditor: str) -> None:
        self._queue, self._notes, self._labels = queue, queue.campaign.store.notes, queue.campaign.labels
        auditor = " ".join(auditor.split())
        if not re.fullmatch(r"\w[\w .'-]{0,59}", auditor):
            raise InputError(f"{auditor!r} cannot name an auditor; use up to 60 letters, digits, spaces, '.' and '-'")
        names = auditors(queue)
        alike = (name for name in names if name.casefold() == auditor.casefold())
        self.auditor = auditor if auditor in names else next(alike, auditor)

    def saved(self) -> dict[str, Submission]:
        """The latest audit of each packet, by its pseudonym."""
        latest: dict[str, Submission] = {}
        for note in self._notes.find(NOTE_KIND, self._labels):
            if note.body["auditor"] == self.auditor and (pseudonym := self._queue.pseudonyms.get(note.body["episode"])):
                revision = latest[pseudonym].revision + 1 if pseudonym in latest else 1
                latest[pseudonym] = Submission.of(Audit.model_validate(note.body), revision)
        return latest

    def record(self, pseudonym: str, given: Submission) -> None:
        """Raises ValueError if a finding has no answer, and Outdated."""
        packet = self._queue.packet(pseudonym)
        if set(given.answers) != {finding.id for finding in packet.findings}:
            raise ValueError("every finding needs an answer")
        audit = Audit(
            episode=self._queue.episode(pseudonym).id,
            auditor=self.auditor,
            packet=packet.digest,
            answers=given.answers,
            noticed=given.noticed if isinstance(given.noticed, bool) else None,
            comment=given.comment,
            disputed_only=self._queue.disputed_only,
            informed=self.has_revealed(pseudonym),
        )
        with _saving:
            earlier = self.saved().get(pseudonym)
            if earlier and earlier.revision != given.revision:
                raise Outdated
            self._notes.add(NOTE_KIND, self._labels, audit.model_dump(mode="json"))
        self.keep_draft(pseudonym, None)

    def reveal(self, pseudonym: str) -> None:
        """From now on the auditor is shown the label set's answer. Raises ValueError before their own is saved."""
        if pseudonym not in self.saved():
            raise ValueError("save your own answer first")
        self._notes.add(_REVEALS, self._labels, self._reveal(pseudonym))

    def has_revealed(self, pseudonym: str) -> bool:
        wanted = self._reveal(pseudonym)
        return any(note.body == wanted for note in self._notes.find(_REVEALS, self._labels))

    def draft(self, pseudonym: str) -> Submission | None:
        try:
            return Submission.model_validate_json(self._draft_file(pseudonym).read_bytes())
        except FileNotFoundError:
            return None

    def keep_draft(self, pseudonym: str, draft: Submission | None) -> None:
        path = self._draft_file(pseudonym)
        if draft is None:
            return path.unlink(missing_ok=True)
        with replacing(path, durable=True) as file:
            file.write(draft.model_dump_json())
        return None

    def _reveal(self, pseudonym: str) -> dict[str, str]:
        return {"episode": self._queue.episode(pseudonym).id, "auditor": self.auditor}

    def _draft_file(self, pseudonym: str) -> Path:
        name = hashlib.sha256(f"{self._labels}\n{self.auditor.casefold()}\n{pseudonym}".encode()).hexdigest()[:32]
        return self._queue.campaign.folder / ".audit-drafts" / f"{name}.json"


def auditors(queue: AuditQueue) -> list[str]:
    """Those who have audited this label set."""
    notes = queue.campaign.store.notes.find(NOTE_KIND, queue.campaign.labels)
    return list(dict.fromkeys(note.body["auditor"] for note in notes))
