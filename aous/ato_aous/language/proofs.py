"""Compiles `evidence` and `refutation`: alternatives, each one predicate or several ordered steps."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ato_aous.files.schema import Invalid, inside
from ato_aous.http.paths import Many
from ato_aous.language.fields import FIELDS, Getter, Scope, compile_field
from ato_aous.language.predicates import CompiledPredicate, compile_predicate, routes_of
from ato_aous.language.view import View

MOST_STEPS = 10

_NAME = re.compile(r"[A-Za-z_]\w*")
_ROOT = re.compile(r"(?<![\w./])[A-Za-z_]\w*")
_FIND = re.compile(r"(?P<source>.+)\|find\((?P<key>\w+), *(?P<saved>\w+)\)")
_REFERENCE = re.compile(r"\$\{([^{}]+)\}")


@dataclass(frozen=True, slots=True)
class Join:
    """A value that an earlier step has saved, and a field of the exchange that must equal it."""

    saved: str
    field: Getter


@dataclass(frozen=True, slots=True)
class Requirements:
    """What a step requires, in the parts by which a search can rule out most sets of saved values without a try."""

    conditions: tuple[CompiledPredicate, ...]
    """Those that read no saved value."""
    joins: tuple[Join, ...]
    choices: tuple[tuple["Requirements", ...], ...]
    """The branches of each `any`."""

    @property
    def joined(self) -> set[str]:
        """The names of the saved values in any join."""
        branches = (branch.joined for choice in self.choices for branch in choice)
        return {join.saved for join in self.joins}.union(*branches)


@dataclass(frozen=True, slots=True)
class ProofStep:
    predicate: CompiledPredicate
    saves: Mapping[str, Getter]
    requirements: Requirements = Requirements((), (), ())


@dataclass(frozen=True, slots=True)
class Proof:
    alternatives: tuple[tuple[ProofStep, ...], ...]

    def holds(self, view: View) -> bool:
        """Whether this one exchange is proof by itself."""
        return any(len(steps) == 1 and steps[0].predicate.holds(view) for steps in self.alternatives)

    def failures(self, view: View) -> list[str]:
        """The conditions that this exchange fails as the last step of the nearest alternative."""
        return min((list(steps[-1].predicate.failures(view)) for steps in self.alternatives), key=len)

    @property
    def predicates(self) -> list[CompiledPredicate]:
        return [step.predicate for steps in self.alternatives for step in steps]


def compile_proof(spec: Any, scope: Scope) -> Proof:
    if not isinstance(spec, list):
        return Proof((_alternative(spec, scope),))
    if not spec:
        raise Invalid("expected conditions, `steps`, or a list of such alternatives")
    alternatives = []
    for index, item in enumerate(spec):
        with inside(index):
            alternatives.append(_alternative(item, scope))
    return Proof(tuple(alternatives))


def last_steps(spec: Any) -> list[Mapping[str, Any]]:
    """The last step of each alternative of a well-formed proof, as its file gives it."""
    return [each.get("steps", [each])[-1] for each in (spec if isinstance(spec, list) else [spec])]


def _alternative(spec: Any, scope: Scope) -> tuple[ProofStep, ...]:
    if not isinstance(spec, Mapping) or "steps" not in spec:
        if isinstance(spec, Mapping) and "save" in spec:
            raise Invalid("only a step can save a value; list the steps in their order under `steps`", "save")
        return (ProofStep(compile_predicate(spec, scope), {}),)
    if beside := [key for key in spec if key != "steps"]:
        raise Invalid(f'"{beside[0]}" stands beside `steps`; put it in the step that it concerns', beside[0])
    if not isinstance(spec["steps"], list) or not 1 <= len(spec["steps"]) <= MOST_STEPS:
        raise Invalid(f"expected a list of 1 to {MOST_STEPS} steps", "steps")
    steps: list[ProofStep] = []
    for index, item in enumerate(spec["steps"]):
        with inside("steps", index):
            steps.append(_step(item, replace(scope, variables=[name for step in steps for name in step.saves])))
    return tuple(steps)


def _step(spec: Any, scope: Scope) -> ProofStep:
    conditions = {key: test for key, test in spec.items() if key != "save"} if isinstance(spec, Mapping) else {}
    predicate = compile_predicate(conditions, scope)
    scope = replace(scope, routes=routes_of(conditions))
    if not isinstance(wanted := spec.get("save", {}), Mapping):
        raise Invalid("expected names and fields, such as {owner: claims.data.id}", "save")
    saves = {}
    for name, source in wanted.items():
        with inside("save", name):
            if not _NAME.fullmatch(name) or name in (*FIELDS, *scope.fields, "steps", "save", "all", "any", "not"):
                raise Invalid(f'a value cannot be saved as "{name}"; use a plain word that is not the name of a field')
            if not isinstance(source, str):
                raise Invalid("expected a field, such as response.json.data.id")
            saves[name] = compile_field(source, scope).get
    return ProofStep(predicate, saves, _requirements(conditions, scope))


def _requirements(spec: Mapping[str, Any], scope: Scope) -> Requirements:
    scope = replace(scope, routes=(*routes_of(spec), *(scope.routes or ())))
    conditions, joins, choices = [], [], []
    for key, test in spec.items():
        if not _reads_saved({key: test}, scope):
            conditions.append(compile_predicate({key: test}, scope))
        elif key == "any":
            choices.append(tuple(_requirements(branch, scope) for branch in test))
        elif key == "all":
            choices += [(_requirements(part, scope),) for part in test]
        elif join := _join(key, test, scope) or _join_by_find(key, test, scope):
            joins.append(join)
    return Requirements(tuple(conditions), tuple(joins), tuple(choices))


def _reads_saved(spec: Any, scope: Scope) -> bool:
    """It may err towards yes, which costs only time."""
    return not set(scope.variables or ()).isdisjoint(_ROOT.findall(json.dumps(spec, default=str)))


def _join(key: str, test: Any, scope: Scope) -> Join | None:
    operand = test["equals"] if isinstance(test, Mapping) and list(test) == ["equals"] else test
    if isinstance(operand, str) and (reference := _REFERENCE.fullmatch(operand)):
        for saved, field in ((key, reference[1]), (reference[1], key)):
            if saved in (scope.variables or ()) and not _reads_saved(field, scope):
                return Join(saved, compile_field(field, scope).get)
    return None


def _join_by_find(key: str, test: Any, scope: Scope) -> Join | None:
    """A test of the object that `find(id, saved)` gives can hold only if some `id` there equals the saved value."""
    needs_it = isinstance(test, Mapping) and ("contains" in test or test.get("exists") is True)
    if not (needs_it and (found := _FIND.fullmatch(key))):
        return None
    if found["saved"] not in (scope.variables or ()) or _reads_saved(found["source"], scope):
        return None
    source = compile_field(found["source"], scope).get
    return Join(found["saved"], lambda view: Many(_values_under(found["key"], source(view))))


def _values_under(key: str, value: Any) -> Iterator[Any]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, dict) and key in value:
            yield value[key]
        if isinstance(value, dict | list):
            pending.extend(value.values() if isinstance(value, dict) else value)
