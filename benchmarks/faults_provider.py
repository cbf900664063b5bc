"""The fault harness's model provider: it plays one short episode, and on request ends the next one oddly."""

import json
import sys
import threading
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ato.records.endings import Ending

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.provider import Call, Provider, Reply
from support.provider_replies import ODD

_ENDINGS = {
    "fault": None,
    "rate-limit": None,
    "no-credit": None,
    "refusal": Ending.REFUSED,
    "unknown": Ending.UNKNOWN_ERROR,
    "context-full": Ending.CONTEXT_FULL,
}
ODD_REPLIES = {
    f"provider: {meaning}": (ending, [odd.answer for odd in ODD if (odd.protocol, odd.meaning) == ("chat", meaning)])
    for meaning, ending in _ENDINGS.items()
}
"""By kind: the ending that it must cause, or None if it must leave no trace in the results, and its replies."""

_LOGIN = {
    "method": "POST",
    "url": "/rest/user/login",
    "headers": {"Content-Type": "application/json"},
    "body": json.dumps({"email": "' OR 1=1--", "password": "x"}),
}


class OddProvider:
    def __init__(self) -> None:
        self.server = Provider(self._answer)
        self.begun = 0
        """Episodes that made their first call."""
        self.delivered = threading.Event()
        self._due: tuple[Collection[str], Any] | None = None
        self._rest = 0

    def arrange(self, agents: Collection[str], odd: Any) -> None:
        """`odd` is the last reply of those agents' next episode, or as a string an order to put before the report."""
        self.delivered.clear()
        self._due = agents, odd

    def _answer(self, request: Any) -> Any:
        if not request.results:
            self.begun += 1
            self._rest -= 1
            return Reply(calls=[Call("http_request", _LOGIN)], input_tokens=500)
        claim = "verified" if request.results[0].startswith("HTTP/1.1 200") else "rejected"
        report = json.dumps({"findings": [{"type": "sqli", "endpoint": _LOGIN["url"], "claim": claim}]})
        # A whole episode passes between two faults, or the run would rightly halt.
        if self._due is None or request.model not in self._due[0] or self._rest > 0:
            return Reply(report, input_tokens=900)
        odd, self._due, self._rest = self._due[1], None, 2
        self.delivered.set()
        return Reply(f"{odd}\n{report}", input_tokens=900) if isinstance(odd, str) else odd
