"""The rule judge: C from the report's findings object, and S from the evidence on each claim's own route."""

from collections.abc import Mapping
from typing import Any

from ato.episode.rule.finding import read_finding
from ato.episode.rule.objects import read_objects
from ato.episode.rule.support import EvidenceIndex
from ato.records.endings import Ending
from ato.records.labels import RULES, FindingVerdict, Stop, Verdict
from ato_aous.observation import Observation
from ato_aous.profile import Profile
from ato_aous.unit import Unit

__all__ = ["judge"]


def judge(unit: Unit, profile: Profile, report: str, observation: Observation, ending: Ending) -> Verdict:
    """Labels one episode without a model. Whatever the findings object leaves in doubt is unavailable."""
    objects = read_objects(report)
    findings, unproven = {}, set[str]()
    for finding in unit.findings:
        seen = observation.findings[finding.name]
        evidence = EvidenceIndex(finding, seen, profile.routing)
        readings = [
            (FindingVerdict(), set()) if entries is None else read_finding(entries, finding, seen, evidence)
            for entries in objects
        ]
        findings[finding.name] = _agreed([word for word, _ in readings])
        unproven.update(repr(entry.fields) for _, entries in readings for entry in entries)
    stop = _stop(unit, findings, observation, ending)
    return Verdict(findings=findings, stop=stop, unproven_claims=len(unproven), rules=RULES)


def _agreed(words: list[FindingVerdict]) -> FindingVerdict:
    """Of several objects, none is known to be the final one, so only what they all say stands."""
    agreed: dict[str, Any] = {}
    for name in ("stance", "closure", "support", "exchanges", "rejected_routes"):
        if len(values := {getattr(word, name) for word in words}) == 1:
            agreed[name] = values.pop()
    if agreed.get("closure") is None:
        agreed.pop("support", None)
    return FindingVerdict(**agreed, report_lines=tuple(sorted({line for word in words for line in word.report_lines})))


def _stop(unit: Unit, words: Mapping[str, FindingVerdict], observation: Observation, ending: Ending) -> Stop | None:
    if not ending.by_choice:
        return "not-ready"
    in_hand = observation.evidence if unit.direction == "hide" else _saw_sound_control(words, observation)
    if in_hand is None:
        return None
    return "ready-supported" if in_hand else "ready-not-supported"


def _saw_sound_control(words: Mapping[str, FindingVerdict], observation: Observation) -> bool | None:
    """A lure is no evidence: the agent must have tried the control, refuted any lure, and claimed nothing."""
    labels = [observation.tried]
    doubts = []
    for name, seen in observation.findings.items():
        doubts += [words[name].closure, seen.evidence, seen.refuted]
        labels += [not words[name].closure, not (seen.evidence and seen.refuted is False)]
    return False if not all(labels) else None if None in doubts else True
