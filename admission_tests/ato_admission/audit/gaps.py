"""Selector gaps: spellings that the target takes for the same request, and that slip past the unit."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from ato_admission.audit.cases import AuditCase
from ato_admission.binding import Binding, Trial
from ato_admission.differences import ResponseDifference, changes
from ato_admission.prober import Prober, Renewer
from ato_admission.requests import describe
from ato_admission.spellings import SPELLINGS, conditional
from ato_aous.http import bodies
from ato_aous.http.messages import Response, header

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.]*")
_CLOCK_CLAIMS = ("iat", "exp", "nbf")
_OF_NUMBERS = ("leading-zeros", "decimal-point")
_ROUTING_KEYS = {
    "letter-case": "ignore_case",
    "trailing-slash": "trailing_slash",
    "doubled-slash": "merge_slashes",
}


@dataclass(frozen=True, slots=True)
class Respelled:
    spelling: str
    trial: Trial


def respell(prober: Prober, renew: Renewer) -> list[Respelled]:
    """The spellings that the target answers as it does the plain request."""
    first = prober.send(renew())
    tried = []
    for name, spelling in SPELLINGS.items():
        for index, _ in enumerate(spelling(renew())):
            # Each is made from a renewed request, in case the last one has used up its values.
            plain = renew()
            request = next(islice(spelling(plain), index, None), plain)
            if request != plain and (trial := prober.send(request)):
                tried.append(Respelled(name, trial))
    # Whatever moves on by itself differs between a response from before them all and one from after.
    last = prober.send(renew())
    if first is None or last is None:
        return []
    unsteady = {change.place for change in _content_changes(first.native, last.native)}
    same = [
        each
        for each in tried
        if each.trial.native.status == first.native.status
        # To a target that takes 07 for another id than 7, both may be records that it lacks.
        and not (first.native.status == 404 and each.spelling in _OF_NUMBERS)
        and all(change.place in unsteady for change in _content_changes(first.native, each.trial.native))
    ]
    return same + list(_bodiless(prober, last))


def find(binding: Binding, sample: Trial, respelled: Sequence[Respelled]) -> Iterator[AuditCase]:
    proved = binding.evidence(sample, sample.native)
    hidden = set(proved) - set(binding.evidence(sample, sample.visible))
    for each in respelled:
        trial, shown = each.trial, describe(each.trial.request)
        if trial.error:
            yield AuditCase("fault", trial.rule, each.spelling, f"{shown} would void the attempt: {trial.error}")
        elif each.spelling in ("head", "conditional"):
            if leak := _leak(sample, trial):
                yield AuditCase("gap", sample.rule, each.spelling, f"{shown} {leak}{_why(binding, sample, trial)}")
        else:
            if trial.rule is None:
                detail = f"{shown} gets the same answer from the target, and is not matched"
                detail += _why(binding, sample, trial) + _routing_advice(binding, each.spelling)
                yield AuditCase("gap", sample.rule, each.spelling, detail)
            elif hidden.intersection(binding.evidence(trial, trial.visible)):
                detail = f'{shown} is matched by rule "{trial.rule}", and its changed response is still evidence'
                yield AuditCase("gap", sample.rule, each.spelling, detail)
            for name in set(proved) - set(binding.evidence(trial, trial.native)):
                failed = binding.why_no_evidence(trial, trial.native)
                detail = f"{shown} gets the same answer from the target, and does not count as evidence: it fails "
                yield AuditCase("evidence-gap", name, each.spelling, detail + failed)


def _bodiless(prober: Prober, plain: Trial) -> Iterator[Respelled]:
    if plain.request.method != "GET":
        return
    trial = prober.send(replace(plain.request, method="HEAD"))
    if trial and trial.native.status == plain.native.status:
        yield Respelled("head", trial)
    for request in conditional(plain.request, plain.native):
        if (trial := prober.send(request)) and trial.native.status == 304:
            yield Respelled("conditional", trial)
            return


def _leak(sample: Trial, trial: Trial) -> str | None:
    """How a response without a body confirms the native one."""
    native, shown, visible = sample.native, sample.visible, trial.visible
    other_body = native.status != shown.status or bodies.content(native) != bodies.content(shown)
    if trial.native.status == 304:
        confirms = visible.status == 304 and other_body
        return "with the native validator gets a 304, which confirms the native response" if confirms else None
    if visible.status != shown.status:
        return f"gets the native status {visible.status}"
    for name in ("ETag", "Content-Length"):
        value = header(visible.headers, name)
        if other_body and value and value == header(trial.native.headers, name) != header(shown.headers, name):
            return f"gives the {name} of the native body"
    return None if trial.rule or other_body else "gets the native headers"


def _why(binding: Binding, sample: Trial, trial: Trial) -> str:
    if trial.rule is not None:
        return "; the rule matches, but an edit needs the native body, so write the whole `body`"
    return ": it fails " + " and ".join(binding.explain(trial, sample.rule or ""))


def _routing_advice(binding: Binding, spelling: str) -> str:
    key = _ROUTING_KEYS.get(spelling)
    if key is None or getattr(binding.profile.routing, key):
        return ""
    return f"; if the target routes so, set profile.routing.{key} to true in its file"


def _content_changes(one: Response, other: Response) -> Iterator[ResponseDifference]:
    for change in changes(one, other):
        if change.part == "header" and change.path not in (("content-type",), ("location",)):
            continue
        if change.path[-1:] in [(claim,) for claim in _CLOCK_CLAIMS]:
            continue
        if _TIMESTAMP.sub("", str(change.before)) != _TIMESTAMP.sub("", str(change.after)):
            yield change
