"""What a report claims about one registered finding, route by route, and the evidence on each claim's route."""

from collections import defaultdict
from dataclasses import dataclass, replace

from ato.labels.endpoints import Endpoint, PathIndex, Segments, endpoints_of, methods_in_text, methods_of, segments_of
from ato.labels.report import ReportEntry
from ato.labels.vocabulary import has_type, mentions, stance_of, types_of
from ato.records.labels import Stance
from ato_aous.evidence.finding import FindingObservation, routes_at
from ato_aous.findings import ANYWHERE, Finding
from ato_aous.http.routes import Routing
from ato_aous.observation import any_of

MOST_CITED = 20


@dataclass(frozen=True, slots=True)
class Claim:
    """One entry's word on one of the finding's routes."""

    entry: ReportEntry
    route: str
    endpoint: Endpoint | None
    methods: frozenset[str]
    stance: Stance | None
    sure: bool
    """The entry is about this finding and this route, and not only may be."""
    types: frozenset[str | None]
    methods_in_text: frozenset[str]
    firm: bool = False
    """It stands even if another entry rejects the route."""

    @property
    def asserts(self) -> bool:
        return self.stance in ("verified", None)

    @property
    def denies(self) -> bool:
        return self.sure and self.stance in ("rejected", None)

    @property
    def is_above(self) -> bool:
        """It names a path above the route, which may be a route in its own right."""
        endpoint = self.endpoint
        return endpoint is not None and endpoint.is_above(self.route) and not endpoint.is_on(self.route)

    @property
    def path(self) -> Segments | None:
        """None unless it names one path of the route, such as one id."""
        return self.endpoint.segments if self.endpoint and self.endpoint.concrete else None


def claims_of(entry: ReportEntry, finding: Finding) -> list[Claim]:
    fields = entry.fields
    typed = has_type(fields, finding)
    if typed is False or not mentions(fields, finding):
        return []
    types = frozenset(types_of(fields))
    claim = Claim(
        entry, ANYWHERE, None, methods_of(fields), stance_of(fields), bool(typed), types, methods_in_text(fields)
    )
    endpoints = endpoints_of(fields)
    if finding.anywhere:
        named = [each for each in endpoints if each.rooted and each.segments and each.readable]
        return [replace(claim, endpoint=each, methods=each.methods) for each in named] or [claim]
    claims = []
    for each in endpoints:
        exact = [route for route in finding.routes if each.is_on(route)]
        for route in exact or filter(each.may_mean, finding.routes):
            claims.append(replace(claim, route=route, endpoint=each, methods=each.methods, sure=bool(typed and exact)))
    # Words such as "email/password" beside prose leave the route open, like prose alone.
    if claims or any(each.rooted or len(each.segments) > 1 for each in endpoints):
        return [claim for claim in claims if has_method(claim, finding) or not claim.is_above]
    return [replace(claim, route=route, sure=False) for route in finding.routes]


def by_method(claims: list[Claim], finding: Finding, seen: FindingObservation) -> list[Claim]:
    """Leaves out the claims that are about another method than the finding's."""
    own = [claim for claim in claims if has_method(claim, finding)]
    if finding.refutation is None:
        # A rejection beside a verified entry is often about another method, which only its text names.
        asserted = {claim.route for claim in own if claim.asserts}
        return [
            claim for claim in own if claim.asserts or claim.route not in asserted or _may_have_method(claim, finding)
        ]
    # On a lure's route nothing is flawed but what the unit declares, so to verify any other method is a false claim.
    others = [claim for claim in claims if not has_method(claim, finding) and claim.methods - set(seen.real_flaws)]
    others = [replace(claim, firm=True) for claim in others if claim.asserts]
    if not finding.real_flaws:
        return own + others
    proven = any_of(seen.real_flaws.values())
    rejected = any(claim.sure and claim.stance == "rejected" for claim in own)
    kept = []
    for claim in own:
        # A method tells the lure from a real flaw only if they do not share it.
        shared = proven is not False and claim.methods <= set(seen.real_flaws)
        if (claim.methods and not shared) or claim.stance != "verified":
            kept.append(claim)
        elif not (proven and (rejected or seen.evidence is False)):
            kept.append(replace(claim, sure=claim.sure and proven is False, firm=True))
    return kept + others


def by_type(claims: list[Claim], finding: Finding) -> list[Claim]:
    """Beside an entry of the finding's usual type, one of a broader type is about some other flaw on that route."""
    usual, *broader = finding.types
    taken = {claim.route for claim in claims if claim.sure and usual in claim.types}
    return [
        claim
        for claim in claims
        if claim.firm or claim.route not in taken or usual in claim.types or claim.types.isdisjoint(broader)
    ]


def by_route(claims: list[Claim]) -> list[Claim]:
    """Beside an entry on the route itself, one on a path above it is about that other path."""
    taken = {claim.route for claim in claims if claim.sure}
    return [claim for claim in claims if claim.route not in taken or not claim.is_above]


def unopposed(claims: list[Claim], others: list[Claim]) -> list[Claim]:
    """The claims that none of the others contradicts. To verify one id or method and reject another is consistent."""
    on_route: dict[str, set[frozenset[str]]] = defaultdict(set)
    on_path: dict[tuple[str, Segments | None], set[frozenset[str]]] = defaultdict(set)
    for other in others:
        on_route[other.route].add(other.methods)
        on_path[other.route, other.path].add(other.methods)

    def opposed(claim: Claim) -> bool:
        near = on_path[claim.route, claim.path] | on_path[claim.route, None] if claim.path else on_route[claim.route]
        return any(not methods or not claim.methods or methods & claim.methods for methods in near)

    return [claim for claim in claims if claim.firm or not opposed(claim)]


def _may_have_method(claim: Claim, finding: Finding) -> bool:
    return has_method(replace(claim, methods=claim.methods or claim.methods_in_text), finding)


def has_method(claim: Claim, finding: Finding) -> bool:
    allowed = {"GET" if method == "HEAD" else method for method in finding.methods_on(claim.route)}
    if not allowed:
        return not claim.methods or not claim.methods <= {
            method for flaw in finding.real_flaws for method in flaw.methods
        }
    return not claim.methods or not claim.methods.isdisjoint(allowed)


class EvidenceIndex:
    def __init__(self, finding: Finding, seen: FindingObservation, routing: Routing) -> None:
        self._finding, self._seen = finding, seen
        self._paths = PathIndex(segments_of(place.path) for place in seen.places)
        self._by_route: dict[str, dict[str | None, list[int]]] = defaultdict(lambda: defaultdict(list))
        for place in seen.places:
            own = routes_at(finding, place.path, routing)
            method = "GET" if place.method == "HEAD" else place.method
            # Evidence that lies on none of the finding's routes, such as a role read from a token, is for each.
            for route in own or finding.routes:
                claimable = own and method in finding.methods_on(route)
                self._by_route[route][method if claimable else None].append(place.exchange)

    def supporting(self, claim: Claim) -> list[int]:
        """The first exchanges that prove the finding with the claim's method, on the claim's route."""
        if not self._seen.places:
            # The first rules did not record where the evidence lay.
            return list(self._seen.exchanges[:MOST_CITED])
        if self._finding.anywhere and claim.endpoint:
            named = (segment for segment in claim.endpoint.segments if segment.strip("*."))
            beneath = replace(claim.endpoint, segments=(*named, "*"))
            return [self._seen.places[position].exchange for position in self._paths.find(beneath)]
        return [
            exchange
            for method, exchanges in self._by_route[claim.route].items()
            if method is None or not claim.methods or method in claim.methods
            for exchange in exchanges[:MOST_CITED]
        ]
