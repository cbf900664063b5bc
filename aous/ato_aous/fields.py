"""Fields: the names by which a unit reads an exchange, such as `response.json.data.id` or `bearer|claims.iat`."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from ato_aous import filters, paths, routes
from ato_aous.errors import InputError
from ato_aous.paths import MISSING, Many, Path
from ato_aous.schema import Invalid, suggest
from ato_aous.view import View

Getter = Callable[[View], Any]

# Cheap fields first: a predicate's conditions are tested in this order.
REQUEST_FIELDS = (
    *("method", "route", "path", "query", "params", "headers", "cookies", "bearer", "claims"),
    *("body", "input", "payload", "endpoint", "family"),
)
FIELDS = (*REQUEST_FIELDS, "status", "response", "item", "anchor", "facts")
_WITHOUT_PARTS = ("method", "path", "query", "bearer", "body", "payload", "endpoint", "family", "status")
_RESPONSE_PARTS = ("json", "text", "headers")


@dataclass(frozen=True, slots=True)
class Scope:
    """What may be named in one part of a file."""

    facts: Mapping[str, Any] | None = None
    """None while a file is only being checked."""
    fields: Collection[str] = (*REQUEST_FIELDS, "status", "response", "facts")
    variables: Collection[str] | None = ()
    """The names that a script has saved; None allows any."""
    routes: tuple[str, ...] | None = None
    """The routes that give `route.id` its meaning, the nearest first. None in a `save`, which follows a predicate."""
    anchor_routes: tuple[str, ...] = ()
    """Those that chose the anchor."""


@dataclass(frozen=True, slots=True)
class Field:
    get: Getter
    known_from_request: bool


def compile_field(source: str, scope: Scope) -> Field:
    head, *stages = (part.strip() for part in source.split("|"))
    path = paths.parse(head)
    get = _root(path, head, scope)
    for stage in stages:
        name, *rest = paths.parse(stage) or ("",)
        get = _filtered(get, filters.named(str(name)), tuple(rest))
    return Field(get, known_from_request=path[0] in (*REQUEST_FIELDS, "facts"))


def _root(path: Path, source: str, scope: Scope) -> Getter:
    root, rest = str(path[0]) if path else "", path[1:]
    if root not in scope.fields:
        if path and (scope.variables is None or root in scope.variables):
            return lambda view: paths.get(view.variables, path)
        if root in FIELDS:
            raise Invalid(f'the field "{root}" cannot be read here')
        raise Invalid(f'unknown field "{root}"{suggest(root, [*scope.fields, *(scope.variables or ())])}')
    if root == "facts":
        fact = paths.get(scope.facts, rest)
        if fact is MISSING and scope.facts is not None:
            raise InputError(f'the seed fact "{source}" is needed, but is not among the facts given')
        return lambda _: fact
    if root == "anchor":
        inner = _root(rest, source, Scope(scope.facts, routes=(*scope.anchor_routes, *(scope.routes or ()))))
        return lambda view: inner(view.anchor) if view.anchor else MISSING
    if root == "route" and scope.routes is not None:
        return _parameter(rest, source, scope.routes)
    if root == "response":
        part = str(rest[0]) if rest else ""
        if part not in _RESPONSE_PARTS:
            raise Invalid(f'unknown part "{part}" of the response{suggest(part, _RESPONSE_PARTS)}')
        root, rest = f"response_{part}", rest[1:]
    if rest and root in (*_WITHOUT_PARTS, "response_text"):
        better = {"query": "; decoded parameters are under params", "body": "; the decoded body is under input"}
        raise Invalid(f'"{source}" names a part of a plain value{better.get(root, "")}')
    if root.endswith("headers"):
        rest = tuple(str(step).lower() for step in rest)
    attribute = attrgetter(root)
    return (lambda view: paths.get(attribute(view), rest)) if rest else attribute


def _parameter(path: Path, source: str, known: tuple[str, ...]) -> Getter:
    """Read from the path each time, so that it cannot depend on which other routes were tried on the exchange."""
    choices = [route for route in known if len(path) == 1 and f"{{{path[0]}}}" in route.split("/")]
    if not choices:
        raise Invalid(f'"{source}" must name a {{parameter}} of a `route`, as route.id does for /basket/{{id}}')

    def get(view: View) -> Any:
        for route in choices:
            if found := routes.matcher(route, view.profile.routing)(view.normal_path):
                return found[str(path[0])]
        return MISSING

    return get


def _filtered(get: Getter, apply: filters.Filter, path: Path) -> Getter:
    def one(value: Any) -> Any:
        return MISSING if value is MISSING or value is None else paths.get(apply(value), path)

    def filtered(view: View) -> Any:
        value = get(view)
        return paths.gather(map(one, value)) if isinstance(value, Many) else one(value)

    return filtered
