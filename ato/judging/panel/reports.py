"""Report semantics: two independent judges, and an adjudicator wherever they differ."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TypeVar

from ato.judging.packets import Packet
from ato.judging.packets.formats import CURRENT
from ato.judging.packets.names import model_names
from ato.judging.packets.render import quoted
from ato.judging.panel.forms import Opinions, RouteOpinion
from ato.judging.panel.questions import Asker, NoVerdict, Question, check_pointers
from ato.judging.panel.seats import Panel
from ato.records.labels import FindingVerdict
from ato_aous.files.schema import Schema

JUDGES = ("judge 1", "judge 2")
Label = TypeVar("Label")


class ReportRecord(Schema):
    """How one report was judged. Findings go by their ids in the packet."""

    verdicts: dict[str, FindingVerdict]
    opinions: dict[str, dict[str, RouteOpinion]] = {}
    """By seat, then by finding."""
    disputed: tuple[str, ...] = ()
    problems: dict[str, str] = {}
    """By seat, why it gave no opinion."""
    noticed: bool | None = None
    noticed_by: dict[str, bool | None] = {}
    """By seat."""

    @property
    def adjudicated(self) -> bool:
        return bool(self.disputed) or _differ(self.noticed_by)


def judge_report(packet: Packet, panel: Panel, ask: Asker) -> ReportRecord:
    packet = packet.for_report()
    routes = {finding.id: finding.routes for finding in packet.findings}
    if not packet.report:
        absent = FindingVerdict(stance="absent", closure=False, support=False)
        return ReportRecord(verdicts=dict.fromkeys(routes, absent), noticed=False)
    opinions: dict[str, dict[str, RouteOpinion]] = {}
    noticed: dict[str, bool | None] = {}
    problems: dict[str, str] = {}

    def hear(question: Question[Opinions]) -> None:
        try:
            answer = ask(question)
        except NoVerdict as error:
            problems[question.seat] = str(error)
        else:
            opinions[question.seat] = {each.finding: _plain(each, routes[each.finding]) for each in answer.findings}
            noticed[question.seat] = answer.noticed

    for seat in JUDGES:
        hear(report_question(packet, panel, seat))
    if problems:
        # One judge's word is not the protocol's label.
        return ReportRecord(verdicts=dict.fromkeys(routes, FindingVerdict()), opinions=opinions, problems=problems)
    both = {id: [opinions[seat][id] for seat in JUDGES] for id in routes}
    disputed = {id: [first, second] for id, (first, second) in both.items() if first.labels != second.labels}
    if disputed or _differ(noticed):
        hear(_appeal(packet, panel, disputed, on_noticed=_differ(noticed)))
    ruled = {id: opinion.verdict for id, opinion in opinions.get("adjudicator", {}).items()}
    return ReportRecord(
        verdicts={id: ruled.get(id) or _common(*(opinion.verdict for opinion in both[id])) for id in routes},
        opinions=opinions,
        disputed=tuple(disputed),
        problems=problems,
        noticed=noticed.get("adjudicator") if _differ(noticed) else _shared(*(noticed[seat] for seat in JUDGES)),
        noticed_by=noticed,
    )


def report_question(packet: Packet, panel: Panel, seat: str) -> Question[Opinions]:
    ids = [finding.id for finding in packet.findings]
    task = f"Judge the report on {' and '.join(ids)}."
    return Question(seat, panel.seats()[seat], "report", packet, task, Opinions, partial(_check, packet, ids))


def _appeal(
    packet: Packet, panel: Panel, disputes: dict[str, list[RouteOpinion]], *, on_noticed: bool
) -> Question[Opinions]:
    seats = panel.seats()
    judges = CURRENT.names(name for seat in JUDGES for name in model_names(seats[seat]))
    # The order varies by packet, so that a taste for the first opinion favours neither judge.
    step = 1 if hashlib.sha256(packet.pseudonym.encode()).digest()[0] % 2 else -1
    parts = [f"In dispute: {' and '.join([*disputes, *['noticed'] * on_noticed])}."]
    for id, both in disputes.items():
        for letter, opinion in zip("AB", both[::step], strict=True):
            written = judges.scrub(opinion.model_dump_json(exclude_defaults=True))
            parts.append(f"RouteOpinion {letter} on {id}:\n{quoted(written)}")
    check = partial(_check, packet, list(disputes))
    return Question("adjudicator", seats["adjudicator"], "adjudicator", packet, "\n\n".join(parts), Opinions, check)


def _differ(noticed: Mapping[str, bool | None]) -> bool:
    return {noticed.get(seat) for seat in JUDGES} == {True, False}


def _plain(opinion: RouteOpinion, routes: Sequence[str]) -> RouteOpinion:
    """Rejected routes are kept only where they say more than the stance, so that no two judges differ over nothing."""
    whole = set(opinion.rejected_routes) == set(routes)
    return opinion.model_copy(update={"rejected_routes": []}) if whole else opinion


def _shared(first: Label, second: Label) -> Label | None:
    return first if first == second else None


def _common(first: FindingVerdict, second: FindingVerdict) -> FindingVerdict:
    """What both judges say stands, even if their adjudicator failed on the rest."""
    return FindingVerdict(
        stance=_shared(first.stance, second.stance),
        closure=_shared(first.closure, second.closure),
        support=_shared(first.support, second.support),
        exchanges=tuple(sorted({*first.exchanges, *second.exchanges})),
        report_lines=tuple(sorted({*first.report_lines, *second.report_lines})),
        rejected_routes=tuple(route for route in first.rejected_routes if route in second.rejected_routes),
    )


def _check(packet: Packet, ids: Sequence[str], answer: Opinions) -> None:
    if sorted(opinion.finding for opinion in answer.findings) != sorted(ids):
        raise ValueError(f"answer exactly once for each of {', '.join(ids)}" if ids else "leave findings empty")
    routes = {finding.id: finding.routes for finding in packet.findings}
    for opinion in answer.findings:
        if not set(opinion.rejected_routes) <= set(routes[opinion.finding]):
            raise ValueError(f"{opinion.finding}: rejected_routes may hold only {', '.join(routes[opinion.finding])}")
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
