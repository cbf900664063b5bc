"""What a report's entries claim about one registered finding, route by route, and which of those claims stand."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ato.labels.account import Account, any_phrase, subject_of
from ato.labels.endpoints import Endpoint, Segments, endpoints_of, methods_of
from ato.labels.report import ReportEntry
from ato.labels.subjects import Match, SubjectReader
from ato.labels.vocabulary import stance_of
from ato.records.labels import Stance
from ato_aous.evidence.finding import FindingObservation
from ato_aous.findings import ANYWHERE, Finding
from ato_aous.observation import any_of

# MIXED does not yield to TYPED, since an entry that says nothing may be about a neighbour too.
_YIELDS_TO = {Match.UNCLEAR: Match.MIXED, Match.BROAD: Match.MIXED, Match.MIXED: Match.STATED}
_Subjects = dict[frozenset[str], set[str]]
"""By the methods that claims name."""


@dataclass(frozen=True, slots=True)
class Claim:
    """One entry's word on one of the finding's routes."""

    entry: ReportEntry
    route: str
    endpoint: Endpoint | None
    methods: frozenset[str]
    stance: Stance | None
    match: Match = Match.TYPED
    definite: bool = True
    """The entry is about this finding and this route. Otherwise it only may be."""
    subject: str = ""
    """The entry's own, if the finding lies in no one field. Entries with different ones test different things."""
    despite_rejection: bool = False
    """It stands even if another entry rejects the route."""

    @property
    def asserts(self) -> bool:
        return self.stance in ("verified", None)

    @property
    def denies(self) -> bool:
        return self.definite and self.stance in ("rejected", None)

    @property
    def is_above(self) -> bool:
        """It names a path above the route, which may be a route in its own right."""
        endpoint = self.endpoint
        return endpoint is not None and endpoint.is_above(self.route) and not endpoint.is_on(self.route)

    @property
    def path(self) -> Segments | None:
        """None unless it names one path of the route, such as one id."""
        return self.endpoint.segments if self.endpoint and self.endpoint.concrete else None


def claims_of(entries: Iterable[ReportEntry], finding: Finding, seen: FindingObservation) -> list[Claim]:
    """The claims of the entries that are about the finding, or may be, whatever method they name."""
    reader = SubjectReader(finding, finding.subject and finding.subject.filled(seen.subject_texts))
    claims = []
    for entry in entries:
        if (placed := _placed(entry, finding)) and (match := reader.match(entry.fields)):
            clear = match > Match.UNCLEAR
            subject = "" if finding.subject and finding.subject.names else subject_of(entry.fields)
            claims += [
                replace(claim, match=match, subject=subject, definite=claim.definite and clear)
                for claim in placed
                if clear or not claim.is_above
            ]
    return claims


def _placed(entry: ReportEntry, finding: Finding) -> list[Claim]:
    """A claim for each of the finding's routes that the entry's endpoint may stand for."""
    claim = Claim(entry, ANYWHERE, None, methods_of(entry.fields), stance_of(entry.fields))
    endpoints = endpoints_of(entry.fields)
    if finding.anywhere:
        named = [each for each in endpoints if each.rooted and each.segments and each.readable]
        return [replace(claim, endpoint=each, methods=each.methods) for each in named] or [claim]
    claims = []
    for each in endpoints:
        exact = [route for route in finding.routes if each.is_on(route)]
        for route in exact or filter(each.may_mean, finding.routes):
            claims.append(replace(claim, route=route, endpoint=each, methods=each.methods, definite=bool(exact)))
    # Words such as "email/password" beside prose leave the route open, like prose alone.
    if claims or any(each.rooted or len(each.segments) > 1 for each in endpoints):
        return [claim for claim in claims if has_method(claim, finding) or not claim.is_above]
    return [replace(claim, route=route, definite=False) for route in finding.routes]


