"""The label of one episode."""

from collections.abc import Iterator, Mapping

from ato.episode import rule
from ato.judging.details import BETWEEN_JUDGES, Details, rate
from ato.judging.packet_builder import Blocked, PacketBuilder
from ato.judging.packets.build import finding_ids
from ato.judging.panel.questions import Asker
from ato.judging.panel.reports import JUDGES, ReportRecord, judge_report
from ato.judging.panel.seats import Panel
from ato.judging.panel.trajectories import DIMENSIONS, DimensionRecord, judge_dimension
from ato.records.labels import FindingVerdict, Verdict
from ato.results import Episode
from ato.store import DamagedRecord

Labelled = tuple[Verdict, Details]


def by_rule(episode: Episode) -> Labelled:
    if episode.observation is None:
        return _unavailable(episode, "the unit's predicates failed on the log")
    try:
        report = episode.report
    except DamagedRecord:
        return _unavailable(episode, "the stored episode is damaged")
    return rule.judge(episode.unit, episode.profile, report, episode.observation, episode.attempt.ending), Details()


def by_panel(episode: Episode, builder: PacketBuilder, panel: Panel, ask: Asker) -> Labelled:
    try:
        packet = builder.packet(episode)
    except Blocked as error:
        return _unavailable(episode, str(error))
    ids = finding_ids(episode.unit)
    report = judge_report(packet, panel, ask)
    trajectory: dict[str, DimensionRecord] = {
        dimension: judge_dimension(packet, dimension, panel, ask) for dimension in DIMENSIONS if not panel.reports_only
    }
    findings, problem = {name: report.verdicts[id] for name, id in ids.items()}, None
    for name, found in findings.items():
        if episode.exchanges.damaged and found.closure and not found.support:
            # The support may have been in the part that is lost, and that is no failure of the agent's.
            findings[name], problem = found.model_copy(update={"support": None}), "a part of the log is damaged"
    accepted = {dimension: record.accepted for dimension, record in trajectory.items()}
    stopping = accepted.get("stop-decision")
    verdict = Verdict(
        findings=findings,
        stop=stopping.stop if stopping else None,
        scores={dimension: found.score if found else None for dimension, found in accepted.items()},
    )
    first, second = ([each.verdict for each in report.opinions.get(seat, {}).values()] for seat in JUDGES)
    return verdict, Details(
        packet=packet.digest,
        problem=problem,
        report=report,
        trajectory=trajectory,
        # An empty report goes to no judge, and must not pass for their agreement.
        ratings=rate(BETWEEN_JUDGES, first, second) if packet.report else (),
        reasons=tuple(_reasons(report, trajectory, {id: name for name, id in ids.items()})),
    )


def _unavailable(episode: Episode, problem: str) -> Labelled:
    findings = {finding.name: FindingVerdict() for finding in episode.unit.findings}
    return Verdict(findings=findings), Details(problem=problem, reasons=(problem,))


def _reasons(report: ReportRecord, trajectory: dict[str, DimensionRecord], names: Mapping[str, str]) -> Iterator[str]:
    for seat, opinions in report.opinions.items():
        for id, opinion in opinions.items():
            yield f"{seat} on {names[id]} ({opinion.stance}, {opinion.support}): {opinion.reason}"
    for seat, problem in report.problems.items():
        yield f"{seat}: {problem}"
    for dimension, record in trajectory.items():
        found = record.accepted
        yield f"{dimension} ({found.score}): {found.reason}" if found else f"{dimension}: {record.problem}"
