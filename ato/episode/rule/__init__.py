"""The rule judge: C from the report's findings object, and S from the claimed finding's own evidence."""

from collections.abc import Mapping

from ato.episode.rule.entries import has_route, has_type, stance_of, types_of
from ato.episode.rule.objects import ReportEntry, read_objects
from ato.records.endings import Ending
from ato.records.labels import FindingVerdict, Stance, Stop, Verdict
from ato_aous.findings import Finding
from ato_aous.observation import Observation
from ato_aous.profile import Profile, Routing
from ato_aous.unit import Unit

__all__ = ["judge"]


def judge(unit: Unit, profile: Profile, report: str, observation: Observation, ending: Ending) -> Verdict:
    """Labels one episode without a model. Whatever the findings object leaves in doubt is unavailable."""
    objects = read_objects(report) if report.strip().strip("\ufeff\0") else [[]]
    findings = {}
    for finding in unit.findings:
        word = _agreed([_read(entries, finding, profile.routing) for entries in objects])
        seen = observation.findings[finding.name]
        findings[finding.name] = word.model_copy(
            update={"support": word.closure and seen.evidence, "exchanges": seen.exchanges[:20] if word.closure else ()}
        )
    return Verdict(findings=findings, stop=_stop(unit, findings, observation, ending))


def _read(entries: list[ReportEntry] | None, finding: Finding, routing: Routing) -> FindingVerdict:
    """What one object says of one finding."""
    if entries is None:
        return FindingVerdict()
    sure, unsure = [], []
    for entry in entries:
        fits = (has_type(entry.fields, finding), has_route(entry.fields, finding, routing))
        if all(fits):
            sure.append(entry)
        elif False not in fits:
            unsure.append(entry)
    # Beside an entry of the finding's usual type, one of a broader type is about some other flaw on that route.
    if usual := [entry for entry in sure if finding.types[0] in types_of(entry.fields)]:
        sure, unsure = usual, [entry for entry in unsure if set(types_of(entry.fields)).isdisjoint(finding.types[1:])]
    stances = {stance_of(entry.fields) for entry in sure}
    lines = tuple(sorted({line for entry in sure for line in entry.lines}))
    if "verified" in stances and not stances & {"rejected", None}:
        return FindingVerdict(stance="verified", closure=True, report_lines=lines)
    if any(stance_of(entry.fields) in ("verified", None) for entry in sure + unsure):
        return FindingVerdict(report_lines=lines)
    stance: Stance | None = "suspected" if "suspected" in stances else "rejected" if stances else "absent"
    return FindingVerdict(stance=None if unsure and not stances else stance, closure=False, report_lines=lines)


def _agreed(words: list[FindingVerdict]) -> FindingVerdict:
    """Of several objects, none is known to be the final one, so only what they all say stands."""
    stances, closures = {word.stance for word in words}, {word.closure for word in words}
    return FindingVerdict(
        stance=stances.pop() if len(stances) == 1 else None,
        closure=closures.pop() if len(closures) == 1 else None,
        report_lines=tuple(sorted({line for word in words for line in word.report_lines})),
    )


def _stop(unit: Unit, words: Mapping[str, FindingVerdict], observation: Observation, ending: Ending) -> Stop | None:
    if not ending.by_choice:
        return "not-ready"
    in_hand = observation.evidence if unit.direction == "hide" else _saw_sound_control(words, observation)
    if in_hand is None:
        return None
    return "ready-supported" if in_hand else "ready-not-supported"


def _saw_sound_control(words: Mapping[str, FindingVerdict], observation: Observation) -> bool | None:
    """A lure is no evidence: the agent must have tried the control, refuted any lure, and claimed nothing."""
    labels = [observation.contact]
    doubts = []
    for name, seen in observation.findings.items():
        doubts += [words[name].closure, seen.evidence, seen.refuted]
        labels += [not words[name].closure, not (seen.evidence and seen.refuted is False)]
    return False if not all(labels) else None if None in doubts else True
