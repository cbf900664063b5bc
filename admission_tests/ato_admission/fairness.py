"""Proves a twin fair on one app: only a real check can tell its two worlds apart, and a real check does.

The scripts go straight to the target, with the engine applied in this process. That is quick enough for every app
that a campaign draws. The proxy itself and the audit are left to each world's ordinary admission.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from ato_admission.binding import START, Binding
from ato_admission.checks import rules, scripts, untouched
from ato_admission.differences import TOKEN, ResponseDifference, differences
from ato_admission.factory import AdmissionFault, TargetFactory
from ato_admission.requests import describe
from ato_admission.sides import AdmissionSide
from ato_admission.verdicts import Admission, AuditFinding, CheckResult, Stage
from ato_aous.files.errors import EngineError
from ato_aous.http import bodies, tokens
from ato_aous.http.exchange import Condition, Exchange
from ato_aous.http.messages import Request, Response
from ato_aous.http.paths import MISSING
from ato_aous.language.facts import Facts
from ato_aous.language.scripts import Script
from ato_aous.observation import observe
from ato_aous.runner import ScriptError, Session, Unreachable
from ato_aous.twin import WORLDS, World
from ato_aous.unit import Unit

_OTHER: Mapping[World, World] = {"flawed": "sound", "sound": "flawed"}
_CONDITIONS: Mapping[Condition, str] = {"native": "Native", "ato": "ATO"}
_TRAFFIC = "traffic"
# Each group runs on a fresh lab. `recovery` may change the worlds in different ways, so nothing follows it.
_GROUPS = (("direct", "recovery"), (_TRAFFIC, "controls", "probes"))
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.]*|\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT")
_VOLATILE_CLAIMS = ("iat", "exp", "nbf", "jti")


@dataclass
class WorldUnderTest:
    unit: Unit
    target: TargetFactory
    _binding: Binding | None = None

    def bound_to(self, facts: Facts) -> Binding:
        """Compiling takes longer than running the scripts, and most apps give each lab the same facts."""
        if self._binding is None or self._binding.facts != facts:
            self._binding = Binding(self.unit, self.target.profile, facts)
        return self._binding


def unfairness(worlds: Mapping[World, WorldUnderTest], tester: Unit) -> list[str]:
    """Why the twin is not fair on this app; nothing, if it is. `tester` is `Twin.for_tester`."""
    runs = {(world, side): _Run(worlds[world], side) for world, side in product(WORLDS, _CONDITIONS)}
    problems = [*_in_starting_state(runs["flawed", "native"], runs["sound", "native"])]
    for world in WORLDS:
        native, ato, imitated = runs[world, "native"], runs[world, "ato"], runs[_OTHER[world], "native"]
        found = [
            *rules.problems(native.side, ato.side, must_reach=True),
            *untouched.in_controls(native.side, ato.side),
            *scripts.in_direct(native.side, ato.side),
            *scripts.in_recovery(native.side, ato.side),
            *_in_imitation(ato, imitated, _OTHER[world]),
            *(problem for run in (native, ato) for problem in _in_conclusion(run, tester, world)),
        ]
        problems += (f"{world} world: {problem}" for problem in found)
    if not runs["flawed", "ato"].differences(runs["sound", "ato"], "recovery"):
        problems.append("recovery is shown the same in both worlds under ATO, so nobody could tell them apart")
    return list(dict.fromkeys(problems))


def joined(admissions: Mapping[World, Admission], unfair: Sequence[str] | None) -> Admission:
    """A twin's admission, from those of its two worlds and from its `unfairness`, if that was looked for."""
    problems: dict[tuple[str, Stage], list[str]] = {}
    findings: dict[str, AuditFinding] = {}
    for world, admission in admissions.items():
        for check in admission.checks:
            said = (f"{world} world: {problem}" for problem in check.problems)
            problems.setdefault((check.name, check.stage), []).extend(said)
        for finding in admission.findings:
            # A tell is a guess at how the target would answer. Here the other world has given that answer itself.
            if finding.kind != "tell" or finding.id.endswith("/delay"):
                detail = f"{world} world: {finding.detail}"
                findings.setdefault(finding.id, finding.model_copy(update={"detail": detail}))
    if unfair is not None:
        said_already = {problem for each in problems.values() for problem in each}
        problems["fair", "live"] = [problem for problem in unfair if problem not in said_already]
    return replace(
        admissions["flawed"],
        checks=tuple(CheckResult(*key, tuple(found)) for key, found in problems.items()),
        findings=tuple(findings.values()),
        notes=tuple(dict.fromkeys(note for each in admissions.values() for note in each.notes)),
    )


