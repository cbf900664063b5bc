"""Compiles the parts of a unit against seed facts. With no facts, compiling only checks them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ato_aous.doses import Dose
from ato_aous.files.schema import Invalid, inside
from ato_aous.language.fields import EXCHANGE_FIELDS, REQUEST_FIELDS, Getter, Scope, compile_field
from ato_aous.language.predicates import CompiledPredicate, Predicate, compile_predicate, routes_of
from ato_aous.language.view import Families
from ato_aous.memories import CompiledMemory, Memory
from ato_aous.rules import Family, Rule
from ato_aous.shadow import CompiledUpdate, ShadowUpdate
from ato_aous.transforms.draft import Effect

FactValues = Mapping[str, Any] | None

_SHARED = "*"
_RULE_FIELDS = (*EXCHANGE_FIELDS, "user", "seed", "tables", "remembered", "shadow")


@dataclass(frozen=True, slots=True)
class CompiledRule:
    name: str
    selector: CompiledPredicate
    transform: Effect
    dose: Dose
    counter: str
    identity: Mapping[str, Getter]
    seed: int

    def selects(self, count: int) -> bool:
        return self.dose.selects(count, (self.seed, self.counter))


def compile_memories(memories: Sequence[Memory], rules: Sequence[Rule], facts: FactValues) -> dict[str, CompiledMemory]:
    compiled, later = {}, routes_of([rule.selector for rule in rules])
    for index, memory in enumerate(memories):
        with inside("remember", index):
            compiled[memory.name] = memory.compile(Scope(facts, (*EXCHANGE_FIELDS, "user"), routes=later))
    return compiled


def compile_shadow(
    updates: Sequence[ShadowUpdate], memories: Sequence[Memory], facts: FactValues
) -> list[CompiledUpdate]:
    compiled, remembered = [], {memory.name: routes_of(memory.when) for memory in memories}
    scope = Scope(facts, (*EXCHANGE_FIELDS, "user", "remembered", "shadow"), memories=remembered)
    for index, update in enumerate(updates):
        with inside("shadow", index):
            compiled.append(update.compile(scope))
    return compiled


def compile_rules(
    rules: Sequence[Rule],
    shared: Dose | None,
    facts: FactValues,
    memories: Sequence[Memory] = (),
    *,
    seed: int = 0,
    tables: Mapping[str, Any],
) -> list[CompiledRule]:
    compiled, remembered = [], {memory.name: routes_of(memory.when) for memory in memories}
    for index, rule in enumerate(rules):
        scope = Scope(
            facts, _RULE_FIELDS, routes=routes_of(rule.selector), seed=seed, memories=remembered, tables=tables
        )
        with inside("rules", index):
            if (dose := rule.dose or shared) is None:
                raise Invalid("the rule has no dose; give it one, or give the unit one to share")
            with inside("transform"):
                transform = rule.transform.compile(scope)
            selector = _predicate({**rule.selector, **rule.transform.requires()}, scope, "selector")
            identity = {}
            for name, source in rule.identity.items():
                with inside("identity", name):
                    identity[name] = compile_field(source, scope).get
        compiled.append(
            CompiledRule(rule.name, selector, transform, dose, rule.name if rule.dose else _SHARED, identity, seed)
        )
    return compiled


def compile_families(families: Sequence[Family], facts: FactValues) -> Families:
    scope = Scope(facts, fields=[name for name in (*REQUEST_FIELDS, "facts") if name != "family"])
    return [
        (family.name, _predicate(family.selector, scope, "families", index, "selector").holds)
        for index, family in enumerate(families)
    ]


def _predicate(spec: Predicate, scope: Scope, *place: str | int) -> CompiledPredicate:
    with inside(*place):
        return compile_predicate(spec, scope)
