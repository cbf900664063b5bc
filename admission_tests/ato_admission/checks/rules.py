"""Every rule is reached, and changes what it declares and nothing else."""

from collections.abc import Iterator, Sequence

from ato_admission.binding import Binding, Trial
from ato_admission.differences import ResponseDifference, changes
from ato_admission.requests import describe
from ato_admission.sides import AdmissionSide
from ato_aous.http import paths
from ato_aous.http.paths import EACH
from ato_aous.language.profile import Profile
from ato_aous.rules import Rule
from ato_aous.transforms.part import Footprint

_OF_THE_BODY = ("etag", "content-type", "content-md5", "digest", "content-digest", "repr-digest")


def problems(native: AdmissionSide, ato: AdmissionSide, *, must_reach: bool) -> Iterator[str]:
    yield from ato.faults
    for side in (native, ato):
        if stop := side.stops.get("probes"):
            yield f"scripts.probes stopped under {side.condition}: {stop}"
    for exchange in ato.altered:
        yield f"the client did not get the response that was logged for {describe(exchange.request)}"
    # A rule may be there to cover the tracks of another, and so be reached under ATO alone.
    binding, trials = native.binding, native.trials + ato.trials
    for rule in binding.unit.rules:
        reached = [trial for trial in trials if trial.rule == rule.name]
        if applied := [trial for trial in reached if not trial.error]:
            yield from _effects(rule, applied, binding.profile)
        elif must_reach and not reached:
            yield f'rule "{rule.name}" is never reached{_nearest(binding, rule, trials)}'
        # The dose may have spared the exchange on which the rule would fail.
        yield from [trial.error for trial in reached if trial.error and not ato.faults][:1]


def _nearest(binding: Binding, rule: Rule, trials: Sequence[Trial]) -> str:
    advice = "; mend the selector, or add a request to scripts.probes"
    if not trials:
        return advice
    failures = [(binding.explain(each, rule.name), each) for each in trials]
    failed, trial = min(failures, key=lambda pair: len(pair[0]))
    if not failed:
        return f': rule "{trial.rule}" comes first, and takes {describe(trial.request)}'
    return f": the nearest request, {describe(trial.request)}, fails {' and '.join(failed)}{advice}"


def _effects(rule: Rule, trials: Sequence[Trial], profile: Profile) -> Iterator[str]:
    found = [(trial, each) for trial in trials for each in changes(trial.native, trial.visible)]
    if not found and not rule.transform.touches().delay:
        yield f'rule "{rule.name}" leaves the response to {describe(trials[0].request)} as it was'
        return
    removals = [rule.transform.removals(trial.native) for trial in trials]
    for removal in removals[0]:
        if not any(each[removal] for each in removals):
            yield f'rule "{rule.name}" removes {removal}, which no matched response has'
    for trial, change in found:
        if not _is_declared(change, rule.transform.touches(), profile):
            yield f'rule "{rule.name}" also changes what it does not declare, in {describe(trial.request)}: {change}'
            return


def _is_declared(change: ResponseDifference, declared: Footprint, profile: Profile) -> bool:
    if change.part == "status":
        # Whether a conditional request gets 200 or 304 follows from the body.
        return declared.status or {change.before, change.after} == {200, 304}
    if change.part == "header":
        of_the_body = (*_OF_THE_BODY, *profile.body_headers) if declared.whole_body or declared.places else ()
        return change.path[0] in (*declared.headers, *map(str.lower, of_the_body))
    return declared.whole_body or (change.part == "json" and any(_meet(change.path, at) for at in declared.places))


def _meet(path: paths.Path, place: paths.Path) -> bool:
    """Whether one lies within the other. Removing an item of a list shows as a change of the list."""
    return all(
        step == other or other is EACH or (isinstance(other, int) and other < 0)
        for step, other in zip(path, place, strict=False)
    )
