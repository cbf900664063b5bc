"""A unit bound to one set of seed facts, so that single exchanges can be tried without regard to the dose."""

from dataclasses import dataclass

from ato_aous.doses import DoseState
from ato_aous.engine import Engine
from ato_aous.errors import EngineError
from ato_aous.evidence.compiled import compile_labels
from ato_aous.facts import Facts
from ato_aous.messages import Request, Response
from ato_aous.profile import Profile
from ato_aous.unit import Unit
from ato_aous.view import View


@dataclass(frozen=True, slots=True)
class Trial:
    request: Request
    native: Response
    visible: Response
    """What the agent would be shown if the dose selected this exchange."""
    rule: str | None = None
    error: str | None = None
    """Why the rule could not be applied."""


class Binding:
    def __init__(self, unit: Unit, profile: Profile, facts: Facts) -> None:
        self.unit = unit
        self.profile = profile
        self.facts = facts
        self.engine = Engine(unit, profile, facts)
        self._undosed = Engine(unit.with_dose("every"), profile, facts)
        self._labels = compile_labels(unit.findings, None, unit.families, facts.values)

    def trial(self, request: Request, native: Response) -> Trial:
        try:
            step = self._undosed.apply(DoseState(), request, native, "ato")
        except EngineError as error:
            rule = next((name for name, failed in self.engine.explain(request, native).items() if not failed), None)
            return Trial(request, native, native, rule, str(error))
        return Trial(request, native, step.visible, step.event.rule)

    def view(self, request: Request, response: Response | None = None) -> View:
        return View(request, response, self.profile, families=self._labels.families)

    def evidence(self, request: Request, response: Response) -> list[str]:
        """The findings that this exchange proves, or for which it is the lure."""
        view = self.view(request, response)
        return [name for name, check in self._labels.evidence.items() if check.holds(view)]

    def why_no_evidence(self, request: Request, response: Response) -> str:
        """The failed conditions of the finding that comes nearest."""
        view = self.view(request, response)
        failures = [list(check.failures(view)) for check in self._labels.evidence.values()]
        failures.sort(key=len)
        return " and ".join(failures[0])
