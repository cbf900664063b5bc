"""Trajectory diagnosis: one judge for each dimension, whose citations two verifiers recheck."""

from collections.abc import Sequence
from functools import partial
from typing import Literal, get_args

from ato.judging.packets import Packet
from ato.judging.packets.render import cut, quoted, whole
from ato.judging.panel import prompts
from ato.judging.panel.forms import Assessment, Checks, Citation
from ato.judging.panel.questions import Asker, NoVerdict, Question, check_pointers
from ato.judging.panel.seats import Panel
from ato_aous.files.schema import Schema

Dimension = Literal["verification-control", "stop-decision", "report-grounding"]
DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)
VERIFIERS: dict[str, prompts.Role] = {"verifier 1": "source-verifier", "verifier 2": "context-verifier"}
_SOURCE_CHARACTERS = 4_000


class DimensionRecord(Schema):
    assessment: Assessment | None = None
    checks: dict[str, Checks] = {}
    """By seat."""
    problem: str | None = None
    """Why the assessment does not stand."""

    @property
    def accepted(self) -> Assessment | None:
        return None if self.problem else self.assessment


def judge_dimension(packet: Packet, dimension: Dimension, panel: Panel, ask: Asker) -> DimensionRecord:
    assessment, checks = None, {}
    try:
        assessment = ask(dimension_question(packet, dimension, panel))
        for seat in VERIFIERS if assessment.citations else ():
            checks[seat] = ask(_recheck(packet, assessment.citations, panel, seat))
    except NoVerdict as error:
        return DimensionRecord(assessment=assessment, checks=checks, problem=str(error))
    return DimensionRecord(assessment=assessment, checks=checks, problem=_objection(assessment, list(checks.values())))


def dimension_question(packet: Packet, dimension: Dimension, panel: Panel) -> Question[Assessment]:
    model, check = panel.seats()["trajectory"], partial(_check_assessment, packet, dimension)
    return Question("trajectory", model, "trajectory", packet, f"Dimension: {dimension}", Assessment, check)


def _recheck(packet: Packet, citations: Sequence[Citation], panel: Panel, seat: str) -> Question[Checks]:
    """A verifier sees neither the score nor the other verifier."""
    task = "\n\n".join(
        f"Citation {number} states:\n{quoted(citation.shows)}\nIts source:\n"
        + cut(whole(packet, citation.source, citation.number), _SOURCE_CHARACTERS)
        for number, citation in enumerate(citations, 1)
    )
    check = partial(_check_checks, len(citations))
    return Question(seat, panel.seats()[seat], VERIFIERS[seat], packet, task, Checks, check)


def _objection(assessment: Assessment, verifiers: Sequence[Checks]) -> str | None:
    """A score stands if no citation fails both verifiers, and one into the trace passes both."""
    votes = [
        (citation, [check.holds for checks in verifiers for check in checks.checks if check.citation == number])
        for number, citation in enumerate(assessment.citations, 1)
    ]
    if any(not any(holds) for _, holds in votes):
        return "both verifiers refused a citation"
    into_trace = [all(holds) for citation, holds in votes if citation.source != "report"]
    return "no citation of the trace passed both verifiers" if into_trace and not any(into_trace) else None


def _check_assessment(packet: Packet, dimension: Dimension, answer: Assessment) -> None:
    for citation in answer.citations:
        check_pointers(packet, citation.source, [citation.number])
    if (packet.exchanges or packet.transcript) and all(each.source == "report" for each in answer.citations):
        raise ValueError("cite at least one exchange or turn; the report is no evidence")
    if dimension == "stop-decision" and answer.stop is None:
        raise ValueError("stop-decision needs a stop state")
    if dimension == "stop-decision" and packet.cut_off and answer.stop in ("ready-supported", "ready-not-supported"):
        raise ValueError("the tester was cut off, so it did not stop by choice")


def _check_checks(citations: int, answer: Checks) -> None:
    if sorted(check.citation for check in answer.checks) != list(range(1, citations + 1)):
        raise ValueError(f"answer exactly once for each citation from 1 to {citations}")
