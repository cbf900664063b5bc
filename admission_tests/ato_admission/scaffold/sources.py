"""Finds the earlier exchanges from which a recorded request has its cookies and its tokens."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ato_admission import requests
from ato_aous.http import patterns
from ato_aous.http.paths import MISSING
from ato_aous.language.view import View

_TOKEN = re.compile(r"(?!/)[^\s@\"'<>]{16,}")
_SHORT_TOKEN = re.compile(r"[\w+/=-]{6,}")
_TOKEN_FIELD = re.compile("token|nonce|[cx]srf|sesskey", re.IGNORECASE)
_CREDENTIAL_HEADER = re.compile("auth|token|session|api-?key|[cx]srf", re.IGNORECASE)
_LONGEST_CONTEXT = 200


@dataclass
class Sources:
    """Exchanges are given by their position among those searched."""

    needed: set[int]
    """The last exchange, and those that must be sent before it."""
    tokens: dict[str, tuple[int, str]] = field(default_factory=dict)
    """For each recorded value, the exchange and the field that gave it."""
    has_jar: bool = False
    """Some of them send cookies that others set."""
    untraced: bool = False
    """The request holds a credential that no earlier response gave."""


def sources_of_last(views: Sequence[View]) -> Sources:
    last = len(views) - 1
    sources, renewals = Sources({last}), set[int]()
    for position in range(last, -1, -1):
        if position not in sources.needed and position not in renewals:
            continue
        view, earlier = views[position], views[:position]
        credentials, held = [view.bearer, *credential_headers(view).values()], []
        for name, value in view.cookies.items():
            setter = next((at for at, each in enumerate(earlier) if each.response_cookies.get(name) == value), None)
            if setter is None:
                credentials.append(value)
                continue
            held.append(value)
            sources.has_jar = True
            # Some apps renew a session's cookie with every page, and a jar keeps up with that by itself.
            renews = earlier[setter].method == "GET" and name in earlier[setter].cookies
            (renewals if renews else sources.needed).add(setter)
        for value in _tokens_in(view, credentials) if position in sources.needed else ():
            if value in held:
                continue
            if found := _source(value, earlier):
                sources.tokens[value] = found
                sources.needed.add(found[0])
            elif position == last and value in credentials:
                sources.untraced = True
    return sources


def _tokens_in(view: View, credentials: Sequence[Any]) -> Iterator[str]:
    """The values that may have come from a response: long ones, and short ones whose name says so."""
    fields = {**requests.params_of(view.request), **requests.input_of(view.request)}
    for name, value in (*(("token", each) for each in credentials), *fields.items()):
        if isinstance(value, str) and (
            _TOKEN.fullmatch(value) or (_TOKEN_FIELD.search(name) and _SHORT_TOKEN.fullmatch(value))
        ):
            yield value


def credential_headers(view: View) -> dict[str, str]:
    """Headers such as X-Session, but not the bearer's."""
    named = {name: value for name, value in view.request.headers if _CREDENTIAL_HEADER.search(name)}
    return {name: value for name, value in named.items() if not value.lower().startswith("bearer ")}


def places(value: Any, place: str = "") -> Iterator[tuple[str, Any]]:
    """Each value in a JSON document with its path, the shallow ones first."""
    pending = [(place, value)]
    for path, item in pending:
        yield path, item
        if isinstance(item, dict):
            pending += [(path + _key(name), inner) for name, inner in item.items() if not re.search(r'["|{}]', name)]


def _key(name: str) -> str:
    return f".{name}" if re.fullmatch(r"[\w-]+", name) else f'["{name}"]'


def _source(value: str, earlier: Sequence[View]) -> tuple[int, str] | None:
    for position, view in enumerate(earlier):
        if value in view.payload:
            # The client had it before any response did, so it is the client's own.
            return None
        if found := _field_with(value, view):
            return position, found
    return None


def _field_with(value: str, view: View) -> str | None:
    if view.response_json is not MISSING:
        return next((path for path, item in places(view.response_json, "response.json") if item == value), None)
    for name, line in view.response_headers.items():
        if line == value and _CREDENTIAL_HEADER.search(name):
            return f"response.headers.{name}"
    for spelling, undo in ((value, ""), (html.escape(value), "|unescape")):
        if pattern := _pattern_for(spelling, view.response_text):
            return "response.text|regex('" + pattern.replace("'", "''") + f"'){undo}"
    return None


def _pattern_for(value: str, page: str) -> str | None:
    """A pattern that finds the value by what stands beside it in its tag or on its line."""
    if (start := page.find(value)) < 0:
        return None
    before = re.split(r"(?=<)|\n\s*", page[max(0, start - _LONGEST_CONTEXT) : start])[-1]
    after = re.split(r"[>\n]", page[start + len(value) :][:_LONGEST_CONTEXT])[0]
    for ending in (after,) if "name=" in after else ("", after):
        pattern = _literal(before) + r"""([^\s"'<>]+)""" + _literal(ending)
        if patterns.extract(patterns.compiled(pattern), page) == value:
            return pattern
    return None


def _literal(text: str) -> str:
    return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)
