"""Reads paths and parameters as the target does."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal
from urllib.parse import unquote, unquote_plus

from ato_aous.files.schema import Invalid, Schema
from ato_aous.http.values import OnlyItem

_PARAMETER = re.compile(r"\{(\w+)\}")
_ORIGIN = re.compile(r"^[A-Za-z][A-Za-z0-9+.-]*://[^/?#]*")
_IDENTIFIER = re.compile(r"[-+]?\d+(\.\d+)?|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f-]{16,}", re.IGNORECASE)
_LIST_KEY = re.compile(r"(?:\[\d*\]){1,20}$")


class Routing(Schema):
    """Which spellings of a request the target takes for the same one."""

    ignore_case: bool = False
    """`/REST/User` is `/rest/user`."""
    trailing_slash: bool = False
    """`/rest/user/` is `/rest/user`."""
    merge_slashes: bool = False
    """`//rest//user` is `/rest/user`."""
    decode_path: bool = True
    """`/%72est` is `/rest`. The values of a route's `{parameters}` are decoded either way."""
    repeated_params: Literal["first", "last", "list"] = "last"
    """What `q=a&q=b` gives. With `list`, `q[]=a` and `q[0]=a` are lists too."""


def split(target: str) -> tuple[str, str]:
    """The raw path and query of a request target or a URL."""
    if not target.startswith("/"):
        target = _ORIGIN.sub("", target)
    path, _, query = target.partition("#")[0].partition("?")
    return path or "/", query


def normal(path: str, routing: Routing) -> str:
    """The path that the target routes on, in the letter case in which it was sent."""
    if routing.decode_path:
        path = unquote(path)
    if routing.merge_slashes and "//" in path:
        path = re.sub("/+", "/", path)
    return (path.removesuffix("/") or "/") if routing.trailing_slash else path


@lru_cache(maxsize=512)
def matcher(route: str, routing: Routing) -> Callable[[str], dict[str, str] | None]:
    """For a route such as `/basket/{id}`: its parameters in a `normal` path, or None for another route."""
    if not route.startswith("/") or "?" in route:
        raise Invalid(f'the route "{route}" must be a path from "/" on, with no query')
    names, pieces = [], []
    for segment in normal(route, routing).split("/"):
        if parameter := _PARAMETER.fullmatch(segment):
            names.append(parameter[1])
        elif "{" in segment:
            raise Invalid(f'in the route "{route}", a parameter must be a whole segment, as in /basket/{{id}}')
        pieces.append("([^/]+)" if parameter else re.escape(segment))
    pattern = re.compile("/".join(pieces), re.IGNORECASE | re.ASCII if routing.ignore_case else 0)

    def match(path: str) -> dict[str, str] | None:
        if not (found := pattern.fullmatch(path)):
            return None
        return dict(zip(names, found.groups() if routing.decode_path else map(unquote, found.groups()), strict=True))

    return match


def template(path: str, routing: Routing) -> str:
    """A `normal` path with `{id}` in place of each identifier."""
    path = path.lower() if routing.ignore_case else path
    return "/".join("{id}" if _IDENTIFIER.fullmatch(segment) else segment for segment in path.split("/"))


def resource(route: str, api_prefixes: tuple[str, ...]) -> str:
    """The endpoint family of a route template."""
    segments = route.strip("/").split("/")
    return segments[1] if segments[0] in api_prefixes and len(segments) > 1 else segments[0]


def parameters(query: str, routing: Routing) -> dict[str, Any]:
    """The decoded parameters of a query or of a form body."""
    found: dict[str, list[str]] = {}
    lists = routing.repeated_params == "list"
    for pair in filter(None, query.split("&")):
        name, _, value = pair.partition("=")
        name, value = unquote_plus(name), unquote_plus(value)
        if lists and (brackets := _LIST_KEY.search(name)):
            name, value = name[: brackets.start()], OnlyItem(value)
        found.setdefault(name, []).append(value)
    if lists:
        return {name: values[0] if len(values) == 1 else values for name, values in found.items()}
    return {name: values[0 if routing.repeated_params == "first" else -1] for name, values in found.items()}