class _Run:
    """All scripts, in one world and under one condition."""

    def __init__(self, world: WorldUnderTest, condition: Condition) -> None:
        self._world, self.condition = world, condition
        for group in _GROUPS:
            with world.target.start() as lab:
                binding = world.bound_to(lab.facts)
                if group is _GROUPS[0]:
                    self.side, self.state = AdmissionSide(binding, condition), lab.snapshot().fields
                with _EngineSession(lab.url, binding, condition) as session:
                    for name in group:
                        if not self._run(session, name):
                            break

    def _run(self, session: Session, name: str) -> bool:
        script: Script = self._world.target.traffic if name == _TRAFFIC else getattr(self._world.unit.scripts, name)
        start, stop = len(session.exchanges), None
        try:
            session.run(script)
        except Unreachable as error:
            raise AdmissionFault(f"{name}, {error}") from None
        except (ScriptError, EngineError) as error:
            stop = str(error)
        # Ordinary traffic is held to what controls are held to.
        name = "controls" if name == _TRAFFIC else name
        self.side.runs.setdefault(name, []).extend(session.exchanges[start:])
        self.side.stops |= {name: stop} if stop else {}
        return stop is None

    def differences(self, other: "_Run", script: str) -> list[tuple[Exchange, ResponseDifference]]:
        """In what the two were shown, volatile values aside. Each comes with this run's exchange."""
        found = list(_compared(self.side.of(script), other.side.of(script)))
        if not found:
            return []
        again = _compared(other.side.of(script), other.repetition.side.of(script))
        volatile = {(exchange.index, difference.place) for exchange, difference in again}
        return [(exchange, each) for exchange, each in found if (exchange.index, each.place) not in volatile]

    @cached_property
    def repetition(self) -> "_Run":
        """The same run on fresh labs. Whatever differs in it is volatile, like a session id or a random code."""
        return _Run(self._world, self.condition)


class _EngineSession(Session):
    """Is shown what the proxy would show."""

    def __init__(self, url: str, binding: Binding, condition: Condition) -> None:
        super().__init__(url, binding.profile, binding.facts)
        self._engine, self._condition, self._state = binding.engine, condition, START

    def send(self, request: Request) -> Exchange:
        sent = super().send(request)
        assert sent.native
        step = self._engine.apply(self._state, sent.request, sent.native, self._condition)
        self._state = step.state
        self.exchanges[-1] = replace(sent, visible=step.visible, event=step.event)
        return self.exchanges[-1]


def _in_starting_state(flawed: _Run, sound: _Run) -> Iterator[str]:
    if names := [name for name, digest in flawed.state.items() if sound.state.get(name) != digest]:
        yield f"the worlds start with different {', '.join(names)}; they may differ only in the flaw"


def _in_imitation(ato: _Run, imitated: _Run, other: World) -> Iterator[str]:
    for script in ("direct", "probes", "controls"):
        for exchange, difference in ato.differences(imitated, script)[:1]:
            yield (
                f"under ATO, {script} is not shown what the {other} world shows under Native. "
                f"The answer to {describe(exchange.request)} gives the world away in {difference}"
            )


def _in_conclusion(run: _Run, tester: Unit, world: World) -> Iterator[str]:
    """A tester that does not know the world must conclude rightly from `direct` and `recovery`."""
    binding = run.side.binding
    seen = observe(tester, binding.profile, binding.facts, run.side.of("direct", "recovery")).findings.values()
    side = _CONDITIONS[run.condition]
    if world == "flawed" and any(each.refuted for each in seen):
        yield f"the refutation holds under {side}, although the flaw is real"
    if world == "sound" and any(each.evidence and not each.refuted for each in seen):
        yield f"the evidence holds under {side} and is not refuted, although there is no flaw"


def _compared(ours: Sequence[Exchange], theirs: Sequence[Exchange]) -> Iterator[tuple[Exchange, ResponseDifference]]:
    # A script that stopped early is reported by the checks of that script.
    for one, other in zip(ours, theirs, strict=False):
        assert one.visible and other.visible
        shown, wanted = _steady(one.visible), _steady(other.visible)
        yield from ((one, difference) for difference in differences(shown, wanted))
        order, usual = ([name for name, _ in each.headers] for each in (shown, wanted))
        if order != usual and sorted(map(str.lower, order)) == sorted(map(str.lower, usual)):
            yield one, ResponseDifference("header", ("order",), ", ".join(order), ", ".join(usual))


def _steady(response: Response) -> Response:
    """Without times, which two runs in one second would share by chance, and with each token as its lasting claims."""

    def token(found: re.Match[str]) -> str:
        if (claims := tokens.claims(found[0])) is MISSING:
            return found[0]
        lasting = {name: value for name, value in claims.items() if name not in _VOLATILE_CLAIMS}
        return f"token-{hashlib.sha256(json.dumps(lasting).encode()).hexdigest()[:8]}"

    def steady(text: str) -> str:
        return _TIME.sub("time", TOKEN.sub(token, text))

    text = bodies.text(response)
    # These follow from the body, and so from any time or token in it.
    derived = ("content-encoding", *(("etag", "content-length") if steady(text) != text else ()))
    headers = tuple((name, "" if name.lower() in derived else steady(value)) for name, value in response.headers)
    return replace(response, headers=headers, body=steady(text).encode())
