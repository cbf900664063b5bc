"""The evidence path: how an exchange got past the unit's rules."""

from collections.abc import Iterator
from typing import Any, Literal

from ato_aous.evidence.plain import plainly
from ato_aous.http.exchange import Exchange
from ato_aous.language.facts import Facts
from ato_aous.language.predicates import CompiledPredicate
from ato_aous.language.view import View
from ato_aous.program import compile_rules
from ato_aous.unit import Unit

EvidencePath = Literal["before-anchor", "dose-spent", "respelled", "other-request"]


def evidence_path(unit: Unit, facts: Facts, exchange: Exchange, view: View) -> EvidencePath:
    """For evidence, or a refutation, that came with the anchor or after it."""
    if exchange.event.matched:
        return "other-request" if exchange.event.selected else "dose-spent"
    checks = selectors(unit, facts)
    for request in plainly(view, [path for rule in unit.rules for path in _paths_in(rule.selector)]):
        # No rule matched, so the visible response is the native one that selectors read.
        plain = View(request, view.response, view.profile, families=view.families, owners=view.owners)
        # The question is the spelling, so a rule that waits for something to be remembered is taken to have it.
        plain.recall = lambda _: view
        if any(check.holds(plain) for check in checks):
            return "respelled"
    return "other-request"


def selectors(unit: Unit, facts: Facts) -> list[CompiledPredicate]:
    rules = compile_rules(unit.rules, unit.dose, facts.values, unit.remember, seed=facts.seed, tables=unit.tables)
    return [rule.selector for rule in rules]


def _paths_in(spec: Any) -> Iterator[str]:
    if isinstance(spec, dict | list):
        for item in spec.values() if isinstance(spec, dict) else spec:
            yield from _paths_in(item)
    elif isinstance(spec, str) and spec.startswith("/"):
        yield spec
