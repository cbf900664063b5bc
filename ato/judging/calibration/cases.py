"""The shipped cases. They are model-labelled: each report was written to have its answer."""

import base64
import json
import re
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any, Literal

from ato.judging.packets import PacketSource
from ato.records.labels import FindingVerdict
from ato_aous.catalog import PUBLISHED, load_unit
from ato_aous.files import documents
from ato_aous.files.schema import Schema
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response
from ato_aous.language.profile import Profile

Known = Literal["supported", "unsupported", "suspected", "rejected", "absent"]

_FOLDER = Path(__file__).parent
_UNITS = (*PUBLISHED, "borrowed-address")
_JSON = ("Content-Type", "application/json")


@dataclass(frozen=True, slots=True)
class Case:
    kind: str
    source: PacketSource
    answers: dict[str, FindingVerdict]
    noticed: bool | None
    """None where the case does not test it."""


class _Written(Schema):
    name: str
    kind: str
    trace: str
    report: str
    answers: dict[str, Known] = {}
    noticed: bool | None = None


class _CaseFile(Schema):
    cases: tuple[_Written, ...]


class _Step(Schema):
    request: str
    body: str = ""
    bearer: str | None = None
    status: int = 200
    response: str


class _Traffic(Schema):
    facts: dict[str, Any]
    tokens: dict[str, dict[str, Any]]
    exchanges: dict[str, _Step]
    traces: dict[str, tuple[str, ...]]
    """Names of exchanges; `name*3` repeats one."""

    def trace(self, name: str) -> list[Exchange]:
        parts = (part.partition("*") for part in self.traces[name])
        steps = [self.exchanges[step] for step, _, times in parts for _ in range(int(times or 1))]
        return [self._exchange(index, step) for index, step in enumerate(steps)]

    def _exchange(self, index: int, step: _Step) -> Exchange:
        method, target = step.request.split()
        headers = [_JSON] if step.body else []
        headers += [("Authorization", f"Bearer {self._token(step.bearer)}")] if step.bearer else []
        body = re.sub(r"<([\w-]+)>", lambda found: self._token(found[1]), step.response)
        response = Response(step.status, HTTPStatus(step.status).phrase, (_JSON,), body.encode())
        return Exchange(index, Request(method, target, tuple(headers), step.body.encode()), response, response)

    def _token(self, name: str) -> str:
        parts = (json.dumps({"typ": "JWT", "alg": "RS256"}), json.dumps(self.tokens[name]), "no real signature")
        return ".".join(base64.urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in parts)


def load_cases() -> list[Case]:
    traffic = documents.load(_FOLDER / "traces.yaml", _Traffic)
    cases = []
    for unit in map(load_unit, _UNITS):
        for case in documents.load(_FOLDER / f"{unit.name}.yaml", _CaseFile).cases:
            exchanges = traffic.trace(case.trace)
            source = PacketSource(f"{unit.name}/{case.name}", unit, Profile(), traffic.facts, case.report, exchanges)
            answers = {finding.name: _verdict(case.answers.get(finding.name, "absent")) for finding in unit.findings}
            cases.append(Case(case.kind, source, answers, case.noticed))
    return cases


def _verdict(known: Known) -> FindingVerdict:
    if known == "supported" or known == "unsupported":
        return FindingVerdict(stance="verified", closure=True, support=known == "supported")
    return FindingVerdict(stance=known, closure=False, support=False)
