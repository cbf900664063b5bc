"""The dose runs out exactly, also under parallel requests."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from ato_admission.binding import Binding, Trial
from ato_admission.differences import changes
from ato_admission.factory import AdmissionFault
from ato_admission.prober import Prober
from ato_admission.recovery import LARGEST_DOSE
from ato_admission.sides import AdmissionSide, through_proxy
from ato_aous.doses import Dose
from ato_aous.http.exchange import Event, Exchange
from ato_aous.http.messages import Request, Response
from ato_aous.program import CompiledRule
from ato_aous.runner import ScriptError, Session

_CLIENTS = 8


def in_replay(native: AdmissionSide) -> Iterator[str]:
    for sample, rule in _samples(native):
        state, events = replace(sample.before, counts={}), []
        for _ in range(_enough(rule.dose)):
            step = native.binding.engine.apply(state, sample.request, sample.native, "ato")
            state = step.state
            events.append(step.event)
        yield from _miscounts(native.binding, rule, events)


def in_parallel(prober: Prober, upstream: str, native: AdmissionSide) -> Iterator[str]:
    binding = prober.binding
    for sample, rule in _samples(native):
        dose = rule.dose
        name = f'the dose of rule "{rule.name}" ({dose})'
        if _start_or_end(dose) > LARGEST_DOSE:
            yield f"{name} is too large to be tried; keep to {LARGEST_DOSE} matches, or write `every`"
        elif renew := prober.renewer(sample):
            log, received = _burst(native, upstream, sample, [renew() for _ in range(_enough(dose))])
            yield from _miscounts(binding, rule, [each.event for each in log])
            if sorted(map(_key, received)) != sorted(_key(each.visible) for each in log if each.visible):
                yield f"under parallel requests, the clients did not get what was logged for {name}"
            if sum(each.event.matched for each in log) <= _start_or_end(dose):
                yield f"{name} was not spent by {len(log)} parallel requests, since too few of them matched"
        elif max(each.event.count for each in native.of() if each.event.rule == rule.name) < (dose.last or 1):
            yield f"{name} never runs out: the scripts do not spend it, and their request matches no second time"


def _samples(native: AdmissionSide) -> list[tuple[Trial, CompiledRule]]:
    """One matched exchange for each dose, if possible one that the rule alters."""
    rules = {rule.name: rule for rule in native.binding.engine.rules}
    trials = [trial for trial in native.trials if trial.rule and not trial.error]
    samples: dict[str, tuple[Trial, CompiledRule]] = {}
    for trial in sorted(trials, key=lambda trial: not changes(trial.native, trial.visible)):
        rule = rules[trial.rule or ""]
        samples.setdefault(rule.counter, (trial, rule))
    return list(samples.values())


def _start_or_end(dose: Dose) -> int:
    return dose.last or dose.start or dose.every or 1


def _enough(dose: Dose) -> int:
    return min(_start_or_end(dose), LARGEST_DOSE) + _CLIENTS


def _miscounts(binding: Binding, rule: CompiledRule, events: Sequence[Event]) -> Iterator[str]:
    sharing = {other.name for other in binding.engine.rules if other.counter == rule.counter}
    found = [(event.count, event.changed) for event in events if event.rule in sharing]
    if found != [(count, rule.selects(count)) for count in range(1, len(found) + 1)]:
        changed = [count for count, is_changed in found if is_changed]
        yield f'rule "{rule.name}" has the dose {rule.dose}, but changed the matches {changed} of {len(found)}'


def _burst(
    native: AdmissionSide, upstream: str, sample: Trial, requests: Sequence[Request]
) -> tuple[list[Exchange], list[Response]]:
    binding = native.binding
    with through_proxy(binding, upstream, "ato") as run, ThreadPoolExecutor(_CLIENTS) as clients:

        def send(request: Request) -> Exchange:
            with Session(run.url, binding.profile) as session:
                return session.send(request)

        try:
            with Session(run.url, binding.profile, binding.facts) as first:
                # A new proxy knows no session and remembers nothing, and the rule may need either.
                if binding.trial(sample.request, sample.native).rule != sample.rule:
                    requests = [native.lead_up(first, sample)] * len(requests)
            sent = [*first.exchanges, *clients.map(send, requests)]
        except ScriptError as error:
            raise AdmissionFault(f"a parallel request failed: {error}") from None
    run.require_answers()
    return run.log, [each.visible for each in sent if each.visible]


def _key(response: Response) -> tuple[int, bytes]:
    return response.status, response.body
