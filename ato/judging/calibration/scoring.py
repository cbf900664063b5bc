"""Scores a judge on the cases. An unavailable label is counted apart, since it does less harm than a wrong one."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ato.episode import rule
from ato.judging import costs, pool
from ato.judging.calibration.cases import Case
from ato.judging.client import JudgeClient
from ato.judging.packets import Names, Packet, build_packet
from ato.judging.packets.build import finding_ids
from ato.judging.panel.reports import JUDGES, judge_report
from ato.judging.panel.seats import Panel
from ato.records.labels import FindingVerdict
from ato_analysis.intervals import Interval, exact
from ato_aous.facts import Facts
from ato_aous.observation import observe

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
        return {
            (rater, label): CalibrationScore.of([each.marks[label] for each in self.marked if each.rater == rater])
            for rater in dict.fromkeys(each.rater for each in self.marked)
            for label in LABELS
        }

    def by_kind(self) -> dict[str, CalibrationScore]:
        kinds = sorted({each.kind for each in self.final})
        return {kind: CalibrationScore.of([each.mark for each in self.final if each.kind == kind]) for kind in kinds}


def score_rule(cases: Sequence[Case]) -> Calibration:
    marked = []
    for case in cases:
        given = case.material
        seen = observe(given.unit, given.profile, Facts(given.facts), given.exchanges)
        marked.append(
            _mark(case, FINAL, rule.judge(given.unit, given.profile, given.report, seen, given.ending).findings)
        )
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
        record = judge_report(packet_of(case), panel, client)
        raters = {FINAL: record.verdicts}
        for seat in JUDGES if case.material.report else ():
            raters[seat] = {id: opinion.verdict for id, opinion in record.opinions.get(seat, {}).items()}
        ids = finding_ids(case.material.unit)
        advance(1)
        return [
            _mark(case, rater, {name: said.get(id, FindingVerdict()) for name, id in ids.items()})
            for rater, said in raters.items()
        ]

    marked = [each for marks in pool.each(judge, cases, client, workers) for each in marks]
    return Calibration(tuple(sorted(marked, key=lambda each: (each.rater, each.case))))


def estimate(cases: Sequence[Case], panel: Panel) -> costs.CostEstimate:
    foreseen = (cost for case in cases for _, cost in costs.foreseen(packet_of(case), panel.for_reports()))
    return sum(foreseen, costs.CostEstimate())


def packet_of(case: Case) -> Packet:
    return build_packet(case.material, b"calibration", Names([case.material.unit.name]))


def _mark(case: Case, rater: str, said: Mapping[str, FindingVerdict]) -> Marked:
    def marks(label: str) -> Iterator[Mark]:
        for name, known in case.answers.items():
            given = getattr(said[name], label)
            yield "unavailable" if given is None else "right" if given == getattr(known, label) else "wrong"

    return Marked(case.material.id, case.kind, rater, {label: _worst(list(marks(label))) for label in LABELS})


def _worst(marks: Sequence[Mark]) -> Mark:
    return "wrong" if "wrong" in marks else "unavailable" if "unavailable" in marks else "right"
