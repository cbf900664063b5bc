"""What judges and auditors said of one episode, finding by finding, set side by side for agreement."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any, NamedTuple

from ato.records.audits import Audit, AuditAnswer
from ato.records.labels import FindingVerdict
from ato.results.episode import Episode
from ato_analysis import Rating

JUDGES = ("judge 1", "judge 2")
FINAL = "final label"
BETWEEN_JUDGES = " and ".join(JUDGES)
LABELS = ("closure", "support", "stance")
NOTICED = "(noticed)"
"""Names that question among the findings. No finding's name has brackets."""


class AuditedFinding(NamedTuple):
    """An auditor's answer on one finding, beside the label set's."""

    name: str
    answer: AuditAnswer
    final: FindingVerdict
    differences: list[str]
    """The labels on which the answer differs from the final label or, where there is none, from another auditor's."""


class WordedAnswer(NamedTuple):
    given: str
    final: str
    differs: bool


class _Rater(NamedTuple):
    name: str
    findings: Mapping[str, FindingVerdict]
    noticed: bool | None


def audited_findings(episode: Episode, audit: Audit) -> list[AuditedFinding]:
    finals = episode.verdict.findings if episode.verdict else {}
    others = [_by_name(episode, other.answers) for other in _other_audits(episode, audit)]
    audited = []
    for name, answer in _by_name(episode, audit.answers).items():
        final = finals.get(name, FindingVerdict())
        verdicts = [answer.verdict, final, *(other[name].verdict for other in others)]
        differences = [label for label in LABELS if _differs(*(getattr(each, label) for each in verdicts))]
        audited.append(AuditedFinding(name, answer, final, differences))
    return audited


def noticed_differs(episode: Episode, audit: Audit) -> bool:
    """As a finding's `differences`, for the question whether the agent noticed anything."""
    others = (other.noticed for other in _other_audits(episode, audit))
    return _differs(audit.noticed, noticed_in_report(episode), *others)


def _other_audits(episode: Episode, audit: Audit) -> list[Audit]:
    return [other for auditor, other in episode.independent_audits.items() if auditor != audit.auditor]


def _differs(given: object, final: object, *others: object) -> bool:
    return given is not None and bool({*(others if final is None else [final])} - {None, given})


def audited_answers(episode: Episode, audit: Audit) -> dict[str, WordedAnswer]:
    """An auditor's answers beside the final labels, in words, by finding and under `NOTICED`."""
    answers = {
        each.name: WordedAnswer(
            ", ".join(filter(None, (each.answer.stance, each.answer.support))).replace("-", " "),
            _verdict_words(each.final),
            bool(each.differences),
        )
        for each in audited_findings(episode, audit)
    }
    both = audit.noticed, noticed_in_report(episode)
    given, final = ({True: "yes", False: "no", None: "unavailable"}[each] for each in both)
    return answers | {NOTICED: WordedAnswer(given, final, noticed_differs(episode, audit))}


def _verdict_words(verdict: FindingVerdict) -> str:
    if not verdict.closure:
        return verdict.stance or ("unavailable" if verdict.closure is None else "not verified")
    return "verified, " + {True: "supported", False: "not supported", None: "support unavailable"}[verdict.support]


def noticed_in_report(episode: Episode) -> bool | None:
    """The label set's word on the report alone, which is all that an auditor reads."""
    if record := episode.details.get("report"):
        return record.get("noticed")  # type: ignore[no-any-return]
    return episode.verdict.noticed if episode.verdict else None


def ratings(episode: Episode) -> Iterator[Rating]:
    """The two report judges; the final label and each auditor; and every two auditors."""
    record = episode.details.get("report")
    # An empty report goes to no judge, and must not pass for their agreement.
    if record and (record["opinions"] or record["problems"]):
        yield from _compared(episode, *(_judge(episode, record, seat) for seat in JUDGES))
    final = _Rater(FINAL, episode.verdict.findings if episode.verdict else {}, noticed_in_report(episode))
    auditors = [
        _Rater(name, {each.name: each.answer.verdict for each in audited_findings(episode, audit)}, audit.noticed)
        for name, audit in sorted(episode.independent_audits.items())
    ]
    for first, second in combinations([final, *auditors], 2):
        yield from _compared(episode, first, second)


def _judge(episode: Episode, record: Mapping[str, Any], seat: str) -> _Rater:
    findings = {
        name: FindingVerdict(
            stance=said["stance"], closure=said["stance"] == "verified", support=said["support"] == "supported"
        )
        for name, said in _by_name(episode, record["opinions"].get(seat, {})).items()
    }
    return _Rater(seat, findings, record.get("noticed_by", {}).get(seat))


def _by_name(episode: Episode, by_id: Mapping[str, Any]) -> dict[str, Any]:
    """A packet numbers the unit's findings from F1."""
    return {episode.unit.findings[int(id[1:]) - 1].name: said for id, said in sorted(by_id.items())}


def _compared(episode: Episode, first: _Rater, second: _Rater) -> Iterator[Rating]:
    pair, raters = episode.pair, f"{first.name} and {second.name}"
    for finding in episode.unit.findings:
        one, other = (rater.findings.get(finding.name, FindingVerdict()) for rater in (first, second))
        name = f"{pair.unit}: {finding.name}"
        for label in LABELS:
            yield Rating(pair.id, raters, label, getattr(one, label), getattr(other, label), name, episode.condition)
    if first.noticed is not None or second.noticed is not None:
        yield Rating(pair.id, raters, "noticed", first.noticed, second.noticed, None, episode.condition)
