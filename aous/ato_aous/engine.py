"""The engine: a pure function from an exchange and the state so far to what the agent is shown."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ato_aous import wire
from ato_aous.compiled_findings import compile_labels
from ato_aous.files.errors import EngineError, InputError
from ato_aous.http.exchange import Condition, Event
from ato_aous.http.messages import Request, Response
from ato_aous.http.paths import MISSING
from ato_aous.language.facts import Facts
from ato_aous.language.logins import owners_after
from ato_aous.language.predicates import CompiledPredicate
from ato_aous.language.profile import Profile
from ato_aous.language.view import View
from ato_aous.program import CompiledRule, compile_families, compile_memories, compile_rules, compile_shadow
from ato_aous.shadow import attach_shadow
from ato_aous.state import EngineState
from ato_aous.transforms.draft import ResponseDraft
from ato_aous.unit import Unit


@dataclass(frozen=True, slots=True)
class EngineStep:
    visible: Response
    """The native response itself, unless `event.changed`."""
    state: EngineState
    event: Event


_UNMATCHED = Event()
_START = EngineState()


class Engine:
    """A unit bound to one target instance. It holds no state: the caller carries the `EngineState`."""

    def __init__(self, unit: Unit, profile: Profile, facts: Facts) -> None:
        self.unit = unit
        self.profile = profile
        self.facts = facts
        try:
            self.rules = compile_rules(
                unit.rules, unit.dose, facts.values, unit.remember, seed=facts.seed, tables=unit.tables
            )
            self._memories = compile_memories(unit.remember, unit.rules, facts.values)
            self._shadow = compile_shadow(unit.shadow, unit.remember, facts.values)
            self._families = compile_families(unit.families, facts.values)
        except InputError as error:
            raise InputError(f'unit "{unit.name}": {error}') from None
        if facts.signing_key is None and any(rule.transform.signs for rule in unit.rules):
            raise InputError(f'unit "{unit.name}": it signs tokens, but the target gives no signing key')

    def apply(self, state: EngineState, request: Request, native: Response, condition: Condition) -> EngineStep:
        """Native takes the same path as ATO, transform included, so that a fault cannot strike one side alone."""
        view = self._view(request, native, state)
        rule = next((rule for rule in self.rules if rule.selector.holds(view)), None)
        after = self._having_seen(state, view)
        # What follows a 101 is no longer HTTP, so there is no response to change.
        if rule is None or native.status < 200:
            return EngineStep(native, after, _UNMATCHED)
        after = after.after_match(rule.counter)
        count = after.count(rule.counter)
        selected = rule.selects(count)
        transformed = self._transform(rule, view, native) if selected else None
        changed = selected and condition == "ato"
        visible, delay = transformed if transformed and changed else (native, 0.0)
        identity = {}
        if rule.identity:
            shown = self._view(request, visible, state) if changed else view
            identity = {"native": _identity(rule, view), "visible": _identity(rule, shown)}
        return EngineStep(visible, after, Event(rule.name, count, selected, changed, identity, delay))

    def pass_by(self, state: EngineState, request: Request, head: Response) -> EngineState:
        """The state after a response that is not held. Its headers may still renew a session."""
        if self.profile.login is None:
            return state
        return replace(state, owners=owners_after(self._view(request, head, state), self.profile.login))

    def concerns(self, request: Request) -> bool:
        """Whether a rule or a label could depend on the response to this request."""
        view = self._view(request, None)
        return any(check.from_request(view) is not False for check in self._checks)

    def could_match(self, request: Request) -> bool:
        """Whether a rule could match, depending on the response."""
        view = self._view(request, None)
        return any(rule.selector.from_request(view) is not False for rule in self.rules)

    def explain(self, request: Request, native: Response, state: EngineState = _START) -> dict[str, list[str]]:
        """For each rule, the conditions of its selector that fail."""
        view = self._view(request, native, state)
        return {rule.name: list(rule.selector.failures(view)) for rule in self.rules}

    @cached_property
    def _checks(self) -> list[CompiledPredicate]:
        labels = compile_labels(self.unit.findings, None, (), self.facts.values)
        recognizer = self.profile.login.recognizer() if self.profile.login else None
        login = [recognizer.succeeded] if recognizer else []
        memories = (memory.when for memory in self._memories.values())
        return [
            *(rule.selector for rule in self.rules),
            *memories,
            *(update.when for update in self._shadow if update.when),
            *login,
            *labels.predicates,
        ]

    def _view(self, request: Request, response: Response | None, state: EngineState = _START) -> View:
        view = View(request, response, self.profile, families=self._families, owners=state.owners)
        if self._memories:
            view.recall = lambda name: self._memories[name].recall(state.remembered, view)
        if self._shadow and response:
            attach_shadow(self._shadow, state.shadow, view)
        return view

    def _having_seen(self, state: EngineState, view: View) -> EngineState:
        remembered = state.remembered
        for memory in self._memories.values():
            remembered = memory.after(remembered, view)
        return EngineState(state.counts, owners_after(view, self.profile.login), remembered, view.shadow.get("after"))

    def _transform(self, rule: CompiledRule, view: View, native: Response) -> tuple[Response, float]:
        draft = ResponseDraft(view, native, self.facts.signing_key)
        try:
            rule.transform(draft)
            return wire.finish(draft), draft.delay
        except EngineError as error:
            raise EngineError(f'rule "{rule.name}" on {view.method} {view.path[:80]}: {error}') from None


def _identity(rule: CompiledRule, view: View) -> dict[str, Any]:
    return {name: None if (value := get(view)) is MISSING else value for name, get in rule.identity.items()}
