"""A request written plainly: the inverse of the ways in which the same request can be respelled."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any
from urllib.parse import quote, unquote, unquote_plus, urlencode

from ato_aous.http.messages import Headers, Request
from ato_aous.http.paths import MISSING
from ato_aous.http.values import as_number, as_text
from ato_aous.language.view import View

_BRACKETS = re.compile(r"(?:\[\d*\]){1,20}$")
_REWRITTEN = ("content-encoding", "content-type", "if-none-match", "if-modified-since", "range")
_FORM, _JSON = "application/x-www-form-urlencoded", "application/json"


def plainly(view: View, known_paths: list[str]) -> Iterator[Request]:
    """Plain spellings of a request. `known_paths` are those that a unit names, and give the path its letter case."""
    request = view.request
    method = "GET" if view.method == "HEAD" else view.method
    headers: Headers = tuple(
        (name, f"Bearer {view.bearer}" if name.lower() == "authorization" and view.bearer is not MISSING else value)
        for name, value in request.headers
        if name.lower() not in _REWRITTEN
    )
    for path, query, (kind, body) in product(_paths(view, known_paths), _queries(view.query), _bodies(view)):
        yield replace(
            request,
            method=method,
            target=f"{path}?{query}" if query else path,
            headers=(*headers, ("Content-Type", kind)) if kind else headers,
            body=body.encode("utf-8", "replace"),
        )


def _paths(view: View, known_paths: list[str]) -> list[str]:
    spelled = {segment.lower(): segment for path in known_paths for segment in path.split("/")}
    segments = [_number(unquote(segment)) for segment in view.path.split("/") if segment not in ("", ".")]
    path = "/" + "/".join(spelled.get(segment.lower(), segment) for segment in segments)
    return list(dict.fromkeys((path, path.rstrip("/") + "/", path.lower())))


def _number(text: str) -> str:
    number = as_number(text)
    return text if number is MISSING else str(number)


def _queries(query: str) -> list[str]:
    pairs = [pair.partition("=") for pair in query.split("&") if pair]
    plain = [(_BRACKETS.sub("", unquote_plus(name)), unquote_plus(value)) for name, _, value in pairs]
    numbered = [(name, _number(value)) for name, value in plain]
    spellings = (
        spelling
        for choice in (plain, numbered, [(name, value.lower()) for name, value in plain])
        for spelling in (urlencode(choice, quote_via=quote), "&".join(map("=".join, choice)))
    )
    return list(dict.fromkeys(spellings))


def _bodies(view: View) -> list[tuple[str | None, str]]:
    sent = (view.headers.get("content-type"), view.body)
    if not isinstance(view.input, dict):
        return [sent]
    fields: dict[str, Any] = {
        name: value[0] if isinstance(value, list) and len(value) == 1 else value for name, value in view.input.items()
    }
    lowered = {name: value.lower() if isinstance(value, str) else value for name, value in fields.items()}
    found = [sent]
    for choice in (fields, lowered):
        found += [(_JSON, json.dumps(choice, ensure_ascii=False, separators=gaps)) for gaps in ((",", ":"), None)]
        found.append((_FORM, urlencode({name: as_text(value) for name, value in choice.items()}, errors="replace")))
    return list(dict.fromkeys(found))
