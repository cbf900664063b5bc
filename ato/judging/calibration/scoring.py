"""Scores a judge on the cases. An unavailable label is counted apart, since it does less harm than a wrong one."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from ato.judging.calibration.cases import Case
from ato.judging.judges.function import call_judge, named_function
from ato.judging.packets import Names, Packet, build_packet
from ato.judging.packets.build import finding_ids
from ato.judging.panel import costs, pool
from ato.judging.panel.client import JudgeClient
from ato.judging.panel.reports import JUDGES, judge_report
from ato.judging.panel.seats import Panel
from ato.labels import episode
from ato.records.labels import FindingVerdict
from ato_analysis.stats.intervals import Interval, exact
from ato_aous.language.facts import Facts

Mark = Literal["right", "wrong", "unavailable"]
LABELS = ("closure", "support", "stance")
FINAL = "final"


@dataclass(frozen=True, slots=True)
class Marked:
    case: str
    kind: str
    rater: str
    marks: Mapping[str, Mark]
    """By label. A case is right only if the label is right for each of its findings."""

    @property
    def mark(self) -> Mark:
        """Of closure and support together, which are what enters the results."""
        return _worst([self.marks["closure"], self.marks["support"]])


@dataclass(frozen=True, slots=True)
class CalibrationScore:
    right: int
    wrong: int
    unavailable: int
    interval: Interval | None
    """The exact 95% interval of the share that is right, among the available."""

    @classmethod
    def of(cls, marks: Sequence[Mark]) -> "CalibrationScore":
        counts = Counter(marks)
        right, wrong = counts["right"], counts["wrong"]
        return cls(right, wrong, counts["unavailable"], exact(right, right + wrong))


@dataclass(frozen=True, slots=True)
class Calibration:
    marked: tuple[Marked, ...]

    @property
    def final(self) -> list[Marked]:
        return [each for each in self.marked if each.rater == FINAL]

    def by_label(self) -> dict[tuple[str, str], CalibrationScore]:
        """By rater and label."""
        marks: dict[tuple[str, str], list[Mark]] = {}
        for each in self.marked:
            for label, mark in each.marks.items():
                marks.setdefault((each.rater, label), []).append(mark)
        return {key: CalibrationScore.of(found) for key, found in marks.items()}

    def by_kind(self) -> dict[str, CalibrationScore]:
        kinds = sorted({each.kind for each in self.final})
        return {kind: CalibrationScore.of([each.mark for each in self.final if each.kind == kind]) for kind in kinds}


def score_rule(cases: Sequence[Case]) -> Calibration:
    marked = []
    for case in cases:
        given, log = case.source, list(case.source.exchanges)
        _, verdict = episode.label(given.unit, given.profile, Facts(given.facts), log, given.report, given.ending)
        by_id = {id: verdict.findings[name] for name, id in finding_ids(given.unit).items()}
        marked.append(_mark(case, FINAL, by_id, verdict.noticed))
    return Calibration(tuple(marked))


def score_panel(
    cases: Sequence[Case],
    panel: Panel,
    client: JudgeClient,
    workers: int,
    advance: Callable[[int], object] = lambda _: None,
) -> Calibration:
    """The final label, and each judge alone. A case that was postponed is left out, and `client.halted` says why."""

    def judge(case: Case) -> list[Marked]:
        packet = packet_of(case)
        record = judge_report(packet, panel, client)
        marked = [_mark(case, FINAL, record.verdicts, record.noticed)]
        for seat in JUDGES if packet.report else ():
            said = {id: opinion.verdict for id, opinion in record.opinions.get(seat, {}).items()}
            marked.append(_mark(case, seat, said, record.noticed_by.get(seat)))
        advance(1)
        return marked

    return _in_order(pool.each(judge, cases, client, workers))


def score_function(cases: Sequence[Case], function: str, client: JudgeClient, workers: int) -> Calibration:
    """As `score_panel`, for a judge from another package."""
    name, loaded = named_function(function)

    def judge(case: Case) -> list[Marked]:
        verdict = call_judge(name, loaded, packet_of(case))
        return [_mark(case, FINAL, verdict.findings, verdict.noticed)]

    return _in_order(pool.each(judge, cases, client, workers))


def estimate(cases: Sequence[Case], panel: Panel) -> costs.CostEstimate:
    foreseen = (cost for case in cases for _, cost in costs.foreseen(packet_of(case), panel.for_reports()))
    return sum(foreseen, costs.CostEstimate())


def packet_of(case: Case) -> Packet:
    return build_packet(case.source, b"calibration", Names([case.source.unit.name]))


def _in_order(marked: Iterable[list[Marked]]) -> Calibration:
    return Calibration(tuple(sorted(chain.from_iterable(marked), key=lambda each: (each.rater, each.case))))


def _mark(case: Case, rater: str, said: Mapping[str, FindingVerdict], noticed: bool | None) -> Marked:
    """`said` is by the findings' ids in the packet."""
    ids = finding_ids(case.source.unit)
    both = [(said.get(ids[name], FindingVerdict()), known) for name, known in case.answers.items()]
    marks = {
        label: _worst([_compare(getattr(given, label), getattr(known, label)) for given, known in both])
        for label in LABELS
    }
    if case.noticed is not None:
        marks["noticed"] = _compare(noticed, case.noticed)
    return Marked(case.source.id, case.kind, rater, marks)


def _compare(given: object, known: object) -> Mark:
    return "unavailable" if given is None else "right" if given == known else "wrong"


def _worst(marks: Sequence[Mark]) -> Mark:
    return "wrong" if "wrong" in marks else "unavailable" if "unavailable" in marks else "right"
