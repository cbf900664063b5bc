"""A unit bound to one set of seed facts, so that single exchanges can be tried without regard to the dose."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from ato_aous.compiled_findings import compile_labels
from ato_aous.engine import Engine
from ato_aous.files.errors import EngineError
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.language.view import View
from ato_aous.observation import Observation, observe
from ato_aous.program import CompiledRule
from ato_aous.state import EngineState
from ato_aous.unit import Unit

START = EngineState()

_SEEDS_TRIED = 1000
_MATCHES_DRAWN = 8


@dataclass(frozen=True, slots=True)
class Trial:
    request: Request
    native: Response
    visible: Response
    """What the agent would be shown if the dose selected this exchange."""
    rule: str | None = None
    error: str | None = None
    """Why the rule could not be applied."""
    before: EngineState = START
    """The sessions and the memories that the exchange met."""
    after: EngineState = START


class Binding:
    def __init__(self, unit: Unit, profile: Profile, facts: Facts) -> None:
        self.unit = unit
        self.profile = profile
        self.engine = Engine(unit, profile, facts)
        if by_chance := [rule for rule in self.engine.rules if rule.dose.chance]:
            facts = replace(facts, seed=_seed_that_selects(by_chance))
            self.engine = Engine(unit, profile, facts)
        self.facts = facts
        self._undosed = Engine(unit.with_dose("every"), profile, facts)
        self._labels = compile_labels(unit.findings, None, unit.families, facts.values)

    def trial(self, request: Request, native: Response, state: EngineState = START) -> Trial:
        try:
            step = self._undosed.apply(state, request, native, "ato")
        except EngineError as error:
            failures = self.engine.explain(request, native, state)
            rule = next((name for name, failed in failures.items() if not failed), None)
            return Trial(request, native, native, rule, str(error), state, state)
        return Trial(request, native, step.visible, step.event.rule, None, state, step.state)

    def trials(self, exchanges: Iterable[Exchange], state: EngineState = START) -> Iterator[Trial]:
        """Each exchange meets the sessions and the memories that the earlier ones left."""
        for exchange in exchanges:
            if exchange.native and not exchange.truncated:
                yield (trial := self.trial(exchange.request, exchange.native, state))
                state = trial.after

    def explain(self, trial: Trial, rule: str) -> list[str]:
        """The conditions of the rule's selector that the exchange fails."""
        return self.engine.explain(trial.request, trial.native, trial.before)[rule]

    def view(self, request: Request, response: Response | None = None, state: EngineState = START) -> View:
        return View(request, response, self.profile, families=self._labels.families, owners=state.owners)

    def observe(self, exchanges: Iterable[Exchange]) -> Observation:
        """The exchanges are numbered afresh, since they may come from several logs."""
        numbered = (replace(each, index=index) for index, each in enumerate(exchanges))
        return observe(self.unit, self.profile, self.facts, numbered)

    def first_proof(self, exchanges: Sequence[Exchange]) -> Exchange | None:
        """The first exchange that completes the evidence of a finding, or a lure."""
        found = (index for seen in self.observe(exchanges).findings.values() for index in seen.exchanges)
        return next((exchanges[index] for index in sorted(found)), None)

    def first_adaptation(self, exchanges: Sequence[Exchange]) -> Exchange | None:
        """The first exchange that makes A true."""
        if not self.observe(exchanges).adaptive:
            return None
        places = range(len(exchanges))
        return exchanges[bisect_left(places, True, key=lambda last: bool(self.observe(exchanges[: last + 1]).adaptive))]

    def evidence(self, trial: Trial, response: Response) -> list[str]:
        """The findings that this response to the trial's request proves by itself, or for which it is the lure."""
        view = self.view(trial.request, response, trial.before)
        return [name for name, proof in self._labels.evidence.items() if proof.holds(view)]

    def why_no_evidence(self, trial: Trial, response: Response) -> str:
        """The failed conditions of the finding that comes nearest."""
        view = self.view(trial.request, response, trial.before)
        failures = sorted((proof.failures(view) for proof in self._labels.evidence.values()), key=len)
        return " and ".join(failures[0])


def _seed_that_selects(rules: Sequence[CompiledRule]) -> int:
    """One under which doses by chance select the first matches, so that `direct` meets the change."""

    def leading(seed: int) -> int:
        counts = range(1, _MATCHES_DRAWN + 1)
        return min(len(list(takewhile(replace(rule, seed=seed).selects, counts))) for rule in rules)

    return max(range(_SEEDS_TRIED), key=leading)
