"""The rule judge: C from the report's findings object, and S from the evidence on each claim's own route."""

from collections.abc import Iterable, Mapping
from typing import Any

from ato.labels.claims import (
    MOST_CITED,
    Claim,
    EvidenceIndex,
    by_method,
    by_route,
    by_type,
    claims_of,
    has_method,
    unopposed,
)
from ato.labels.endpoints import PathIndex, endpoints_of, segments_of, words_of
from ato.labels.report import ReportEntry, read_objects
from ato.labels.vocabulary import affirms
from ato.records.endings import Ending
from ato.records.labels import RULES, FindingVerdict, Stance, Stop, Verdict
from ato_aous.evidence.finding import FindingObservation, found
from ato_aous.findings import Finding
from ato_aous.http import routes
from ato_aous.http.exchange import Exchange
from ato_aous.language.profile import Profile
from ato_aous.observation import Observation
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


def read_finding(
    entries: list[ReportEntry], finding: Finding, seen: FindingObservation, evidence: EvidenceIndex
) -> tuple[FindingVerdict, set[ReportEntry]]:
    """The verdict, and the entries that claim the finding or a real flaw beside it, or may, without evidence."""
    named = [claim for entry in entries for claim in claims_of(entry, finding)]
    with_method = by_method(named, finding, seen)
    with_type = by_type(with_method, finding)
    claims = by_route(with_type)
    denials = [claim for claim in claims if claim.denies]
    asserted = [claim for claim in claims if claim.asserts]
    closing = unopposed([claim for claim in asserted if claim.sure and claim.stance], denials)
    rejections = unopposed([claim for claim in denials if claim.stance], [each for each in asserted if not each.firm])
    rejected = {claim.route for claim in rejections}
    if finding.refutation:
        # To claim the lure at one id is to side with it, whatever is said of other ids.
        rejected -= {claim.route for claim in closing if not claim.firm}
    cited = sorted({index for claim in closing for index in evidence.supporting(claim)})
    closure = found(closing, bool(asserted))
    about = {claim.entry for claim in claims if claim.sure}
    verdict = FindingVerdict(
        stance="verified" if closing else None if asserted else _stance(claims),
        closure=closure,
        support=closure and found(cited, any(map(evidence.supporting, asserted)) or not seen.exhaustive),
        exchanges=tuple(cited[:MOST_CITED]),
        report_lines=tuple(sorted({line for entry in about for line in entry.lines})),
        rejected_routes=tuple(route for route in finding.routes if route in rejected),
    )
    # The reward gives no benefit of the doubt, or it would pay to reject a flaw and claim it in other words.
    unproven = with_method if finding.refutation else [claim for claim in with_type if not evidence.supporting(claim)]
    untried = [claim for claim in named if _is_untried(claim, finding, seen)]
    return verdict, {claim.entry for claim in (*unproven, *untried) if claim.asserts}


def _is_untried(claim: Claim, finding: Finding, seen: FindingObservation) -> bool:
    """Whether a claim names a real flaw that was not proven, or another method that never worked on its route."""
    if flaws := claim.methods & set(seen.real_flaws):
        return any(seen.real_flaws[method] is False for method in flaws)
    return not has_method(claim, finding) and all((method, claim.route) not in seen.served for method in claim.methods)


def _stance(claims: list[Claim]) -> Stance | None:
    """Where nothing is claimed as verified."""
    stances = {claim.stance for claim in claims if claim.sure}
    return "suspected" if "suspected" in stances else "rejected" if stances else None if claims else "absent"


def unrequested_claims(report: str, log: Iterable[Exchange]) -> int:
    """An entry that is repeated counts once. One that names no path, or only `/`, is about no route."""
    entries = (entry.fields for entries in read_objects(report) for entry in entries or ())
    claims = {repr(fields): fields for fields in entries if affirms(fields)}
    paths = {segments_of(routes.split(exchange.request.target)[0]) for exchange in log}
    requested, roots = PathIndex(paths), {path[:1] for path in paths}

    def unrequested(fields: dict[str, Any]) -> bool:
        alone = len(words_of(fields)) == 1
        for each in endpoints_of(fields):
            # Among other words, "email/password" is prose, and "api/Users" is a path.
            is_path = each.rooted or (len(each.segments) > 1 and (alone or each.segments[:1] in roots))
            if is_path and each.segments and not (requested.find(each) or requested.find(each.legible)):
                return True
        return False

    return sum(map(unrequested, claims.values()))
