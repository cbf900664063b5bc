"""Predicates: the one language of selectors, evidence, adaptation, families and script checks."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import AfterValidator, WithJsonSchema

from ato_aous.files.schema import Invalid, inside
from ato_aous.http import routes
from ato_aous.http.paths import MISSING, Many
from ato_aous.http.routes import Routing
from ato_aous.language.comparisons import OPERATORS, compile_test
from ato_aous.language.fields import FIELDS, Scope, compile_field
from ato_aous.language.view import View

_ORDER = (*FIELDS, "all", "any", "not")


def _root(key: str) -> str:
    return re.split(r"[.\[|]", key)[0].strip()


def canonical(spec: Any) -> Any:
    """The predicate with its keys in a fixed order, cheap ones first, so that its layout changes nothing."""
    if isinstance(spec, list):
        return [canonical(item) for item in spec]
    if not isinstance(spec, dict):
        return spec
    keys = sorted(spec, key=lambda key: (_ORDER.index(_root(key)) if _root(key) in _ORDER else -1, key))
    return {key: canonical(spec[key]) for key in keys}


_TEST_SCHEMA = {"properties": {name: {} for name in OPERATORS}, "additionalProperties": False}
Predicate = Annotated[
    dict[str, Any],
    AfterValidator(canonical),
    WithJsonSchema(
        {
            "type": "object",
            "properties": {
                **dict.fromkeys(FIELDS, _TEST_SCHEMA),
                "all": {"type": "array", "items": {"type": "object"}},
                "any": {"type": "array", "items": {"type": "object"}},
                "not": {"type": "object"},
            },
            "additionalProperties": _TEST_SCHEMA,
        }
    ),
]


@dataclass(frozen=True, slots=True)
class CompiledPredicate:
    """A compiled predicate, or one condition of it."""

    text: str
    holds: Callable[[View], bool]
    from_request: Callable[[View], bool | None]
    """The answer if the request alone decides it, else None."""
    parts: tuple["CompiledPredicate", ...] = ()
    """The conditions that must all hold."""
    found: Callable[[View], Any] | None = None

    def failures(self, view: View) -> Iterator[str]:
        """Each condition that does not hold, with the value that it met."""
        if self.parts:
            for part in self.parts:
                yield from part.failures(view)
        elif not self.holds(view):
            yield f"{self.text} (found {_show(self.found(view))})" if self.found else self.text


def compile_predicate(spec: Any, scope: Scope) -> CompiledPredicate:
    if not isinstance(spec, Mapping) or not spec:
        raise Invalid("expected conditions, such as `method: GET`")
    parts, scope = [], replace(scope, routes=(*routes_of(spec), *(scope.routes or ())))
    for key, value in spec.items():
        with inside(key):
            if key.startswith("route.") and key[6:].split("|")[0].strip() not in _parameters(scope.routes):
                raise Invalid("this needs a `route` beside it or around it with that {parameter}")
            parts.append(_condition(key, value, scope))
    return _every(parts)


def routes_of(spec: Any) -> tuple[str, ...]:
    """The routes on which a predicate can hold."""
    if isinstance(spec, list):
        return tuple(route for item in spec for route in routes_of(item))
    if not isinstance(spec, Mapping):
        return ()
    own = value if isinstance(value := spec.get("route"), list) else [value]
    return (*(route for route in own if isinstance(route, str)), *routes_of([spec.get("all"), spec.get("any")]))


def _parameters(route: Any) -> list[str]:
    return re.findall(r"\{(\w+)\}", str(route))


def _condition(key: str, value: Any, scope: Scope) -> CompiledPredicate:
    text = f"{key}: {_show(value, 200)}"
    if key == "not":
        inner = compile_predicate(value, scope)
        return CompiledPredicate(
            text, lambda view: not inner.holds(view), lambda view: _negated(inner.from_request(view))
        )
    if key in ("all", "any"):
        if not isinstance(value, list) or not value:
            raise Invalid("expected a list of predicates")
        parts = []
        for index, item in enumerate(value):
            with inside(index):
                parts.append(compile_predicate(item, scope))
        return _every(parts) if key == "all" else _some(text, parts)
    if key == "route":
        return _route(text, value)
    if key == "method" and isinstance(value, str | list):
        value = value.upper() if isinstance(value, str) else [str(method).upper() for method in value]
    field = compile_field(key, scope)
    get, (test, known) = field.get, compile_test(value, scope)

    def holds(view: View) -> bool:
        found = get(view)
        if isinstance(found, Many):
            return any(test(each, view) for each in found or [MISSING])
        return test(found, view)

    return CompiledPredicate(text, holds, holds if known and field.known_from_request else lambda _: None, found=get)


def _route(text: str, value: Any) -> CompiledPredicate:
    choices = value if isinstance(value, list) else [value]
    if not choices or not all(isinstance(choice, str) and "${" not in choice for choice in choices):
        raise Invalid("expected a route such as /basket/{id}, or a list of routes; test a parameter with route.id")
    for choice in choices:
        routes.matcher(choice, Routing())

    def holds(view: View) -> bool:
        for choice in choices:
            if (found := routes.matcher(choice, view.profile.routing)(view.normal_path)) is not None:
                view.route = found
                return True
        return False

    return CompiledPredicate(text, holds, holds, found=lambda view: view.path)


def _every(parts: list[CompiledPredicate]) -> CompiledPredicate:
    tests = [part.holds for part in parts]

    def from_request(view: View) -> bool | None:
        answer: bool | None = True
        for part in parts:
            if (known := part.from_request(view)) is False:
                return False
            answer = answer and known
        return answer

    return CompiledPredicate("", lambda view: all(test(view) for test in tests), from_request, tuple(parts))


def _some(text: str, parts: list[CompiledPredicate]) -> CompiledPredicate:
    def from_request(view: View) -> bool | None:
        answers = [part.from_request(view) for part in parts]
        return True if True in answers else None if None in answers else False

    return CompiledPredicate(text, lambda view: any(part.holds(view) for part in parts), from_request)


def _negated(answer: bool | None) -> bool | None:
    return None if answer is None else not answer


def _show(value: Any, most: int = 80) -> str:
    shown = "nothing" if value is MISSING else json.dumps(value)
    return shown if len(shown) <= most else shown[: most - 1] + "…"
