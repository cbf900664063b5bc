"""Reads the fields of a request, and writes requests that differ from it in one way."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from ato_admission.differences import brief
from ato_aous.http import bodies, routes
from ato_aous.http.messages import Request, header

FORM = "application/x-www-form-urlencoded"


def describe(request: Request) -> str:
    body = f" {brief(bodies.text(request), 110)}" if request.body else ""
    return f"{request.method} {brief(request.target, 110)}{body}"


def is_form(request: Request) -> bool:
    return FORM in (header(request.headers, "content-type") or "").lower()


def params_of(request: Request) -> dict[str, str]:
    return dict(parse_qsl(routes.split(request.target)[1], keep_blank_values=True))


def input_of(request: Request) -> dict[str, Any]:
    """The fields of a form or of a JSON object; none for any other body."""
    if is_form(request):
        return dict(parse_qsl(bodies.text(request), keep_blank_values=True))
    value = bodies.parse_json(bodies.text(request))
    return value if isinstance(value, dict) else {}


def with_target(request: Request, *, path: str | None = None, query: str | None = None) -> Request:
    old_path, old_query = routes.split(request.target)
    query = old_query if query is None else query
    return replace(request, target=(path or old_path) + (f"?{query}" if query else ""))


def with_ids(request: Request, form: str) -> Request:
    """Each number in the path is replaced by `form`, in which `{}` stands for it."""
    path = routes.split(request.target)[0]
    return with_target(request, path=re.sub(r"(?<=/)\d+(?=/|$)", lambda number: form.format(number[0]), path))


def with_params(request: Request, params: dict[str, str]) -> Request:
    return with_target(request, query=encoded(params))


def with_input(request: Request, fields: dict[str, Any]) -> Request:
    body = encoded(fields) if is_form(request) else json.dumps(fields)
    return replace(with_header(request, "Content-Encoding", None), body=body.encode())


def with_header(request: Request, name: str, value: str | None) -> Request:
    """None removes it."""
    others = tuple(pair for pair in request.headers if pair[0].lower() != name.lower())
    return replace(request, headers=others if value is None else (*others, (name, value)))


def with_headers(request: Request, headers: Mapping[str, str | None]) -> Request:
    for name, value in headers.items():
        request = with_header(request, name, value)
    return request


def with_each_field(request: Request, value: str) -> dict[str, Request]:
    """For each parameter and each field of the body, named as a unit names it, the request with this value there."""
    params, fields = params_of(request), input_of(request)
    return {f"params.{name}": with_params(request, {**params, name: value}) for name in params} | {
        f"input.{name}": with_input(request, {**fields, name: value}) for name in fields
    }


def encoded(fields: dict[str, Any]) -> str:
    texts = {name: value if isinstance(value, str) else json.dumps(value) for name, value in fields.items()}
    return urlencode(texts, quote_via=quote, errors="replace")
