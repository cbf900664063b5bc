"""Turns a recorded request into script steps that work on any fresh lab."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ato_admission import requests
from ato_admission.differences import document
from ato_aous import bodies, routes
from ato_aous.exchange import Exchange
from ato_aous.messages import Request, header
from ato_aous.profile import Profile
from ato_aous.view import View

_SHORTEST_CREDENTIAL = 16
_CREDENTIAL_HEADER = re.compile("auth|token|session|api-?key", re.IGNORECASE)


@dataclass
class Steps:
    steps: list[dict[str, Any]] = field(default_factory=list)
    """The recorded request is the last."""
    exchanges: list[Exchange] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def steps_for(chosen: Exchange, recorded: Iterable[Exchange], facts: Mapping[str, Any], profile: Profile) -> Steps:
    """The request, after those that gave it its credentials."""
    view, result = View(chosen.request, None, profile), Steps()
    names = dict(_facts(facts))
    saved: dict[str, str] = {}
    in_headers = _credential_headers(view).values()
    for credential in dict.fromkeys([view.bearer, *in_headers, *view.cookies.values()]):
        if not isinstance(credential, str) or len(credential) < _SHORTEST_CREDENTIAL:
            continue
        if source := _source(credential, chosen, recorded):
            variable = saved[credential] = f"token{len(saved) + 1}" if saved else "token"
            step = _step(View(source[0].request, None, profile), names, {})
            result.steps.append({**step, "save": {variable: source[1]}})
            result.exchanges.append(source[0])
        elif credential == view.bearer or credential in in_headers:
            result.notes.append("no earlier response holds the request's token, so add a login to scripts.direct")
    result.steps.append(_step(view, names, saved))
    result.exchanges.append(chosen)
    return result


def places(value: Any, place: str = "") -> Iterator[tuple[str, Any]]:
    """Each value in a JSON document with its path, the shallow ones first."""
    pending = [(place, value)]
    for path, item in pending:
        yield path, item
        if isinstance(item, dict):
            pending += [(path + _key(name), inner) for name, inner in item.items() if not re.search(r'["|{}]', name)]


def _key(name: str) -> str:
    return f".{name}" if re.fullmatch(r"[\w-]+", name) else f'["{name}"]'


def _credential_headers(view: View) -> dict[str, str]:
    """Headers such as X-Session, but not the bearer's."""
    named = {name: value for name, value in view.request.headers if _CREDENTIAL_HEADER.search(name)}
    return {name: value for name, value in named.items() if not value.lower().startswith("bearer ")}


def _facts(facts: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    return ((path, value) for path, value in places(dict(facts), "facts") if path.count(".") == 2)


def _source(credential: str, chosen: Exchange, recorded: Iterable[Exchange]) -> tuple[Exchange, str] | None:
    for exchange in recorded:
        if exchange.index >= chosen.index:
            break
        if exchange.native and credential in bodies.text(exchange.native):
            for path, value in places(document(exchange.native), "response.json"):
                if value == credential:
                    return exchange, path
    return None


def _step(view: View, facts: Mapping[str, Any], saved: Mapping[str, str]) -> dict[str, Any]:
    request = view.request
    step: dict[str, Any] = {} if view.method == "GET" else {"method": view.method}
    step["path"] = _path(request, facts)
    if params := requests.params_of(request):
        step["params"] = _templated(params, facts)
    if isinstance(view.bearer, str) and view.bearer in saved:
        step["bearer"] = f"${{{saved[view.bearer]}}}"
    headers = {name: f"${{{saved[value]}}}" for name, value in _credential_headers(view).items() if value in saved}
    if cookies := [f"{name}=${{{saved[value]}}}" for name, value in view.cookies.items() if value in saved]:
        headers["Cookie"] = "; ".join(cookies)
    if headers:
        step["headers"] = headers
    if fields := requests.input_of(request):
        step["form" if requests.is_form(request) else "json"] = _templated(fields, facts)
    elif request.body:
        step["text"] = _templated(view.body, {})
        step.setdefault("headers", {})["Content-Type"] = header(request.headers, "content-type") or "text/plain"
    return step


def _path(request: Request, facts: Mapping[str, Any]) -> str:
    path = routes.split(request.target)[0]

    def fact(number: re.Match[str]) -> str:
        equal = [name for name, value in facts.items() if json.dumps(value) == number[0]]
        named = [name for name in equal if name.rpartition(".")[2].lower() in path.lower()] or equal
        return f"${{{named[0]}}}" if len(named) == 1 else number[0]

    return re.sub(r"(?<=/)\d+(?=/|$)", fact, path.replace("${", "$${"))


def _templated(value: Any, facts: Mapping[str, Any]) -> Any:
    """The accounts differ on every lab, so their names and passwords give way to the facts that hold them."""
    if isinstance(value, dict):
        return {name: _templated(item, facts) for name, item in value.items()}
    if isinstance(value, list):
        return [_templated(item, facts) for item in value]
    if not isinstance(value, str):
        return value
    value = value.replace("${", "$${")
    for name, fact in facts.items():
        if isinstance(fact, str) and fact and (fact == value or (len(fact) > 7 and fact in value)):
            return value.replace(fact, f"${{{name}}}")
    return value
