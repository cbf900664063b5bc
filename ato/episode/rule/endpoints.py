"""A path that a report names, and the routes and requested paths that it may stand for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import compress, takewhile
from urllib.parse import unquote

Segments = tuple[str, ...]

_PLACEHOLDER = re.compile(r"^:|[{<\[*$]|^\.\.\.$|^(?:id|n|x)$")
_READABLE = re.compile(r"[\w.~@+=:%$*-]*+(?:\{[\w.:-]*\}|<[\w.:-]*>?|\[[\w.-]*\]?)?[\w.-]*", re.ASCII)
_START = re.compile(r"^[\w.-]+", re.ASCII)
_SUFFIX = re.compile(r"(?<=\w)[^\w-].*")
_IDENTIFIER = re.compile(r"[-+]?\d[\d.-]*|[0-9a-f-]{16,}|\w*id")


@dataclass(frozen=True, slots=True)
class Endpoint:
    """One path of an entry. A report is prose, so its letter case and stray slashes say nothing."""

    segments: Segments
    methods: frozenset[str]
    rooted: bool
    """It starts with a slash or an origin. Otherwise its first segment may be a host, or it may be no path at all."""

    @property
    def readable(self) -> bool:
        return all(_READABLE.fullmatch(segment) for segment in self.segments)

    @property
    def concrete(self) -> bool:
        return not any(map(_PLACEHOLDER.search, self.segments))

    @property
    def legible(self) -> "Endpoint":
        """As far as it can be read, and then anything: `/ftp/a.md!` gives `/ftp/a.md/*`."""
        known = tuple(takewhile(_READABLE.fullmatch, self.segments))
        if known == self.segments:
            return self
        start = _START.findall(self.segments[len(known)])
        return replace(self, segments=(*known, *start, "*"))

    def is_on(self, route: str) -> bool:
        whole = segments_of(route)
        return _fits(self.segments, whole) or (not self.rooted and len(whole) > 1 and _fits(self.segments[1:], whole))

    def may_mean(self, route: str) -> bool:
        """`/login`, `/rest/*`, `/rest/users/login` and `/shop/rest/user/login` may each mean `/rest/user/login`."""
        whole = segments_of(route)
        legible = tuple(takewhile(_READABLE.fullmatch, self.segments))
        if legible != self.segments and (not self.rooted or _fits(legible, whole[: len(legible)])):
            return True
        given = tuple(segment for segment in self.segments if segment.strip("*."))
        parts = (whole[start : start + len(given)] for start in range(len(whole) - len(given) + 1))
        return (
            any(_fits(given, part) and given[:1] == part[:1] for part in parts)
            or (bool(whole) and _fits(given[-len(whole) :], whole))
            or _fits(_stems(given), _stems(whole))
            or bool(PathIndex([tuple("0" if each.startswith("{") else each for each in whole)]).find(self))
        )

    def is_above(self, route: str) -> bool:
        """As `/rest/basket` is above `/rest/basket/{id}`: it may be a route in its own right."""
        return self.rooted and self.concrete and _fits(self.segments, segments_of(route)[: len(self.segments)])


class PathIndex:
    """Requested paths, to be looked up by the route that an endpoint stands for."""

    def __init__(self, paths: Iterable[Segments]) -> None:
        self._paths = [_without_ids(path) for path in paths]
        self._by_shape: dict[tuple[tuple[bool, ...], bool], dict[Segments, int]] = {}

    def find(self, endpoint: Endpoint) -> list[int]:
        """The position of the first path on the endpoint's route, for each way to read the endpoint."""
        readings = [endpoint.segments] if endpoint.rooted else [endpoint.segments, endpoint.segments[1:]]
        return [position for given in readings if (position := self._first(given)) is not None]

    def _first(self, given: Segments) -> int | None:
        open_ended = bool(given) and not given[-1].strip("*.")
        given = given[:-1] if open_ended else given
        fixed = tuple(not _PLACEHOLDER.search(segment) for segment in given)
        if (index := self._by_shape.get((fixed, open_ended))) is None:
            index = self._by_shape[fixed, open_ended] = {}
            for position, path in enumerate(self._paths):
                if len(path) == len(fixed) or (open_ended and len(path) > len(fixed)):
                    index.setdefault(tuple(compress(path, fixed)), position)
        return index.get(tuple(compress(_without_ids(given), fixed)))


def _stems(path: Segments) -> Segments:
    return tuple(_SUFFIX.sub("", segment).rstrip("es") for segment in path)


def _without_ids(path: Segments) -> Segments:
    return tuple("0" if _IDENTIFIER.fullmatch(segment) else segment for segment in path)


def segments_of(path: str) -> Segments:
    segments: list[str] = []
    for segment in path.split("/"):
        if segment == ".." and segments:
            segments.pop()
        elif segment not in ("", "."):
            segments.append(unquote(segment).lower())
    return tuple(segments)


def _fits(given: Segments, route: Segments) -> bool:
    return len(given) == len(route) and all(
        mine == theirs or theirs.startswith("{") for mine, theirs in zip(given, route, strict=True)
    )
