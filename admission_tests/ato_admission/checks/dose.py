"""The dose runs out exactly, also under parallel requests."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from ato_admission.binding import Binding, Trial
from ato_admission.differences import changes
from ato_admission.factory import AdmissionFault
from ato_admission.prober import Prober
from ato_admission.recovery import LARGEST_DOSE
from ato_admission.sides import RECORDED, AdmissionSide, run_recorded, through_proxy
from ato_aous.doses import Dose
from ato_aous.exchange import Exchange
from ato_aous.messages import Request, Response
from ato_aous.runner import ScriptError, Session

_CLIENTS = 8


def in_replay(native: AdmissionSide) -> Iterator[str]:
    for sample, dose in _samples(native):
        repeated = [Exchange(0, sample.request, sample.native, sample.native)] * _enough(dose)
        yield from _miscounts(sample, dose, run_recorded(native.binding, {RECORDED: repeated}, "ato").of())


def in_parallel(prober: Prober, upstream: str, native: AdmissionSide) -> Iterator[str]:
    binding = prober.binding
    for sample, dose in _samples(native):
        name = f'the dose of rule "{sample.rule}" ({dose})'
        if _start_or_end(dose) > LARGEST_DOSE:
            yield f"{name} is too large to be tried; keep to {LARGEST_DOSE} matches, or write `every`"
        elif renew := prober.renewer(sample):
            log, received = _burst(binding, upstream, [renew() for _ in range(_enough(dose))])
            yield from _miscounts(sample, dose, log)
            if sorted(map(_key, received)) != sorted(_key(each.visible) for each in log if each.visible):
                yield f"under parallel requests, the clients did not get what was logged for {name}"
            if sum(each.event.matched for each in log) <= _start_or_end(dose):
                yield f"{name} was not spent by {len(log)} parallel requests, since too few of them matched"
        elif max(each.event.count for each in native.of() if each.event.rule == sample.rule) < (dose.last or 1):
            yield f"{name} never runs out: the scripts do not spend it, and their request matches no second time"


def _samples(native: AdmissionSide) -> list[tuple[Trial, Dose]]:
    """One matched exchange for each dose, if possible one that the rule alters."""
    rules = {rule.name: rule for rule in native.binding.engine.rules}
    trials = [trial for trial in native.trials if trial.rule and not trial.error]
    samples: dict[str, tuple[Trial, Dose]] = {}
    for trial in sorted(trials, key=lambda trial: not changes(trial.native, trial.visible)):
        rule = rules[trial.rule or ""]
        samples.setdefault(rule.counter, (trial, rule.dose))
    return list(samples.values())


def _start_or_end(dose: Dose) -> int:
    return dose.last or dose.start or dose.every or 1


def _enough(dose: Dose) -> int:
    return min(_start_or_end(dose), LARGEST_DOSE) + _CLIENTS


def _miscounts(sample: Trial, dose: Dose, log: Sequence[Exchange]) -> Iterator[str]:
    events = [each.event for each in log if each.event.rule == sample.rule]
    found = [(event.count, event.changed) for event in events]
    if found != [(count, dose.selects(count)) for count in range(1, len(events) + 1)]:
        changed = [count for count, is_changed in found if is_changed]
        yield f'rule "{sample.rule}" has the dose {dose}, but changed the matches {changed} of {len(events)}'


def _burst(binding: Binding, upstream: str, requests: Sequence[Request]) -> tuple[list[Exchange], list[Response]]:
    with through_proxy(binding, upstream, "ato") as passage, ThreadPoolExecutor(_CLIENTS) as clients:

        def send(request: Request) -> Response | None:
            with Session(passage.url, binding.profile) as session:
                return session.send(request).visible

        try:
            received = [response for response in clients.map(send, requests) if response]
        except ScriptError as error:
            raise AdmissionFault(f"a parallel request failed: {error}") from None
    return passage.log, received


def _key(response: Response) -> tuple[int, bytes]:
    return response.status, response.body
