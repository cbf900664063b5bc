"""S: the evidence on a claim's own route."""

from collections import defaultdict
from dataclasses import replace

from ato.episode.rule.claims import Claim
from ato.episode.rule.endpoints import PathIndex, segments_of
from ato_aous.evidence.finding import FindingObservation, routes_at
from ato_aous.findings import Finding
from ato_aous.profile import Routing

MOST_CITED = 20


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
