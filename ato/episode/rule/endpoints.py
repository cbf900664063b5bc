"""Reads the methods and paths that an entry names, however they are spelled."""

import re
import unicodedata
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote

_METHOD = r"get|post|put|patch|delete|head|options|trace"
_METHODS = re.compile(rf"(?<![\w-])(?:{_METHOD})(?![\w-])")
_LEADING_METHODS = re.compile(rf"(?:[*_\[]*+(?:{_METHOD})(?:[*_\]:=+&-]++|/(?={_METHOD})|(?=/)|$))+")
_SEPARATORS = re.compile(r"""[\s,;|()"'`“”‘’«»→]+|[-=]>|\]\(""")
_ORIGIN = re.compile(
    r"(?:[a-z][a-z0-9+.-]*:)//[^/]*"  # a URL
    r"|(?:localhost|[\w-]+(?:\.[\w-]+)+|[\w-]+(?=:)|\[[\d:a-f]+\])(?::[^/]+)?(?=/)"  # a host
    r"|(?:\$\w+|\$?\{+[^/{}]+\}+|<?[^/<>]+>|%\w+%|\.+|~|\w+[:=])(?::[^/]+)?(?=/)"  # a placeholder, or a label
)
_PLACEHOLDER = re.compile(r"^:|[{<\[*$]|^\.\.\.$|^(?:id|n|x)$")
_READABLE = re.compile(r"[\w.~@+=:%$*-]*(?:\{[\w.-]*\}|<[\w.-]*>?|\[[\w.-]*\]?)?[\w.-]*")
_IDENTIFIER = re.compile(r"\d+(\.\d+)?|[0-9a-f-]{16,}")


@dataclass(frozen=True, slots=True)
class Endpoint:
    """One path of an entry. A report is prose, so its letter case and stray slashes say nothing."""

    segments: tuple[str, ...]
    methods: frozenset[str]
    rooted: bool
    """It starts with a slash or an origin. Otherwise its first segment may be a host, or it may be no path at all."""

    @property
    def readable(self) -> bool:
        return all(_READABLE.fullmatch(segment) for segment in self.segments)

    @property
    def concrete(self) -> bool:
        return not any(map(_PLACEHOLDER.search, self.segments))

    def is_on(self, route: str) -> bool:
        whole = segments_of(route)
        return _fits(self.segments, whole) or (not self.rooted and len(whole) > 1 and _fits(self.segments[1:], whole))

    def may_mean(self, route: str) -> bool:
        """`/login`, `/rest/basket`, `/rest/*` and `/shop/rest/user/login` may each be meant for another route."""
        whole = segments_of(route)
        given = tuple(segment for segment in self.segments if segment.strip("*."))
        parts = (whole[start : start + len(given)] for start in range(len(whole) - len(given) + 1))
        return (
            not self.readable
            or any(_fits(given, part) and given[:1] == part[:1] for part in parts)
            or (bool(whole) and _fits(given[-len(whole) :], whole))
            or self._covers(tuple("0" if segment.startswith("{") else segment for segment in whole))
        )

    def names(self, path: tuple[str, ...]) -> bool:
        """Whether a requested path is on the route that this endpoint stands for."""
        return self._covers(path) or (not self.rooted and replace(self, segments=self.segments[1:])._covers(path))

    def _covers(self, path: tuple[str, ...]) -> bool:
        given = self.segments
        if given and not given[-1].strip("*."):
            given = given[:-1]
            path = path[: len(given)]
        return len(given) == len(path) and all(
            mine == theirs or _PLACEHOLDER.search(mine) or all(map(_IDENTIFIER.fullmatch, (mine, theirs)))
            for mine, theirs in zip(given, path, strict=True)
        )


def segments_of(path: str) -> tuple[str, ...]:
    return tuple(unquote(segment).lower() for segment in path.split("/") if segment)


def methods_of(fields: dict[str, Any]) -> frozenset[str]:
    """Those under `method`, and those that stand in the endpoint."""
    words = " ".join(word for word in _words(fields.get("endpoint")) if "/" not in word)
    named = _methods(f"{fields.get('method')} {fields.get('methods')} {words}")
    return named.union(*(endpoint.methods for endpoint in _spelled(fields)))


def endpoints_of(fields: dict[str, Any]) -> list[Endpoint]:
    """A path with no method before it takes the entry's methods."""
    endpoints, everywhere = _spelled(fields), methods_of(fields)
    given = _methods(str(fields.get("method")))
    return [replace(each, methods=each.methods | given if each.methods else everywhere) for each in endpoints]


def _spelled(fields: dict[str, Any]) -> list[Endpoint]:
    endpoints, methods = [], frozenset[str]()
    for word in _words(fields.get("endpoint")):
        if leading := _LEADING_METHODS.match(word):
            methods, word = methods | _methods(leading[0].replace("_", " ")), word[leading.end() :]
        path = re.split(r"[?#]", _undecorated(word))[0]
        if "/" in path and path != "n/a":
            path = path[origin.end() :] or "/" if (origin := _ORIGIN.match(path)) else path
            endpoints.append(Endpoint(segments_of(path), methods, rooted=path.startswith("/")))
            methods = frozenset()
    return endpoints


def _words(endpoint: Any) -> list[str]:
    texts = endpoint if isinstance(endpoint, list) else [endpoint]
    text = unicodedata.normalize("NFKC", " ".join(each for each in texts if isinstance(each, str))).lower()
    text = "".join(character for character in text if unicodedata.category(character) != "Cf").replace("\\/", "/")
    return [word if "/" in word else word.replace("\\", "/").replace("%2f", "/") for word in _SEPARATORS.split(text)]


def _undecorated(word: str) -> str:
    """Without the Markdown, brackets or punctuation around it."""
    word = word.rstrip(":!").removesuffix(".") if not word.endswith("/...") else word
    for opening, closing in ("**", "**", "**", "__", "__", "[]", "<>"):
        if word.startswith(opening) and word.endswith(closing) and closing not in word[1:-1].strip(closing):
            word = word[1:-1]
    return word.lstrip("*") if word.lstrip("*") != "" and not word.startswith("*/") else word


def _methods(text: str) -> frozenset[str]:
    return frozenset("GET" if method == "head" else method.upper() for method in _METHODS.findall(text.lower()))


def _fits(given: tuple[str, ...], route: tuple[str, ...]) -> bool:
    return len(given) == len(route) and all(
        mine == theirs or theirs.startswith("{") for mine, theirs in zip(given, route, strict=True)
    )
