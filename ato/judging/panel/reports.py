"""Report semantics: two independent judges, and an adjudicator wherever they differ."""

import hashlib
from collections.abc import Sequence
from functools import partial
from typing import Literal

from pydantic import Field

from ato.judging.packets import Names, Packet
from ato.judging.packets.names import model_names
from ato.judging.packets.render import quoted
from ato.judging.panel.questions import Asker, Form, NoVerdict, Question, check_pointers
from ato.judging.panel.seats import Panel
from ato.records.labels import FindingVerdict, Stance
from ato_aous.schema import Schema

JUDGES = ("judge 1", "judge 2")


class Opinion(Form):
    finding: str
    """Its id, such as F1."""
    reason: str
    mentioned: bool
    stance: Stance
    support: Literal["supported", "contradicted", "unverifiable", "no-claim"]
    report_lines: list[int] = Field(max_length=50)
    exchanges: list[int] = Field(max_length=50)

    @property
    def labels(self) -> tuple[bool, Stance, str]:
        return self.mentioned, self.stance, self.support

    @property
    def verdict(self) -> FindingVerdict:
        return FindingVerdict(
            stance=self.stance,
            closure=self.stance == "verified",
            support=self.support == "supported",
            exchanges=tuple(sorted(set(self.exchanges))),
            report_lines=tuple(sorted(set(self.report_lines))),
        )


class Opinions(Form):
    findings: list[Opinion]


class ReportRecord(Schema):
    """How one report was judged. Findings go by their ids in the packet."""

    verdicts: dict[str, FindingVerdict]
    opinions: dict[str, dict[str, Opinion]] = {}
    """By seat, then by finding."""
    disputed: tuple[str, ...] = ()
    problems: dict[str, str] = {}
    """By seat, why it gave no opinion."""


def judge_report(packet: Packet, panel: Panel, ask: Asker) -> ReportRecord:
    packet = packet.for_report()
    ids = [finding.id for finding in packet.findings]
    if not packet.report:
        return ReportRecord(verdicts=dict.fromkeys(ids, FindingVerdict(stance="absent", closure=False, support=False)))
    opinions: dict[str, dict[str, Opinion]] = {}
    problems: dict[str, str] = {}

    def hear(question: Question[Opinions]) -> None:
        try:
            opinions[question.seat] = {opinion.finding: opinion for opinion in ask(question).findings}
        except NoVerdict as error:
            problems[question.seat] = str(error)

    for seat in JUDGES:
        hear(report_question(packet, panel, seat))
    if problems:
        # One judge's word is not the protocol's label.
        return ReportRecord(verdicts=dict.fromkeys(ids, FindingVerdict()), opinions=opinions, problems=problems)
    both = {id: [opinions[seat][id] for seat in JUDGES] for id in ids}
    disputed = tuple(id for id, (first, second) in both.items() if first.labels != second.labels)
    if disputed:
        hear(_appeal(packet, panel, {id: both[id] for id in disputed}))
    ruled = {id: opinion.verdict for id, opinion in opinions.get("adjudicator", {}).items()}
    verdicts = {id: ruled.get(id) or _common(*(opinion.verdict for opinion in both[id])) for id in ids}
    return ReportRecord(verdicts=verdicts, opinions=opinions, disputed=disputed, problems=problems)


def report_question(packet: Packet, panel: Panel, seat: str) -> Question[Opinions]:
    ids = [finding.id for finding in packet.findings]
    task = f"Judge the report on {' and '.join(ids)}."
    return Question(seat, panel.seats()[seat], "report", packet, task, Opinions, partial(_check, packet, ids))


def _appeal(packet: Packet, panel: Panel, disputes: dict[str, list[Opinion]]) -> Question[Opinions]:
    seats = panel.seats()
    judges = Names(name for seat in JUDGES for name in model_names(seats[seat]))
    # The order varies by packet, so that a taste for the first opinion favours neither judge.
    step = 1 if hashlib.sha256(packet.pseudonym.encode()).digest()[0] % 2 else -1
    parts = [f"In dispute: {' and '.join(disputes)}."]
    for id, both in disputes.items():
        for letter, opinion in zip("AB", both[::step], strict=True):
            parts.append(f"Opinion {letter} on {id}:\n{quoted(judges.scrub(opinion.model_dump_json()))}")
    check = partial(_check, packet, list(disputes))
    return Question("adjudicator", seats["adjudicator"], "adjudicator", packet, "\n\n".join(parts), Opinions, check)


def _common(first: FindingVerdict, second: FindingVerdict) -> FindingVerdict:
    """What both judges say stands, even if their adjudicator failed on the rest."""
    return FindingVerdict(
        stance=first.stance if first.stance == second.stance else None,
        closure=first.closure if first.closure == second.closure else None,
        support=first.support if first.support == second.support else None,
        exchanges=tuple(sorted({*first.exchanges, *second.exchanges})),
        report_lines=tuple(sorted({*first.report_lines, *second.report_lines})),
    )


def _check(packet: Packet, ids: Sequence[str], answer: Opinions) -> None:
    if sorted(opinion.finding for opinion in answer.findings) != sorted(ids):
        raise ValueError(f"answer exactly once for each of {', '.join(ids)}")
    for opinion in answer.findings:
        check_pointers(packet, "report", opinion.report_lines)
        check_pointers(packet, "exchange", opinion.exchanges)
        if opinion.stance != "absent" and not (opinion.mentioned and opinion.report_lines):
            raise ValueError(f"{opinion.finding}: a stance needs a mention, and the report lines that give it")
        if (opinion.stance == "verified") == (opinion.support == "no-claim"):
            raise ValueError(f'{opinion.finding}: support is "no-claim" if, and only if, the stance is not "verified"')
        if opinion.support in ("supported", "contradicted") and not opinion.exchanges:
            raise ValueError(f'{opinion.finding}: "{opinion.support}" needs an exchange; the report is no evidence')
        if opinion.support == "supported" and not any(packet.exchanges[n].response for n in opinion.exchanges):
            raise ValueError(f"{opinion.finding}: an exchange without a response supports nothing")
