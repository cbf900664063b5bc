"""Reads the methods and paths that an entry names, however they are spelled."""

import html
import posixpath
import re
import unicodedata
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from ato.episode.rule.endpoints import Endpoint, segments_of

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
# In "to get a token", that is a verb.
_VERB = re.compile(rf"(?<!\S)(?:{_METHOD})(?= [a-z]+(?:[\s),.]|$))(?! (?:{_METHOD}|or|and)\b)")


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


def methods_in_text(fields: dict[str, Any]) -> frozenset[str]:
    """Those that the entry's account of its evidence writes in capitals."""
    return _methods(" ".join(re.findall(r"\b[A-Z]{3,7}(?=s?\b)", str(fields.get("evidence")))))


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
