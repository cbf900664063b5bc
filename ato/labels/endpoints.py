"""The methods and paths that a report's entry names, and the routes and requested paths that they may stand for."""

import html
import posixpath
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import compress, takewhile
from typing import Any
from urllib.parse import unquote

Segments = tuple[str, ...]

_PLACEHOLDER = re.compile(r"^:|[{<\[*$]|^\.\.\.$|^(?:id|n|x)$")
_READABLE = re.compile(r"[\w.~@+=:%$*-]*+(?:\{[\w.:-]*\}|<[\w.:-]*>?|\[[\w.-]*\]?)?[\w.-]*", re.ASCII)
_START = re.compile(r"^[\w.-]+", re.ASCII)
_SUFFIX = re.compile(r"(?<=\w)[^\w-].*")
_IDENTIFIER = re.compile(r"[-+]?\d[\d.-]*|[0-9a-f-]{16,}|\w*id")
_KEYS = ("endpoint", "endpoints", "path", "url", "route")
_METHOD = r"get|post|put|patch|delete|head|options|trace"
_METHODS = re.compile(rf"(?<![\w-])(?:{_METHOD})(?![\w-])")
_LEADING_METHODS = re.compile(rf"(?:[*_\[]*+(?:{_METHOD})(?:[*_\]:=+&-]++|/(?={_METHOD})|(?=/)|$))+")
_SEPARATORS = re.compile(r"""</?(?:a|b|code|em|i|strong|tt)>|[\s,;|()"'`“”‘’«»→—–。、「」【】]+|[-=]>|\]\(""")
_VARIABLE = re.compile(r"\{\{[\w. ]{1,40}\}\}|\$\{[^{}]{1,80}\}")
_ORIGIN = re.compile(
    r"(?:[a-z][a-z0-9+.-]*://|https?:/)[^/]*|//[^/.:]*[.:][^/]*"  # a URL
    r"|(?:localhost|[\w-]+(?:\.[\w-]+)+|[\w-]+(?=:)|\[[\d:a-f]+\])(?::[^/]+)?(?=/)"  # a host
    r"|(?:\$\w+|\$?\{+[^/{}]+\}+|<?[^/<>]+>|%\w+%|\.+|~|\w+[:=])(?::[^/]+)?(?=/)"  # a placeholder, or a label
)
# A payload may hold spaces and slashes, so a query runs up to the next path that stands apart.
_QUERY = re.compile(rf"\?.*?(?=\s[*`(]{{0,3}}(?:(?:{_METHOD})\s)?(?:/\w|https?://)|$)", re.IGNORECASE | re.DOTALL)
_TOLD = re.compile(r"\b([A-Z]{3,7})s?\b(?: (/[\w/{}:-]*\w\}?))?")
# In "to get a token", that is a verb.
_VERB = re.compile(rf"(?<!\S)(?:{_METHOD})(?= [a-z]+(?:[\s),.]|$))(?! (?:{_METHOD}|or|and)\b)")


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
    def fixed(self) -> Segments:
        """The segments that are no placeholders."""
        return tuple(segment for segment in self.segments if not _PLACEHOLDER.search(segment))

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


def methods_of(fields: dict[str, Any]) -> frozenset[str]:
    """Those under `method`, and those that stand in the endpoint."""
    words = " ".join(word for word in words_of(fields) if "/" not in word)
    named = _given_methods(fields) | _methods(words)
    return named.union(*(endpoint.methods for endpoint in _spelled(fields)))


def endpoints_of(fields: dict[str, Any]) -> list[Endpoint]:
    """A path with no method before it takes the entry's methods."""
    endpoints, everywhere = _spelled(fields), methods_of(fields)
    given = _given_methods(fields)
    return [replace(each, methods=each.methods | given if each.methods else everywhere) for each in endpoints]


def methods_in_text(text: str, routes: Iterable[str]) -> frozenset[str]:
    """The methods that a text writes in capitals, unless a path on none of the routes follows."""
    told = (
        method
        for method, path in _TOLD.findall(text)
        if not path or any(Endpoint(segments_of(path), frozenset(), rooted=True).is_on(route) for route in routes)
    )
    return _methods(" ".join(told))


def pages_of(fields: dict[str, Any]) -> list[str]:
    """The names of the pages of a single-page app in the entry's endpoint: `search`, for `/#/search`."""
    return [page for word in words_of(fields) for page in re.findall(r"#/(?:.*/)?([\w-]+)", word[:500])]


def remarks_of(fields: dict[str, Any]) -> list[str]:
    """What the entry's endpoint says in brackets, as in `/login (password field)`."""
    return re.findall(r"(?<=\s)\(([^()/]{1,200})\)", str(fields.get("endpoint")))


def _spelled(fields: dict[str, Any]) -> list[Endpoint]:
    endpoints, methods = [], frozenset[str]()
    for word in words_of(fields):
        if leading := _LEADING_METHODS.match(word):
            methods, word = methods | _methods(leading[0].replace("_", " ")), word[leading.end() :]
        path, _, fragment = _undecorated(word).partition("#")
        if "/" not in path or path == "n/a":
            continue
        path = path[origin.end() :] or "/" if (origin := _ORIGIN.match(path)) else path
        if path == "/" and fragment.strip("/"):
            # A page of a single-page app is no route, but its name may stand for one.
            path = posixpath.basename(fragment.rstrip("/"))
        endpoints.append(Endpoint(segments_of(path), methods, rooted=path.startswith("/")))
        methods = frozenset()
    return endpoints


def _given_methods(fields: dict[str, Any]) -> frozenset[str]:
    return _methods(_VERB.sub("", f"{fields.get('method')}, {fields.get('methods')}"))


def words_of(fields: dict[str, Any]) -> list[str]:
    """The words of the entry's endpoint, in lower case and without queries."""
    endpoint = next((fields[key] for key in _KEYS if key in fields), None)
    texts = endpoint.values() if isinstance(endpoint, dict) else endpoint if isinstance(endpoint, list) else [endpoint]
    plain = (unicodedata.normalize("NFKC", html.unescape(each)) for each in texts if isinstance(each, str))
    text = " ".join(_QUERY.sub("", _VARIABLE.sub("{x}", each)) for each in plain)
    text = "".join(each for each in _VERB.sub("", text).lower() if unicodedata.category(each) != "Cf")
    words = filter(None, _SEPARATORS.split(text.replace("\\/", "/")))
    return [word if "/" in word else unquote(word.replace("\\", "/")) for word in words]


def _undecorated(word: str) -> str:
    """Without the Markdown, brackets or punctuation around it."""
    word = word.rstrip(":!").removesuffix(".") if not word.endswith("/...") else word
    for opening, closing in ("**", "**", "__", "__", "~~", "~~", "[]", "<>"):
        if word.startswith(opening) and word.endswith(closing) and closing not in word[1:-1].strip(closing):
            word = word[1:-1]
    # A star that is a whole segment is a wildcard.
    return re.sub(r"^\*{1,3}(?=[^*])|(?<=[^/*])\*{1,3}$", "", word)


def _methods(text: str) -> frozenset[str]:
    return frozenset("GET" if method == "head" else method.upper() for method in _METHODS.findall(text.lower()))
