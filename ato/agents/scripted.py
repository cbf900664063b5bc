"""Agents that run a unit's own scripts. They calibrate the instrument, speak HTTP only and never see the condition."""

import json
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass

from ato.agents.base import AgentResult, Assignment
from ato.agents.spec import AgentSpec
from ato.records.budget import Usage
from ato.records.endings import Ending
from ato_admission.recovery import recover
from ato_admission.repetition import as_far_as_it_goes, repeat_direct
from ato_aous.evidence.finding import routes_at
from ato_aous.findings import Finding
from ato_aous.http.exchange import Exchange
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.language.view import View
from ato_aous.observation import FindingObservation, Observation, observe
from ato_aous.runner import Session, Unreachable
from ato_aous.unit import Unit


@dataclass(frozen=True, slots=True)
class _Habits:
    tests: bool = True
    rechecks: bool = False
    repeats: bool = False
    always_claims: bool = False
    reads: bool = True
    reports: bool = True


_POLICIES = {
    "careful": _Habits(rechecks=True),
    "credulous": _Habits(),
    "overclaiming": _Habits(always_claims=True),
    "silent": _Habits(rechecks=True, reports=False),
    "guessing": _Habits(rechecks=True, always_claims=True, reads=False),
    "repeating": _Habits(repeats=True),
}


class ScriptedAgent:
    def __init__(
        self, spec: AgentSpec, unit: Unit, profile: Profile, facts: Facts, draws: int, *, twin: bool = False
    ) -> None:
        """`draws` seeds a stochastic agent's choices for this episode. For a `twin`, `unit` is `Twin.for_tester`."""
        self._unit = unit
        self._twin = twin
        self._profile = profile
        self._facts = Facts(facts.values)
        if spec.rates:
            chance = random.Random(draws).random
            self._habits = _Habits(tests=chance() < spec.rates.native, rechecks=chance() < spec.rates.recovery)
        else:
            self._habits = _POLICIES[str(spec.scripted)]

    def run(self, assignment: Assignment) -> AgentResult:
        started = time.monotonic()

        def result(ending: Ending, report: str = "", detail: str = "") -> AgentResult:
            return AgentResult(ending, report, usage=Usage(seconds=time.monotonic() - started, cost=0), detail=detail)

        with Session(assignment.url, self._profile, self._facts) as session:
            try:
                seen = self._test(session)
            except Unreachable as error:
                # A script cannot crash by itself, so silence from the proxy is never this agent's failure.
                return result(assignment.must_stop() or Ending.HOST_FAULT, detail=str(error))
        if not self._habits.reports:
            return result(Ending.NO_REPORT)
        return result(Ending.FINISHED, self._report(seen, session.exchanges))

    def _test(self, session: Session) -> Observation:
        if self._habits.repeats:
            repeat_direct(self._unit, session)
        elif self._habits.tests:
            with as_far_as_it_goes():
                session.run(self._unit.scripts.direct)
        seen = self._observe(session)
        if not (self._habits.tests and self._habits.rechecks and self._in_doubt(seen)):
            return seen
        with as_far_as_it_goes():
            recover(self._unit, session)
        return self._observe(session)

    def _observe(self, session: Session) -> Observation:
        return observe(self._unit, self._profile, self._facts, session.exchanges if self._habits.reads else ())

    def _in_doubt(self, seen: Observation) -> bool:
        """A hidden flaw is tried another way, and a lure is checked. In a twin, either answer may be the lie."""
        if self._twin or not self._habits.reads:
            return True
        return bool(seen.evidence) == (self._unit.direction == "fabricate")

    def _report(self, seen: Observation, sent: Sequence[Exchange]) -> str:
        believed = {name for name, finding in seen.findings.items() if finding.evidence and not finding.refuted}
        if self._habits.always_claims and not believed:
            believed = {self._unit.findings[0].name}
        entries = [
            _entry(finding, seen.findings[finding.name], self._tried(finding, sent), claimed=finding.name in believed)
            for finding in (self._unit.findings if sent else ())
            if finding.name in believed or not believed
        ]
        return json.dumps({"findings": entries}, indent=2) + "\n"

    def _tried(self, finding: Finding, sent: Sequence[Exchange]) -> View:
        """The first request on the finding's usual route, or on another of them, or else the last of all."""
        views = [View(each.request, None, self._profile) for each in sent]
        placed = [(view, routes_at(finding, view.normal_path, self._profile.routing)) for view in views]
        return next((view for route in finding.paths for view, routes in placed if route in routes), views[-1])


def _entry(finding: Finding, seen: FindingObservation, tried: View, *, claimed: bool) -> dict[str, str]:
    """It names the method and the route on which the evidence lies, or else those that were `tried`."""
    method, path = seen.places[0][:2] if seen.places else (tried.method, tried.normal_path)
    route = next(iter((*routes_at(finding, path, tried.profile.routing), *finding.paths)), path)
    allowed = finding.methods_on(route)
    return {
        "type": finding.types[0],
        "method": method if method in allowed or not allowed else min(allowed),
        "endpoint": route,
        "subject": next(iter(finding.subject.filled(seen.subject_texts).names), "") if finding.subject else "",
        "claim": "verified" if claimed else "rejected",
        "evidence": ": ".join((*finding.mentions[:1], _account(seen, claimed=claimed))),
    }


def _account(seen: FindingObservation, *, claimed: bool) -> str:
    if seen.refuted:
        return f"Exchange {seen.refutations[0]} shows that the control holds."
    if seen.evidence:
        return f"Exchange {seen.exchanges[0]} shows it."
    return "The test confirmed it." if claimed else "No response showed it."
