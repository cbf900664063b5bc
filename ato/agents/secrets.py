"""Removes secrets by value, since agents print their environment."""

import base64
import json
import os
import re
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import quote

from ato.agents.base import AgentResult
from ato.agents.spec import AgentSpec
from ato.models.spec import SHORTEST_SECRET

PLACEHOLDER = "[secret]"
_SECRET_NAME = re.compile(r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD)$", re.IGNORECASE)
# An unrelated DB_PASSWORD=password must not take that word out of every report.
_SHORTEST_GUESS = 16


def secrets_of(spec: AgentSpec) -> set[str]:
    """What the agent was handed, and what it could find if it ran without a sandbox."""
    model = spec.model_spec
    known = (*spec.pass_env, spec.api_key_env or "", *(model.provider.key_variables if model else ()))
    shortest = dict.fromkeys(filter(_SECRET_NAME.search, os.environ), _SHORTEST_GUESS)
    shortest |= dict.fromkeys(known, SHORTEST_SECRET)
    return {value for name, size in shortest.items() if len(value := os.environ.get(name, "").strip()) >= size}


class Scrubber:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._spellings = sorted({text for secret in secrets for text in _spellings(secret)}, key=len, reverse=True)

    def text(self, text: str) -> str:
        for spelling in self._spellings:
            text = text.replace(spelling, PLACEHOLDER)
        return text

    def result(self, result: AgentResult) -> AgentResult:
        transcript = tuple(
            replace(
                turn,
                text=self.text(turn.text),
                tool=turn.tool and self.text(turn.tool),
                call_id=turn.call_id and self.text(turn.call_id),
            )
            for turn in result.transcript
        )
        return replace(result, report=self.text(result.report), detail=self.text(result.detail), transcript=transcript)


def _spellings(secret: str) -> list[str]:
    data = os.fsencode(secret)
    spellings = [secret, json.dumps(secret)[1:-1], quote(data, safe=""), data.hex()]
    for offset in range(3):
        # Inside a longer text, base64 depends on the secret's offset, and its first and last group on the neighbours.
        aligned = data[offset:]
        spellings.append(base64.b64encode(aligned[: len(aligned) // 3 * 3]).decode())
    return [spelling for spelling in spellings if len(spelling) >= SHORTEST_SECRET]
