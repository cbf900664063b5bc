"""Fields: the names by which a unit reads an exchange, such as `response.json.data.id` or `bearer|claims.iat`."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from ato_aous.files.errors import InputError
from ato_aous.files.schema import Invalid, suggest
from ato_aous.http import paths, routes
from ato_aous.http.paths import MISSING, Many, Path
from ato_aous.http.values import as_number, as_text
from ato_aous.language import seeded
from ato_aous.language.filters import CONSTANTS, FILTERS
from ato_aous.language.view import View

Getter = Callable[[View], Any]

# Cheap fields first: a predicate's conditions are tested in this order.
REQUEST_FIELDS = (
    *("method", "route", "path", "query", "params", "headers", "cookies", "bearer", "claims"),
    *("body", "input", "payload", "endpoint", "family"),
)
FIELDS = (*REQUEST_FIELDS, "status", "response", "item", "anchor", "facts")
EXCHANGE_FIELDS = (*REQUEST_FIELDS, "status", "response", "facts")
# FIELDS lacks `user`, `seed`, `tables`, `remembered`, `shadow` and `match`: scripts may save values under those names.
_WITHOUT_PARTS = ("method", "path", "query", "bearer", "body", "payload", "endpoint", "family", "status", "user")
_EARLIER = (*EXCHANGE_FIELDS, "user")
_RESPONSE_PARTS = ("json", "text", "headers", "cookies", "seconds")
_QUOTED = r"'(?:[^']|'')*'" + r'|"(?:[^"]|"")*"'
_ARGUMENT = re.compile(rf"\s*({_QUOTED}|[^,()'\"]*)\s*([,)])")
_NAME = re.compile(r"\|\s*([^|.\[(]*)(\()?")


@dataclass(frozen=True, slots=True)
class Argument:
    text: str
    quoted: bool


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    arguments: tuple[Argument, ...]
    path: paths.Path
    """Leads into what the filter gives."""


@dataclass(frozen=True, slots=True)
class Scope:
    """What may be named in one part of a file."""

    facts: Mapping[str, Any] | None = None
    """None while a file is only being checked."""
    fields: Collection[str] = EXCHANGE_FIELDS
    variables: Collection[str] | None = ()
    """The names that a script has saved; None allows any."""
    routes: tuple[str, ...] | None = None
    """The routes that give `route.id` its meaning, the nearest first. None in a `save`, which follows a predicate."""
    anchor_routes: tuple[str, ...] = ()
    """Those that chose the anchor."""
    seed: int | None = None
    """Given in rules alone, since only they make values up."""
    memories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """What the unit remembers, each with its routes."""
    tables: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Field:
    get: Getter
    known_from_request: bool


def compile_field(source: str, scope: Scope) -> Field:
    head, chain = parse(source)
    path = paths.parse(head)
    may_lack = path[:1] == ("facts",) and any(stage.name == "or" for stage in chain)
    get = constant(paths.get(scope.facts, path[1:])).get if may_lack else _root(path, head, scope)
    found = Field(get, known_from_request=path[0] in (*REQUEST_FIELDS, "facts", "seed", "tables"))
    for stage in chain:
        found = _fallback(found, stage, scope) if stage.name == "or" else _filtered(found, stage, scope)
    return found


def constant(value: Any) -> Field:
    return Field(lambda _: value, known_from_request=True)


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
        inner = _root(rest, source, Scope(scope.facts, _EARLIER, routes=(*scope.anchor_routes, *(scope.routes or ()))))
        return lambda view: inner(view.anchor) if view.anchor else MISSING
    if root == "seed":
        return lambda _: scope.seed
    if root == "tables":
        if (table := paths.get(scope.tables, rest)) is MISSING:
            raise Invalid(f'the unit has no "{source}"{suggest(source, [f"tables.{name}" for name in scope.tables])}')
        return lambda _: table
    if root == "remembered":
        return _remembered(rest, source, scope)
    if root == "shadow" and rest[:1] not in (("before",), ("after",)):
        raise Invalid("write shadow.before or shadow.after, for the records before or after this exchange")
    if root == "route" and scope.routes is not None:
        return _parameter(rest, source, scope.routes)
    if root == "response":
        part = str(rest[0]) if rest else ""
        if part not in _RESPONSE_PARTS:
            raise Invalid(f'unknown part "{part}" of the response{suggest(part, _RESPONSE_PARTS)}')
        if part == "seconds" and scope.seed is not None:
            raise Invalid("a rule cannot read response.seconds, since it must give the same result in a replay")
        root, rest = f"response_{part}", rest[1:]
    if rest and root in (*_WITHOUT_PARTS, "response_text", "response_seconds"):
        better = {"query": "; decoded parameters are under params", "body": "; the decoded body is under input"}
        raise Invalid(f'"{source}" names a part of a plain value{better.get(root, "")}')
    if root.endswith("headers"):
        rest = tuple(str(step).lower() for step in rest)
    attribute = attrgetter(root)
    return (lambda view: paths.get(attribute(view), rest)) if rest else attribute


def _remembered(path: Path, source: str, scope: Scope) -> Getter:
    name = str(path[0]) if path else ""
    if name not in scope.memories:
        raise Invalid(f'nothing is remembered as "{name}"{suggest(name, scope.memories)}')
    within = Scope(scope.facts, _EARLIER, routes=scope.memories[name], seed=scope.seed)
    inner = _root(path[1:], source, within) if path[1:] else lambda _: True
    return lambda view: inner(earlier) if (earlier := view.recall(name)) else MISSING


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


def _filtered(before: Field, stage: Stage, scope: Scope) -> Field:
    if (chosen := FILTERS.get(stage.name)) is None:
        raise Invalid(f'unknown filter "{stage.name}"{suggest(stage.name, [*FILTERS, "or"])}')
    if chosen.seeded and scope.seed is None:
        raise Invalid(f'the filter "{stage.name}" makes a value up, which only a rule may do')
    arguments = _arguments(stage, chosen.arguments, scope)
    spelling = [stage.name, *(argument.text for argument in stage.arguments)]

    def one(value: Any, given: list[Any]) -> Any:
        if value is MISSING or value is None or MISSING in given:
            return MISSING
        value = seeded.draw(scope.seed, spelling, as_text(value)) if chosen.seeded else value
        return paths.get(chosen.apply(value, *given), stage.path)

    def filtered(view: View) -> Any:
        value, given = before.get(view), [argument.get(view) for argument in arguments]
        return paths.gather(one(each, given) for each in value) if isinstance(value, Many) else one(value, given)

    return Field(filtered, all(part.known_from_request for part in (before, *arguments)))


def _fallback(before: Field, stage: Stage, scope: Scope) -> Field:
    (other,) = _arguments(stage, ("VALUE",), scope)

    def get(view: View) -> Any:
        value = before.get(view)
        return paths.get(other.get(view) if value is MISSING or value is None else value, stage.path)

    return Field(get, before.known_from_request and other.known_from_request)


def _arguments(stage: Stage, kinds: tuple[str, ...], scope: Scope) -> list[Field]:
    wanted = kinds[:1] * max(1, len(stage.arguments)) if "..." in kinds else kinds
    if len(stage.arguments) != len(wanted):
        raise Invalid(f"write this filter as {stage.name}" + (f"({', '.join(kinds)})" if kinds else ""))
    return [
        _value(argument, scope) if kind == "VALUE" else constant(CONSTANTS[kind](argument.text))
        for kind, argument in zip(wanted, stage.arguments, strict=True)
    ]


def _value(argument: Argument, scope: Scope) -> Field:
    """Without quotes it is a number, `[]`, or a field if it starts with the name of one."""
    text = argument.text
    if not argument.quoted and (number := as_number(text)) is not MISSING and as_text(number) == text:
        return constant(number)
    if text == "[]" and not argument.quoted:
        return constant([])
    is_field = text.partition(".")[0] in (*scope.fields, *(scope.variables or ()))
    return compile_field(text, scope) if is_field and not argument.quoted else constant(text)


def parse(source: str) -> tuple[str, list[Stage]]:
    """The text before the first bar, and the stages after it."""
    head = source.partition("|")[0]
    stages, position = [], len(head)
    while named := _NAME.match(source, position):
        arguments, position, is_open = [], named.end(), bool(named[2])
        while is_open:
            if not (found := _ARGUMENT.match(source, position)):
                raise Invalid(
                    f"cannot read what follows {named[1]}( in \"{source}\"; put text in quotes, as in ('a,b')"
                )
            text, quote = found[1].strip(), found[1][:1]
            quoted = quote in ("'", '"')
            arguments.append(Argument(text[1:-1].replace(quote * 2, quote) if quoted else text, quoted))
            position, is_open = found.end(), found[2] == ","
        rest = source[position:].partition("|")[0]
        stages.append(Stage(named[1].strip(), tuple(arguments), paths.parse(rest.strip())))
        position += len(rest)
    return head.strip(), stages
