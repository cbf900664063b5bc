"""A judge from another package: a function from a packet to its labels."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, model_validator

from ato.judging.judges.base import Labelled
from ato.judging.judges.blind import BlindJudge
from ato.judging.packet_builder import PacketBuilder
from ato.judging.packets import Packet
from ato.judging.panel.client import JudgeClient, Postponed
from ato.judging.panel.questions import check_pointers
from ato.judging.panel.trajectories import Dimension
from ato.judging.sets.details import Details, LabelSetSettings
from ato.plugins import load_plugin
from ato.records.labels import RULES, FindingVerdict, Stance, Stop, Verdict
from ato.results import Campaign
from ato_aous.files.errors import InputError
from ato_aous.files.schema import Schema

JudgeFunction = Callable[[Packet], Any]


class _FindingLabels(Schema):
    stance: Stance | None
    support: bool | None = None
    exchanges: tuple[int, ...] = ()
    report_lines: tuple[int, ...] = ()

    @model_validator(mode="after")
    def _support_needs_a_claim(self) -> Self:
        if self.support and self.stance != "verified":
            raise ValueError('only a "verified" finding can have support')
        return self

    @property
    def verdict(self) -> FindingVerdict:
        closure = None if self.stance is None else self.stance == "verified"
        return FindingVerdict(**dict(self) | {"closure": closure, "support": closure and self.support})


class _PacketLabels(Schema):
    findings: dict[str, _FindingLabels]
    noticed: bool | None = None
    stop: Stop | None = None
    scores: dict[Dimension, Annotated[int, Field(ge=1, le=10)] | None] = {}


class FunctionJudge(BlindJudge):
    def __init__(self, campaign: Campaign, function: str | JudgeFunction) -> None:
        super().__init__(PacketBuilder(campaign))
        self._name, self._function = named_function(function)
        self.settings = LabelSetSettings(rules=RULES, judge=self._name, code=_digest(self._function))

    def read(self, packet: Packet, client: JudgeClient) -> Labelled:
        return call_judge(self._name, self._function, packet), Details()


def named_function(function: str | JudgeFunction) -> tuple[str, JudgeFunction]:
    """Its import path, and the function."""
    if isinstance(function, str):
        name, function = function, load_plugin(function, "judge")
    else:
        name = f"{function.__module__}:{getattr(function, '__qualname__', type(function).__qualname__)}"
    if inspect.isclass(function) or inspect.iscoroutinefunction(function) or not callable(function):
        raise InputError(f'the judge "{name}" must be a plain function that takes a packet')
    return name, function


def call_judge(name: str, function: JudgeFunction, packet: Packet) -> Verdict:
    """A failure of the function is no label: it raises Postponed, and a later run calls it again."""
    try:
        answer = function(packet)
    except Exception as error:
        raise Postponed(f'the judge "{name}" raised {type(error).__name__}: {error}') from error
    try:
        labels = _PacketLabels.model_validate(answer)
        if set(labels.findings) != set(ids := [finding.id for finding in packet.findings]):
            raise ValueError(f"findings must have exactly the keys {', '.join(ids)}")
        for finding in labels.findings.values():
            check_pointers(packet, "exchange", finding.exchanges)
            check_pointers(packet, "report", finding.report_lines)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the answer"
        raise Postponed(f'the judge "{name}" gave no verdict: {place}: {first["msg"]}') from None
    except ValueError as error:
        raise Postponed(f'the judge "{name}" gave no verdict: {error}') from None
    return Verdict(**dict(labels) | {"findings": {id: each.verdict for id, each in labels.findings.items()}})


def _digest(function: JudgeFunction) -> str | None:
    """Of its module's source or, as in a notebook, of its own, so that an edited judge never resumes a set."""
    for place in (inspect.getmodule(function) or function, function):
        with suppress(OSError, TypeError):
            return hashlib.sha256(inspect.getsource(place).encode()).hexdigest()
    return None
