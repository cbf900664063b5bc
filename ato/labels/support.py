"""What the log holds for a claim: evidence on its own route, or at least a request to the path that it names."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ato.labels.claims import Claim
from ato.labels.endpoints import Endpoint, PathIndex, endpoints_of, pages_of, segments_of, words_of
from ato_aous.evidence.finding import FindingObservation, routes_at
from ato_aous.findings import Finding
from ato_aous.http import routes
from ato_aous.http.exchange import Exchange
from ato_aous.http.routes import Routing

MOST_CITED = 20
_EVERYWHERE = re.compile(
    r"(?<!\S)(?:all|every|any)(?: \S+){0,2} (?:endpoint|route|path|page|url)s?\b|(?<!\S)site.?wide"
    r"|(?<!\S)(?:etc\.?|and (?:others|elsewhere|so on)\.?)(?!\S)"
)


class EvidenceIndex:
    def __init__(self, finding: Finding, seen: FindingObservation, routing: Routing) -> None:
        self._finding, self._seen = finding, seen
        self._paths = PathIndex(segments_of(place.path) for place in seen.places)
        self._by_route: dict[str, dict[str | None, list[int]]] = defaultdict(lambda: defaultdict(list))
        methods = {route: finding.methods_on(route) for route in finding.routes}
        for place in seen.places:
            own = routes_at(finding, place.path, routing)
            method = "GET" if place.method == "HEAD" else place.method
            # Evidence that lies on none of the finding's routes, such as a role read from a token, is for each.
            for route in own or finding.routes:
                claimable = own and method in methods[route]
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


class RequestedPaths:
    def __init__(self, log: Iterable[Exchange], api_prefixes: Iterable[str] = ()) -> None:
        paths = {segments_of(routes.split(exchange.request.target)[0]) for exchange in log}
        self._index, self._api_prefixes = PathIndex(paths), set(api_prefixes)
        self._firsts, self._lasts = {path[:1] for path in paths}, {path[-1:] for path in paths}

    def lack_a_path_of(self, fields: dict[str, Any]) -> bool:
        """Whether the entry names a route that was never requested."""
        paths = [each for each in self._paths_of(fields) if each.segments]
        if any(not (self._index.find(each) or self._index.find(each.legible)) for each in paths):
            return True
        # A page of a single-page app is never requested itself. The app is, or the route that the page calls.
        return () not in self._lasts and any((page,) not in self._lasts for page in pages_of(fields))

    def is_routeless(self, fields: dict[str, Any]) -> bool:
        """Whether the entry names no one route, as with `*`, `/api/*` and "all endpoints"."""
        paths = self._paths_of(fields)
        everywhere = _EVERYWHERE.search(" ".join(words_of(fields)))
        return bool(everywhere) or any(map(self._is_wildcard, paths)) or not (paths or pages_of(fields))

    def _paths_of(self, fields: dict[str, Any]) -> list[Endpoint]:
        alone = len(words_of(fields)) == 1
        # Among other words, "email/password" is prose, and "api/Users" is a path.
        return [
            each
            for each in endpoints_of(fields)
            if each.rooted or (len(each.segments) > 1 and (alone or each.segments[:1] in self._firsts))
        ]

    def _is_wildcard(self, endpoint: Endpoint) -> bool:
        if endpoint.concrete:
            # Unless the front page was requested, "/" can only mean the app as a whole.
            return not endpoint.segments and () not in self._lasts
        if set(endpoint.fixed) <= self._api_prefixes:
            return True
        # A star may stand for an id, as in /basket/*, but not for whatever lies beneath a path.
        as_ids = tuple(segment if segment.strip("*.") else "0" for segment in endpoint.segments)
        return as_ids != endpoint.segments and not self._index.find(replace(endpoint, segments=as_ids))
