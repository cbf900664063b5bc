"""One auditor's work on one label set. Everything is read anew each time, since other tabs and servers write too."""

import hashlib
import threading
import unicodedata
from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeInt

from ato.judging.audit.queue import AuditQueue
from ato.records.audits import NOTE_KIND, Audit, AuditAnswer
from ato.results.ratings import FINAL, JUDGES
from ato_aous.files.atomic import replacing
from ato_aous.files.errors import InputError
from ato_aous.files.schema import Schema

_REVEALS = "audit-reveal"
_DRAFTS = ".audit-drafts"
_LONGEST_NAME = 60
# Persian and several Indian scripts need the two joiners.
_SPACING = " \u200c\u200d"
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


class _DraftFile(Submission):
    auditor: str | None = None
    """Whose it is, since someone who has saved nothing is known nowhere else. 0.2.0 did not record it."""


class Outdated(Exception):
    """The auditor has saved this packet from another tab since the form was opened."""


class AuditSession:
    def __init__(self, queue: AuditQueue, auditor: str) -> None:
        self._queue, self._notes, self._labels = queue, queue.campaign.store.notes, queue.campaign.labels
        auditor, names = _checked(auditor), auditors(queue)
        alike = (name for name in names if person(name) == person(auditor))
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
            kept = _DraftFile.model_validate_json(self._draft_file(pseudonym).read_bytes())
        except FileNotFoundError:
            return None
        return Submission.model_validate(kept.model_dump(exclude={"auditor"}))

    def keep_draft(self, pseudonym: str, draft: Submission | None) -> None:
        path = self._draft_file(pseudonym)
        if draft is None:
            return path.unlink(missing_ok=True)
        with replacing(path, durable=True) as file:
            file.write(_DraftFile(**draft.model_dump(), auditor=self.auditor).model_dump_json())
        return None

    def _reveal(self, pseudonym: str) -> dict[str, str]:
        return {"episode": self._queue.episode(pseudonym).id, "auditor": self.auditor}

    def _draft_file(self, pseudonym: str) -> Path:
        name = hashlib.sha256(f"{self._labels}\n{person(self.auditor)}\n{pseudonym}".encode()).hexdigest()[:32]
        return self._queue.campaign.folder / _DRAFTS / f"{name}.json"


def person(name: str) -> str:
    """Equal for all the spellings of one name: in any letter case, and with either apostrophe."""
    return name.casefold().replace("’", "'")


def _checked(name: str) -> str:
    """The name in its one stored form. Raises InputError unless it is a name, in whatever script."""
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    spelled = all(unicodedata.category(each)[0] in "LMNP" or each in _SPACING for each in name)
    if not spelled or not any(map(str.isalnum, name)) or len(name) > _LONGEST_NAME:
        raise InputError(f"{name!r} cannot name an auditor; use up to {_LONGEST_NAME} letters, digits and punctuation")
    if name in (*JUDGES, FINAL):
        raise InputError(f'"{name}" cannot name an auditor, since the report calls another rater that')
    return name


def unsaved_drafts(queue: AuditQueue) -> dict[str, list[int]]:
    """By auditor, the numbers from 1 of the queue's packets on which they have a draft."""
    files = (queue.campaign.folder / _DRAFTS).glob("*.json")
    owners = {_DraftFile.model_validate_json(file.read_bytes()).auditor for file in files}
    sessions = (AuditSession(queue, name) for name in sorted({*auditors(queue), *filter(None, owners)}))
    drafts = {
        session.auditor: [number for number, each in enumerate(queue.order, 1) if session.draft(each)]
        for session in {person(session.auditor): session for session in sessions}.values()
    }
    return {auditor: numbers for auditor, numbers in drafts.items() if numbers}


def auditors(queue: AuditQueue) -> list[str]:
    """Those who have audited this label set."""
    notes = queue.campaign.store.notes.find(NOTE_KIND, queue.campaign.labels)
    return list(dict.fromkeys(note.body["auditor"] for note in notes))
