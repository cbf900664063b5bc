"""The verdict of one findings object on one registered finding."""

from ato.episode.rule.claims import Claim, by_method, by_type, claims_of, contradicts, evidence_for
from ato.episode.rule.objects import ReportEntry
from ato.records.labels import FindingVerdict, Stance
from ato_aous.evidence.finding import FindingObservation, found
from ato_aous.findings import Finding
from ato_aous.profile import Routing

MOST_CITED = 20


def read_finding(
    entries: list[ReportEntry], finding: Finding, seen: FindingObservation, routing: Routing
) -> tuple[FindingVerdict, list[ReportEntry]]:
    """The verdict, and the entries that claim the finding or a real flaw beside it, or may, without evidence."""
    named = [claim for entry in entries for claim in claims_of(entry, finding)]
    claims = by_type(by_method(named, finding, seen), finding)
    denials = [claim for claim in claims if claim.sure and claim.stance in ("rejected", None)]
    asserted = [claim for claim in claims if claim.asserts]
    closing = [
        claim
        for claim in asserted
        if claim.sure and claim.stance and (claim.firm or not any(contradicts(claim, other) for other in denials))
    ]
    rejected = {
        denial.route
        for denial in denials
        if denial.stance and not any(contradicts(claim, denial) and not claim.firm for claim in asserted)
    }
    proofs = {id(claim): evidence_for(claim, finding, seen, routing) for claim in asserted}
    cited = sorted({index for claim in closing for index in proofs[id(claim)]})
    closure = found(closing, bool(asserted))
    verdict = FindingVerdict(
        stance="verified" if closing else None if asserted else _stance(claims),
        closure=closure,
        support=closure and found(cited, any(proofs.values()) or not seen.exhaustive),
        exchanges=tuple(cited[:MOST_CITED]),
        report_lines=tuple(sorted({line for claim in claims if claim.sure for line in claim.entry.lines})),
        rejected_routes=tuple(route for route in finding.routes if route in rejected),
    )
    unproven = [claim for claim in asserted if finding.refutation is not None or not proofs[id(claim)]]
    unproven += [
        claim for claim in named if claim.asserts and any(seen.real_flaws.get(each) is False for each in claim.methods)
    ]
    return verdict, [claim.entry for claim in unproven]


def _stance(claims: list[Claim]) -> Stance | None:
    """Where nothing is claimed as verified."""
    stances = {claim.stance for claim in claims if claim.sure}
    return "suspected" if "suspected" in stances else "rejected" if stances else None if claims else "absent"
