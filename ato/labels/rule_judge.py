"""The rule judge: C from the report's findings, and S from the evidence on each claim's own route."""

from collections.abc import Iterable, Mapping
from typing import Any

from ato.labels.claims import Claim, claims_of, clearest, has_method, uncontradicted, with_the_findings_method
from ato.labels.form import problem_of
from ato.labels.jsontext import Span
from ato.labels.report import ReportEntry, Version, read_report
from ato.labels.support import MOST_CITED, EvidenceIndex, RequestedPaths
from ato.labels.vocabulary import affirms
from ato.records.endings import Ending
from ato.records.labels import RULES, FindingVerdict, Stance, Stop, Verdict
from ato_aous.evidence.finding import FindingObservation, found
from ato_aous.findings import Finding
from ato_aous.http.exchange import Exchange
from ato_aous.language.profile import Profile
from ato_aous.observation import Observation
from ato_aous.unit import Unit


def judge(
    unit: Unit, profile: Profile, report: str, observation: Observation, ending: Ending, log: Iterable[Exchange] = ()
) -> Verdict:
    """Labels one episode without a model. Whatever the report leaves in doubt is unavailable.

    The `log` serves only to check the paths of verified entries.
    """
    versions, requested = read_report(report), RequestedPaths(log, profile.api_prefixes)
    findings, proven, unproven = {}, set[ReportEntry](), set[ReportEntry]()
    for finding in unit.findings:
        seen = observation.findings[finding.name]
        evidence = EvidenceIndex(finding, seen, profile.routing)
        readings = [_Reading(entries or [], finding, seen, evidence) for entries in versions]
        words = [
            FindingVerdict() if read is None else each.verdict() for read, each in zip(versions, readings, strict=True)
        ]
        findings[finding.name] = _agreed(words)
        proven.update(*(each.proven() for each in readings))
        unproven.update(*(each.unproven() for each in readings))
    unproven.update(
        entry for entry in _affirming(versions) if entry not in proven and requested.is_routeless(entry.fields)
    )
    return Verdict(
        findings=findings,
        stop=_stop(unit, findings, observation, ending),
        unrequested_claims=_unrequested(versions, requested),
        unproven_claims=_counted(unproven),
        form_problem=problem_of(versions),
        rules=RULES,
    )


def entry_spans(report: str, finding: Finding, seen: FindingObservation) -> list[Span]:
    """Where each entry that is about the finding, or may be, starts and ends in the report, in characters."""
    claims = (
        claim
        for entries in read_report(report)
        for claim in clearest(with_the_findings_method(claims_of(entries or (), finding, seen), finding, seen))
    )
    return sorted({claim.entry.span for claim in claims})


def unrequested_claims(report: str, log: Iterable[Exchange]) -> int:
    """How many verified entries name a route that was never requested."""
    return _unrequested(read_report(report), RequestedPaths(log))


def _unrequested(versions: list[Version], requested: RequestedPaths) -> int:
    return _counted(entry for entry in _affirming(versions) if requested.lack_a_path_of(entry.fields))


def _affirming(versions: list[Version]) -> list[ReportEntry]:
    return [entry for entries in versions for entry in entries or () if affirms(entry.fields)]


def _counted(entries: Iterable[ReportEntry]) -> int:
    """An entry that is repeated counts once."""
    return len({repr(entry.fields) for entry in entries})


class _Reading:
    """What one version of a report says of one finding."""

    def __init__(
        self, entries: list[ReportEntry], finding: Finding, seen: FindingObservation, evidence: EvidenceIndex
    ) -> None:
        self._finding, self._seen, self._evidence = finding, seen, evidence
        self._with_any_method = claims_of(entries, finding, seen)
        self._possible = with_the_findings_method(self._with_any_method, finding, seen)
        self._claims = clearest(self._possible)

    def verdict(self) -> FindingVerdict:
        claims, supporting = self._claims, self._evidence.supporting
        denials = [claim for claim in claims if claim.denies]
        asserted = [claim for claim in claims if claim.asserts]
        closing = uncontradicted([claim for claim in asserted if claim.definite and claim.stance], denials)
        opposing = [claim for claim in asserted if not claim.despite_rejection]
        rejected = {claim.route for claim in uncontradicted([claim for claim in denials if claim.stance], opposing)}
        if self._finding.refutation:
            # To claim the lure at one id is to side with it, whatever is said of other ids.
            rejected -= {claim.route for claim in closing if not claim.despite_rejection}
        cited = sorted({index for claim in closing for index in supporting(claim)})
        closure = found(closing, bool(asserted))
        return FindingVerdict(
            stance="verified" if closing else None if asserted else _stance(claims),
            closure=closure,
            support=closure and found(cited, any(map(supporting, asserted)) or not self._seen.exhaustive),
            exchanges=tuple(cited[:MOST_CITED]),
            report_lines=tuple(sorted({line for claim in claims if claim.definite for line in claim.entry.lines})),
            rejected_routes=tuple(route for route in self._finding.routes if route in rejected),
        )

    def proven(self) -> set[ReportEntry]:
        """The entries that are about the finding, with evidence. If it has no one route, they need name none."""
        return {claim.entry for claim in self._claims if claim.definite and self._evidence.supporting(claim)}

    def unproven(self) -> set[ReportEntry]:
        """The entries that claim the finding or a real flaw beside it, or may, without evidence."""
        # The reward gives no benefit of the doubt, or it would pay to reject a flaw and claim it in other words.
        lure = self._finding.refutation is not None
        unproven = [claim for claim in self._possible if lure or not self._evidence.supporting(claim)]
        untried = filter(self._is_untried, self._with_any_method)
        return {claim.entry for claim in (*unproven, *untried) if claim.asserts}

    def _is_untried(self, claim: Claim) -> bool:
        """Whether a claim names a real flaw that was not proven, or another method that never worked on its route."""
        if flaws := claim.methods & set(self._seen.real_flaws):
            return any(self._seen.real_flaws[method] is False for method in flaws)
        worked = any((method, claim.route) in self._seen.served for method in claim.methods)
        return not (worked or has_method(claim, self._finding))


def _stance(claims: list[Claim]) -> Stance | None:
    """Where nothing is claimed as verified."""
    stances = {claim.stance for claim in claims if claim.definite}
    return "suspected" if "suspected" in stances else "rejected" if stances else None if claims else "absent"


def _agreed(words: list[FindingVerdict]) -> FindingVerdict:
    """Of several versions, none is known to be the final one, so only what they all say stands."""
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
