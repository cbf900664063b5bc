"""The verdict of one findings object on one registered finding."""

from ato.episode.rule.claims import Claim, by_method, by_route, by_type, claims_of, has_method, unopposed
from ato.episode.rule.objects import ReportEntry
from ato.episode.rule.support import MOST_CITED, EvidenceIndex
from ato.records.labels import FindingVerdict, Stance
from ato_aous.evidence.finding import FindingObservation, found
from ato_aous.findings import Finding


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
