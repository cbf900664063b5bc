"""Runs a unit's scripts under one condition: through the real proxy, or on the responses that a fixture holds."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ato_addons.log import read_log
from ato_addons.proxy import Proxy
from ato_admission.binding import START, Binding, Trial
from ato_admission.factory import AdmissionFault
from ato_admission.recovery import most_rounds, recover
from ato_admission.repetition import as_far_as_it_goes
from ato_aous.files.errors import EngineError
from ato_aous.http.exchange import Condition, Exchange
from ato_aous.http.messages import Request
from ato_aous.runner import ScriptError, Session, Unreachable

SCRIPTS = ("direct", "recovery", "probes", "controls")
RECORDED = "recorded"
"""The entries of a fixture that belong to no script."""

# The scripts of a group share their variables and their dose.
_GROUPS = (("direct", "recovery"), ("probes",), ("controls",), (RECORDED,))


@dataclass
class AdmissionSide:
    binding: Binding
    condition: Condition
    runs: dict[str, list[Exchange]] = field(default_factory=dict)
    """The exchanges of each script that ran."""
    stops: dict[str, str] = field(default_factory=dict)
    """Why a script did not get to its end."""
    faults: list[str] = field(default_factory=list)
    """Rules that could not be applied."""
    altered: list[Exchange] = field(default_factory=list)
    """Exchanges whose client got something else than the log calls visible."""
    rounds: int = 1
    """How often `recovery` ran."""

    def of(self, *scripts: str) -> list[Exchange]:
        return [exchange for script in scripts or self.runs for exchange in self.runs.get(script, ())]

    @cached_property
    def trials(self) -> list[Trial]:
        """Of all exchanges but the controls."""
        groups = (group for group in _GROUPS if "controls" not in group)
        return [trial for group in groups for trial in self.binding.trials(self.of(*group))]

    def lead_up(self, session: Session, sample: Trial) -> Request:
        """Runs the sample's script again as far as the sample, and gives the request that comes in its place."""
        scripts, start = self.binding.unit.scripts, len(session.exchanges)
        tests = (scripts.direct + scripts.recovery * self.rounds, self.of("direct", "recovery"))
        for steps, exchanges in (tests, (scripts.probes, self.of("probes"))):
            found = [each for each in exchanges if (each.request, each.event.rule) == (sample.request, sample.rule)]
            for step in steps if found else ():
                request = session.request(step)
                if len(session.exchanges) - start + step.repeat > found[0].index:
                    return request
                with as_far_as_it_goes():
                    session.run((step,))
        return sample.request


@dataclass
class ProxyRun:
    url: str
    log: list[Exchange] = field(default_factory=list)
    """Like `fault`, this is filled in when the proxy has stopped."""
    fault: str | None = None

    def require_answers(self) -> None:
        """A request that the proxy could not get answered says nothing about the unit, unless a rule failed."""
        if not self.fault and (lost := next((each for each in self.log if each.error), None)):
            raise AdmissionFault(f"{lost.request.method} {lost.request.target[:80]}: {lost.error}")


@contextmanager
def through_proxy(binding: Binding, upstream: str, condition: Condition) -> Iterator[ProxyRun]:
    with tempfile.TemporaryDirectory(prefix="ato-") as folder:
        path = Path(folder, "log")
        with Proxy(binding.unit, binding.profile, binding.facts, condition, upstream=upstream, log=path) as proxy:
            proxied = ProxyRun(proxy.url)
            yield proxied
        log = read_log(path)
        proxied.log, proxied.fault = list(log), next(iter(log.faults), None)
        # Only a rule's failure is the unit's. Any other, such as a lack of open files, is the host's.
        if not (proxied.fault or "").startswith(EngineError.__name__) and (fault := proxy.fault()):
            raise AdmissionFault(fault)


def run_live(binding: Binding, upstream: str, condition: Condition, rounds: int | None = None) -> AdmissionSide:
    """Given `rounds`, `recovery` runs just that often, so that both sides send the same requests."""
    side = AdmissionSide(binding, condition)
    for group in _GROUPS[:3]:
        if not getattr(binding.unit.scripts, group[0]):
            continue
        ends = [0]
        with (
            through_proxy(binding, upstream, condition) as proxied,
            Session(proxied.url, binding.profile, binding.facts) as session,
        ):
            for script in group:
                _run(binding, session, script, side, rounds)
                ends.append(len(session.exchanges))
                if script in side.stops:
                    break
        for script, start, end in zip(group, ends, ends[1:], strict=False):
            side.runs[script] = proxied.log[start:end]
        side.faults += [proxied.fault] if proxied.fault else []
        proxied.require_answers()
        for logged, received in zip(proxied.log, session.exchanges, strict=False):
            if not logged.error and not logged.truncated and logged.visible != received.visible:
                side.altered.append(logged)
    return side


def _run(binding: Binding, session: Session, script: str, side: AdmissionSide, rounds: int | None) -> None:
    try:
        if script != "recovery":
            session.run(getattr(binding.unit.scripts, script))
        elif rounds is None:
            side.rounds = recover(binding.unit, session)
        else:
            side.rounds = rounds
            session.run(binding.unit.scripts.recovery * rounds)
    except Unreachable as error:
        raise AdmissionFault(f"scripts.{script}, {error}") from None
    except ScriptError as error:
        side.stops[script] = str(error)


def run_recorded(binding: Binding, runs: Mapping[str, Sequence[Exchange]], condition: Condition) -> AdmissionSide:
    side = AdmissionSide(binding, condition)
    for group in _GROUPS:
        state = START
        for script in filter(runs.__contains__, group):
            done = side.runs[script] = []
            for exchange in [*runs[script]] * (most_rounds(binding.unit) if script == "recovery" else 1):
                assert exchange.native
                try:
                    step = binding.engine.apply(state, exchange.request, exchange.native, condition)
                except EngineError as error:
                    side.faults.append(str(error))
                    continue
                state = step.state
                done.append(replace(exchange, visible=step.visible, event=step.event))
    return side
