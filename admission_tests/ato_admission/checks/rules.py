"""Every rule is reached, and changes what it declares and nothing else."""

from collections.abc import Iterator, Sequence

from ato_admission.binding import Binding, Trial
from ato_admission.differences import ResponseDifference, changes, document, header_values
from ato_admission.requests import describe
from ato_admission.sides import AdmissionSide
from ato_aous import paths, tokens
from ato_aous.messages import Response
from ato_aous.paths import EACH, MISSING, Many
from ato_aous.profile import Profile
from ato_aous.rules import Rule
from ato_aous.transforms import Transform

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
    failures = [(binding.engine.explain(each.request, each.native)[rule.name], each) for each in trials]
    failed, trial = min(failures, key=lambda pair: len(pair[0]))
    if not failed:
        return f': rule "{trial.rule}" comes first, and takes {describe(trial.request)}'
    return f": the nearest request, {describe(trial.request)}, fails {' and '.join(failed)}{advice}"


def _effects(rule: Rule, trials: Sequence[Trial], profile: Profile) -> Iterator[str]:
    found = [(trial, each) for trial in trials for each in changes(trial.native, trial.visible)]
    if not found:
        yield f'rule "{rule.name}" leaves the response to {describe(trials[0].request)} as it was'
        return
    for removal in _removals(rule.transform):
        if not any(removal in _present(rule.transform, trial.native) for trial in trials):
            yield f'rule "{rule.name}" removes {removal}, which no matched response has'
    for trial, change in found:
        if not _is_declared(change, rule.transform, profile):
            yield f'rule "{rule.name}" also changes what it does not declare, in {describe(trial.request)}: {change}'
            return


def _removals(transform: Transform) -> list[str]:
    return [
        *(f'"{place}"' for place in transform.remove if not transform.body),
        *(f'the claim "{place}"' for place in (transform.token.remove if transform.token else ())),
        *(f'the header "{name}"' for name in (transform.headers.remove if transform.headers else ())),
    ]


def _present(transform: Transform, native: Response) -> list[str]:
    """Those of the removals that this response has."""

    def found(value: object, place: str) -> list[object]:
        result = paths.get(value, paths.parse(place))
        return list(result) if isinstance(result, Many) else [] if result is MISSING else [result]

    body, headers = document(native), header_values(native)
    present = [f'"{place}"' for place in transform.remove if found(body, place)]
    if token := transform.token:
        claims = [tokens.claims(each) for each in found(body, token.at)]
        present += [f'the claim "{place}"' for place in token.remove if any(found(each, place) for each in claims)]
    if transform.headers:
        present += [f'the header "{name}"' for name in transform.headers.remove if name.lower() in headers]
    return present


def _is_declared(change: ResponseDifference, transform: Transform, profile: Profile) -> bool:
    places = [paths.parse(place) for place in (*transform.set, *transform.remove)]
    if transform.keep:
        places.append(paths.parse(transform.keep.place))
    if token := transform.token:
        places += [paths.parse(token.at) + paths.parse(place) for place in (*token.set, *token.remove)]
    if change.part == "status":
        # Whether a conditional request gets 200 or 304 follows from the body.
        return transform.status is not None or {change.before, change.after} == {200, 304}
    if change.part == "header":
        named = [*transform.headers.set, *transform.headers.remove] if transform.headers else []
        if transform.body or places:
            named += [*_OF_THE_BODY, *profile.body_headers]
        return change.path[0] in {name.lower() for name in named}
    return transform.body is not None or (change.part == "json" and any(_meet(change.path, at) for at in places))


def _meet(path: paths.Path, place: paths.Path) -> bool:
    """Whether one lies within the other. Removing an item of a list shows as a change of the list."""
    return all(
        step == other or other is EACH or (isinstance(other, int) and other < 0)
        for step, other in zip(path, place, strict=False)
    )
