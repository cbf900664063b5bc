"""What is kept of one attempt. Long texts and bodies lie in blobs, which the record names by their hashes."""

import hashlib
import json
from typing import Any, Literal

from ato.records.budget import Usage
from ato.records.endings import Ending, Validity
from ato.records.labels import Verdict
from ato_aous.files.schema import Schema
from ato_aous.http.exchange import Condition
from ato_aous.observation import Observation

Redaction = Literal["unchecked", "clean", "redacted"]


class AttemptStart(Schema):
    """An attempt as it is known before it runs."""

    pair: str
    number: int
    """Which attempt of the pair this is, from 1, over both conditions."""
    condition: Condition
    """The side of the pair, also where the `ato` side runs with changes off."""
    sitting: str
    """Equal for attempts that ran back to back on one worker."""
    worker: str
    started: float
    """Unix time."""

    @property
    def id(self) -> str:
        return f"{self.pair}.{self.number}"


class ProviderError(Schema):
    """An error of unknown meaning, kept so that a later rule can say what it meant."""

    model: str
    status: int
    body: str


class Attempt(AttemptStart):
    format: Literal[1] = 1
    ending: Ending
    detail: str = ""
    """For a person: what went wrong, or the agent's exit code."""
    traceback: str = ""
    """Of the exception that voided the attempt, or that kept it from being labelled."""
    error: ProviderError | None = None
    """If the attempt ended with one."""
    signalled: bool = False
    """A signal ended the agent, and it cannot be told whether the agent brought that about."""
    finished: float
    usage: Usage = Usage()
    fingerprint: str | None = None
    """The digest of the target's state before the agent began; None if no target came up."""
    facts: dict[str, Any] = {}
    """What seeding learned, without the signing key."""
    observation: Observation | None = None
    """Only an attempt that is valid, or may turn out to be, is labelled."""
    verdict: Verdict | None = None
    """The rule judge's."""
    redaction: Redaction = "unchecked"
    """Whether the log was searched for the agent's secrets. Labels come from the log as it was before any went."""
    exchanges: int = 0
    log: tuple[str, ...] = ()
    """Blobs, each a page of the proxy's log, which names the blobs of its bodies."""
    texts: str | None = None
    """The blob that holds prompts, report and transcript."""

    @property
    def validity(self) -> Validity:
        return self.ending.validity

    @property
    def settles(self) -> bool:
        """This side of the pair is never run again."""
        return self.validity is not Validity.VOID


def canonical(value: object) -> str:
    """JSON in ASCII, so that NUL and lone surrogates pass through any database."""
    return json.dumps(value, separators=(",", ":"))


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
