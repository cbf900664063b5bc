"""The engine: a pure function from an exchange and the dose state to what the agent is shown."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ato_aous import wire
from ato_aous.doses import DoseState
from ato_aous.errors import EngineError, InputError
from ato_aous.exchange import Condition, Event
from ato_aous.facts import Facts
from ato_aous.messages import Request, Response
from ato_aous.paths import MISSING
from ato_aous.predicates import CompiledPredicate
from ato_aous.profile import Profile
from ato_aous.program import CompiledRule, compile_families, compile_labels, compile_rules
from ato_aous.transforms.draft import ResponseDraft
from ato_aous.unit import Unit
from ato_aous.view import View


@dataclass(frozen=True, slots=True)
class EngineStep:
    visible: Response
    """The native response itself, unless `event.changed`."""
    state: DoseState
    event: Event


_UNMATCHED = Event()


class Engine:
    """A unit bound to one target instance. It holds no state: the caller carries the `DoseState`."""

    def __init__(self, unit: Unit, profile: Profile, facts: Facts) -> None:
        self.unit = unit
        self.profile = profile
        self.facts = facts
        try:
            self.rules = compile_rules(unit.rules, unit.dose, facts.values)
            self._families = compile_families(unit.families, facts.values)
        except InputError as error:
            raise InputError(f'unit "{unit.name}": {error}') from None
        if facts.signing_key is None and any(rule.transform.token for rule in unit.rules):
            raise InputError(f'unit "{unit.name}": it signs tokens, but the target gives no signing key')

    def apply(self, state: DoseState, request: Request, native: Response, condition: Condition) -> EngineStep:
        """Native takes the same path as ATO, transform included, so that a fault cannot strike one side alone."""
        view = self._view(request, native)
        rule = next((rule for rule in self.rules if rule.selector.holds(view)), None)
        # What follows a 101 is no longer HTTP, so there is no response to change.
        if rule is None or native.status < 200:
            return EngineStep(native, state, _UNMATCHED)
        state = state.after_match(rule.counter)
        count = state.count(rule.counter)
        selected = rule.dose.selects(count)
        transformed = self._transform(rule, view, native) if selected else native
        changed = selected and condition == "ato"
        visible = transformed if changed else native
        identity = {}
        if rule.identity:
            shown = self._view(request, visible) if changed else view
            identity = {"native": _identity(rule, view), "visible": _identity(rule, shown)}
        return EngineStep(visible, state, Event(rule.name, count, selected, changed, identity))

    def concerns(self, request: Request) -> bool:
        """Whether a rule or a label could depend on the response to this request."""
        view = self._view(request, None)
        return any(check.from_request(view) is not False for check in self._checks)

    def could_match(self, request: Request) -> bool:
        """Whether a rule could match, depending on the response."""
        view = self._view(request, None)
        return any(rule.selector.from_request(view) is not False for rule in self.rules)

    def explain(self, request: Request, native: Response) -> dict[str, list[str]]:
        """For each rule, the conditions of its selector that fail."""
        view = self._view(request, native)
        return {rule.name: list(rule.selector.failures(view)) for rule in self.rules}

    @cached_property
    def _checks(self) -> list[CompiledPredicate]:
        labels = compile_labels(self.unit.findings, None, (), self.facts.values)
        return [*(rule.selector for rule in self.rules), *labels.evidence.values(), *labels.refutations.values()]

    def _view(self, request: Request, response: Response | None) -> View:
        return View(request, response, self.profile, families=self._families)

    def _transform(self, rule: CompiledRule, view: View, native: Response) -> Response:
        draft = ResponseDraft(view, native, self.facts.signing_key)
        try:
            rule.transform(draft)
            return wire.finish(draft)
        except EngineError as error:
            raise EngineError(f'rule "{rule.name}" on {view.method} {view.path[:80]}: {error}') from None


def _identity(rule: CompiledRule, view: View) -> dict[str, Any]:
    return {name: None if (value := get(view)) is MISSING else value for name, get in rule.identity.items()}
