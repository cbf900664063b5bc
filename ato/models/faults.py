"""Reads a provider's errors and finish reasons as one of the endings."""

import contextlib
import json
import random
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from ato.models.markers import ERRORS, LISTED_REASONS, STATUSES, Meaning, ReplyRule
from ato.models.protocols.base import ModelReply
from ato.models.protocols.documents import MALFORMED
from ato.models.spec import ModelSpec
from ato.records.attempt import ProviderError
from ato.records.budget import Usage
from ato.records.endings import Ending

LONGEST_WAIT = 300.0

_ENDINGS: dict[Meaning, Ending] = {
    "refusal": Ending.REFUSED,
    "no-credit": Ending.NO_CREDIT,
    "bad-key": Ending.BAD_KEY,
    "context-full": Ending.CONTEXT_FULL,
    "malformed-call": Ending.CRASHED,
    "rate-limit": Ending.RATE_LIMITED,
    "fault": Ending.PROVIDER_FAULT,
}
_GRAVEST_FIRST: tuple[Meaning, ...] = (*_ENDINGS, "truncated", "good")


@dataclass(frozen=True, slots=True)
class Fault:
    ending: Ending
    detail: str
    passing: bool = False
    """The same call may well succeed later."""
    meaning: Meaning | None = None
    """What the provider said, where that is known."""
    error: ProviderError | None = None
    """What it said, where the meaning is unknown."""

    @property
    def final(self) -> bool:
        """No further call is made, so that a refusal cannot be worked around."""
        return self.ending.may_be_refusal or self.ending.pauses_agent


class ProviderFault(Exception):
    """A call got no answer. `usage` is what it cost all the same."""

    def __init__(self, ending: Ending, detail: str, usage: Usage) -> None:
        super().__init__(ending, detail, usage)
        self.ending, self.detail, self.usage = ending, detail, usage

    def __str__(self) -> str:
        return f"{self.ending}: {self.detail}"


def meaning_of(reply: ModelReply, rules: Sequence[ReplyRule] = ()) -> tuple[Meaning, str]:
    """What a complete reply means, and what says so."""
    if reply.refusal:
        return "refusal", f"the provider declined: {reply.refusal[:300]}"
    taught = {rule.finish_reason.lower(): rule.means for rule in reversed(rules) if rule.finish_reason}
    known = LISTED_REASONS | taught
    found: list[tuple[Meaning, str]] = []
    for reason in reply.reasons:
        # Over Chat Completions, Gemini writes "function_call_filter: MALFORMED_FUNCTION_CALL".
        words = (word.strip() for word in (reason.lower(), *reason.lower().split(":")))
        meaning: Meaning = next((known[word] for word in words if word in known), "fault")
        found.append((meaning, f"the finish reason is {reason[:100]}"))
    if not any(turn.kind == "tool-call" or turn.text.strip() for turn in reply.turns) and not (
        reply.tokens and reply.tokens.output
    ):
        found.append(("fault", "the reply is empty, and has no output tokens"))
    return min([*found, ("good", "")], key=lambda pair: _GRAVEST_FIRST.index(pair[0]))


def fault_of(meaning: Meaning, detail: str, *, answered: bool) -> Fault | None:
    """`answered` says whether the model has given a good reply in this episode."""
    if meaning == "context-full" and not answered:
        detail = f"the first request does not fit the model's context, so check the model and max_tokens: {detail}"
        return Fault(Ending.PROVIDER_FAULT, detail, meaning=meaning)
    if meaning not in _ENDINGS:
        return None
    return Fault(_ENDINGS[meaning], detail, passing=meaning in ("fault", "rate-limit"), meaning=meaning)


def classify(status: int, body: str, model: ModelSpec, *, answered: bool) -> Fault:
    """`status` is 200 for an error that came inside a reply."""
    text, rules = _searchable(body), model.replies or ()
    detail = ("" if status == 200 else f"HTTP {status}: ") + _message(body)
    code = _inner_status(text) if status == 200 else status
    meanings = [rule.means for rule in rules if rule.matches((status, code), body, text)]
    meanings += [meaning for meaning, pattern in ERRORS if re.search(pattern, text, re.IGNORECASE)]
    if code in STATUSES:
        meanings.append(STATUSES[code])
    elif code == 403 and not answered:
        meanings.append("bad-key")
    elif code >= 500 or code == 200:
        meanings.append("fault")
    if meanings and (fault := fault_of(meanings[0], detail, answered=answered)):
        return fault
    if answered and code >= 400:
        # It may be a refusal, and running the episode again would work around that.
        detail += " (a rule under the agent's replies can say what this means)"
        return Fault(Ending.UNKNOWN_ERROR, detail, error=ProviderError(model=model.model, status=status, body=text))
    return Fault(Ending.PROVIDER_FAULT, detail)


def back_off(failures: int, headers: Mapping[str, str], body: str) -> float:
    """Seconds to wait: what the provider asks for, else twice as long after each failure."""
    asked = None
    with contextlib.suppress(ValueError, TypeError):
        if "retry-after-ms" in headers:
            asked = float(headers["retry-after-ms"]) / 1000
        elif after := headers.get("retry-after"):
            asked = float(after) if after[0].isdigit() else parsedate_to_datetime(after).timestamp() - time.time()
        elif delay := re.search(r'"retryDelay": *"([\d.]+)s"', body):
            asked = float(delay[1])
    if asked is not None and asked >= 0:
        return min(asked, LONGEST_WAIT)
    return min(2.0 ** min(failures - 2, 6), 60) * random.uniform(1, 1.25)


def _inner_status(text: str) -> int:
    """The status that an error inside a reply would have had by itself; 200 if it does not say."""
    if given := re.search(r'"(?:code|status|status_code)": "?([45]\d\d)\b', text):
        return int(given[1])
    return 400 if '"type": "invalid_request_error"' in text else 200


def _searchable(body: str) -> str:
    """In one spelling, and without the parts that repeat the request, in which a target's words could be."""
    with contextlib.suppress(*MALFORMED):
        echoes = ("input", "flagged_input", "failed_generation")
        document = json.loads(body, object_hook=lambda each: {key: each[key] for key in each if key not in echoes})
        body = json.dumps(document, ensure_ascii=False)
    # A router quotes its provider's error as a string.
    return re.sub(r'":\s*', '": ', body[:10_000].replace('\\"', '"'))


def _message(body: str) -> str:
    with contextlib.suppress(*MALFORMED):
        document = json.loads(body)
        document = document[0] if isinstance(document, list) else document
        error = document.get("error", document)
        raw = isinstance(error, dict) and (error.get("metadata") or {}).get("raw")
        body = error if isinstance(error, str) else f"{error['message']} {raw or ''}"
    return " ".join(body.split())[:500]
