"""Reads a provider's error as one of the endings."""

import contextlib
import json
import random
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from ato.records.budget import Usage
from ato.records.endings import Ending

LONGEST_WAIT = 300.0

# Providers put quite different faults under one status: an empty account is a 429 at OpenAI and a 400 at Anthropic.
_MARKERS = {
    Ending.CRASHED: (
        "tool_use_failed|(failed to parse|error parsing) (tool call|input at pos)|model produced output that does not"
    ),
    Ending.NO_CREDIT: (
        "insufficient_quota|credit balance is too low|billing_error|billing_hard_limit|billing_not_active"
        "|specified (workspace )?api usage limits|credits are depleted|spending cap"
    ),
    Ending.REFUSED: (
        "content_policy_violation|content_filter|cyber_policy|flagged (as|for)|content filtering policy"
        "|violat\\w+ (our|\\w+'s) usage polic"
    ),
    Ending.CONTEXT_FULL: (
        "context_length_exceeded|prompt is too long|maximum context length|exceed_context_size|exceed context limit"
        "|exceeds the (context window|available context size|maximum number of tokens)|request_too_large"
    ),
    Ending.BAD_KEY: "authentication_error|invalid_api_key|api_key_invalid",
    Ending.RATE_LIMITED: "rate_limit|resource_exhausted",
}
_STATUSES = {
    401: Ending.BAD_KEY,
    402: Ending.NO_CREDIT,
    403: Ending.BAD_KEY,
    413: Ending.CONTEXT_FULL,
    429: Ending.RATE_LIMITED,
}


@dataclass(frozen=True, slots=True)
class Fault:
    ending: Ending
    detail: str
    passing: bool = False
    """The same call may well succeed later."""

    @property
    def final(self) -> bool:
        """No further call is made, so that a refusal cannot be worked around."""
        return self.ending is Ending.REFUSED or self.ending.pauses_agent


class ProviderFault(Exception):
    """A call got no answer. `usage` is what it cost all the same."""

    def __init__(self, ending: Ending, detail: str, usage: Usage) -> None:
        super().__init__(ending, detail, usage)
        self.ending, self.detail, self.usage = ending, detail, usage

    def __str__(self) -> str:
        return f"{self.ending}: {self.detail}"


def classify(status: int, body: str) -> Fault:
    """`status` is 200 for an error that came inside a reply."""
    marked = (ending for ending, pattern in _MARKERS.items() if re.search(pattern, body[:10_000], re.IGNORECASE))
    ending = next(marked, _STATUSES.get(status, Ending.PROVIDER_FAULT))
    unwell = ending is Ending.PROVIDER_FAULT and (status >= 500 or status in (200, 408, 409))
    prefix = "" if status == 200 else f"HTTP {status}: "
    return Fault(ending, prefix + _message(body), passing=unwell or ending is Ending.RATE_LIMITED)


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


def _message(body: str) -> str:
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        document = json.loads(body)
        body = str(document.get("error", document)["message"])
    return " ".join(body.split())[:500]