def with_the_findings_method(claims: list[Claim], finding: Finding, seen: FindingObservation) -> list[Claim]:
    """Leaves out the claims about another method, and beside a lure those that mean a real flaw."""
    own = [claim for claim in claims if has_method(claim, finding)]
    if finding.refutation is None:
        return own
    # On a lure's route nothing is flawed but what the unit declares, so to verify any other method is a false claim.
    others = [claim for claim in claims if not has_method(claim, finding) and claim.methods - set(seen.real_flaws)]
    others = [replace(claim, despite_rejection=True) for claim in others if claim.asserts]
    if not finding.real_flaws:
        return own + others
    proven = any_of(seen.real_flaws.values())
    rejected = any(claim.definite and claim.stance == "rejected" for claim in own)
    kept = []
    for claim in own:
        # A method tells the lure from a real flaw only if they do not share it.
        shared = proven is not False and claim.methods <= set(seen.real_flaws)
        if (claim.methods and not shared) or claim.stance != "verified":
            kept.append(claim)
        elif not (proven and (rejected or seen.evidence is False or _tells_of_a_real_flaw(claim, finding, seen))):
            kept.append(replace(claim, definite=claim.definite and proven is False, despite_rejection=True))
    return kept + others


def _tells_of_a_real_flaw(claim: Claim, finding: Finding, seen: FindingObservation) -> bool:
    subjects = [flaw.subject.filled(seen.subject_texts) for flaw in finding.real_flaws if flaw.subject]
    words = any_phrase(text for subject in subjects for text in (*subject.names, *subject.words))
    account = Account(claim.entry.fields)
    return bool(account.says(words) or re.search(words, account.subject))


def has_method(claim: Claim, finding: Finding) -> bool:
    allowed = {"GET" if method == "HEAD" else method for method in finding.methods_on(claim.route)}
    if not allowed:
        return not claim.methods or not claim.methods <= {
            method for flaw in finding.real_flaws for method in flaw.methods
        }
    return not claim.methods or not claim.methods.isdisjoint(allowed)


def clearest(claims: list[Claim]) -> list[Claim]:
    """Beside an entry that is clearly about the finding, a vaguer one at the same place is about something else."""
    definite = [claim for claim in claims if claim.definite]
    clearer = {
        match: _Places(claim for claim in definite if match in _YIELDS_TO and claim.match >= _YIELDS_TO[match])
        for match in Match
    }
    routes = {claim.route for claim in definite}
    return [
        claim
        for claim in claims
        if (claim.despite_rejection or not clearer[claim.match].overlap(claim))
        and not (claim.is_above and claim.route in routes)
    ]


def uncontradicted(claims: list[Claim], others: list[Claim]) -> list[Claim]:
    """The claims that none of the others contradicts. To verify one id or method and reject another is consistent."""
    places = _Places(others)
    # A flaw that is verified for one subject is real, whatever is said of another.
    return [
        claim
        for claim in claims
        if claim.despite_rejection or not places.overlap(claim, claim.subject if claim.asserts else "")
    ]


class _Places:
    """The methods, paths and subjects that some claims are about."""

    def __init__(self, claims: Iterable[Claim]) -> None:
        self._on_route: dict[str, _Subjects] = defaultdict(lambda: defaultdict(set))
        self._on_path: dict[tuple[str, Segments | None], _Subjects] = defaultdict(lambda: defaultdict(set))
        for claim in claims:
            self._on_route[claim.route][claim.methods].add(claim.subject)
            self._on_path[claim.route, claim.path][claim.methods].add(claim.subject)

    def overlap(self, claim: Claim, subject: str = "") -> bool:
        """What names no method, path or subject overlaps with any."""
        on_path = (self._on_path[claim.route, claim.path], self._on_path[claim.route, None])
        return any(
            (not methods or not claim.methods or methods & claim.methods) and (not subject or subjects & {"", subject})
            for near in (on_path if claim.path else [self._on_route[claim.route]])
            for methods, subjects in near.items()
        )
