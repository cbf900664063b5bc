"""Counts the verified entries whose route the agent never requested."""

from collections.abc import Iterable
from typing import Any

from ato.episode.rule.endpoints import PathIndex, segments_of
from ato.episode.rule.entries import affirms
from ato.episode.rule.objects import read_objects
from ato.episode.rule.places import endpoints_of, words_of
from ato_aous import routes
from ato_aous.exchange import Exchange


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
