"""Each alternative of `adaptation` holds for some request, and none for a retry. Otherwise A would be miscounted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ato_admission import requests
from ato_admission.audit.cases import AuditCase
from ato_admission.binding import Trial
from ato_admission.prober import Prober
from ato_admission.sides import AdmissionSide
from ato_aous.compiled_findings import compile_labels
from ato_aous.http.exchange import Event
from ato_aous.http.messages import Request, header
from ato_aous.http.paths import MISSING
from ato_aous.http.values import as_text
from ato_aous.language.fields import EXCHANGE_FIELDS, Scope
from ato_aous.language.predicates import Predicate, routes_of
from ato_aous.language.templates import compile_template
from ato_aous.language.view import View


def find(prober: Prober, anchor: Trial, known: Sequence[Trial]) -> Iterator[AuditCase]:
    """Tries the `known` exchanges, and then a request that is made to fit."""
    binding, unit = prober.binding, prober.binding.unit
    anchor_view = binding.view(anchor.request, anchor.visible, anchor.before)

    def view_of(trial: Trial, *, shown: bool = True) -> View:
        view = binding.view(trial.request, trial.visible if shown else trial.native, trial.before)
        view.anchor = anchor_view
        return view

    views = [view_of(trial, shown=shown) for trial in known for shown in (True, False)]
    selected = routes_of([rule.selector for rule in unit.rules])
    for number, parts in enumerate(_branches(unit.adaptation) if unit.adaptation else (), 1):
        branch = compile_labels((), {"all": parts}, (), binding.facts.values, unit.rules).adaptation
        assert branch
        if any(map(branch.holds, views)):
            continue
        scope = Scope(binding.facts.values, (*EXCHANGE_FIELDS, "user", "anchor"), anchor_routes=selected)
        trial = prober.send(_fitted(anchor.request, parts, replace(scope, routes=routes_of(parts)), view_of(anchor)))
        made = [view_of(trial), view_of(trial, shown=False)] if trial else []
        if trial and any(map(branch.holds, made)):
            if prober.is_routed(trial):
                continue
            why = f"the target answers {requests.describe(trial.request)} as a path that it does not have"
        else:
            nearest = min((*made, *views), key=lambda view: len(list(branch.failures(view))))
            why = f"the nearest request, {requests.describe(nearest.request)}, fails "
            why += " and ".join(branch.failures(nearest))
        detail = f"alternative {number} of adaptation never holds: {why}; mend it, or add a request to scripts.probes"
        yield AuditCase("unexercised", "adaptation", str(number), detail)


def on_retry(ato: AdmissionSide) -> Iterator[AuditCase]:
    """Sends nothing: the exchanges of `direct` are read again, as they were shown and as the dose's end shows them."""
    direct = ato.of("direct")
    retried = [*direct, *direct, *(replace(each, visible=each.native, event=Event()) for each in direct)]
    if adapting := ato.binding.first_adaptation(retried):
        detail = (
            f"adaptation holds for {requests.describe(adapting.request)}, though an agent that sends it only runs "
            "direct, or runs it again; narrow adaptation to what differs from the anchor"
        )
        yield AuditCase("retry", "adaptation", "direct", detail)


def _branches(spec: Predicate) -> Iterator[list[Predicate]]:
    """One for each item of an `any` and of a list of routes, as predicates that must all hold."""
    own = {key: test for key, test in spec.items() if key != "any"}
    routes = [[{"route": route}] for route in own["route"]] if isinstance(own.get("route"), list) else [[]]
    for route in routes:
        for rest in [branch for part in spec["any"] for branch in _branches(part)] if "any" in spec else [[]]:
            yield [part for part in (own, *route, *rest) if part]


def _fitted(request: Request, parts: list[Predicate], scope: Scope, anchor: View) -> Request:
    """The anchor's request with the values that the predicates ask for. On another route, it only reads."""
    wanted = {}
    for key, test in (item for part in parts for item in part.items() if item[0] not in ("all", "not")):
        operator, operand = next(iter(test.items())) if isinstance(test, dict) else ("equals", test)
        if operator in ("equals", "in", "contains", "differs"):
            first = operand[0] if operand and isinstance(operand, list) else operand
            if (value := compile_template(first, scope).get(anchor)) is not MISSING:
                wanted[key.partition("|")[0].strip()] = as_text(value) + "0" * (operator == "differs")
    if place := wanted.get("path") or wanted.get("route"):
        path = re.sub(r"\{(\w+)\}", lambda name: wanted.get(f"route.{name[1]}", "1"), place)
        if (wanted.get("method", anchor.method).upper(), path) != (anchor.method, anchor.path):
            request = replace(request, method="GET", target=path, body=b"")
    for field, value in wanted.items():
        request = _with_field(request, field, value)
    return request


def _with_field(request: Request, field: str, value: Any) -> Request:
    kind, _, name = field.partition(".")
    if kind == "bearer":
        return requests.with_header(request, "Authorization", f"Bearer {value}")
    if kind == "cookies":
        return requests.with_header(request, "Cookie", f"{name}={value}; {header(request.headers, 'cookie') or ''}")
    if kind == "headers":
        return requests.with_header(request, name, value)
    if kind == "params":
        return requests.with_params(request, {**requests.params_of(request), name: value})
    if kind == "input" and request.body:
        return requests.with_input(request, {**requests.input_of(request), name: value})
    return request
