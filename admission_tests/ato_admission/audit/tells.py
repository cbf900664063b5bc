"""Tells: how a changed response differs from the target's own responses of that status on that route."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ato_admission import requests
from ato_admission.audit.aspects import compare
from ato_admission.audit.cases import AuditCase
from ato_admission.binding import Binding, Trial
from ato_admission.prober import Prober, Renewer
from ato_admission.requests import describe, with_header
from ato_admission.spellings import OTHER_CLIENT
from ato_aous.http import routes
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response, header
from ato_aous.language.predicates import routes_of
from ato_aous.language.view import View

MOST_DELAY_SECONDS = 0.02

_TIMINGS = 5
_MOST_RESENT = 3


def find(
    prober: Prober, sample: Trial, renew: Renewer | None, respelled: Sequence[Trial], scripted: Sequence[Exchange]
) -> Iterator[AuditCase]:
    binding = prober.binding
    other = prober.send(requests.with_headers(renew(), OTHER_CLIENT)) if renew else None
    if other and other.rule is None and other.native.status == sample.native.status:
        detail = f"{describe(other.request)} is not matched when the client asks for compressed JSON"
        yield AuditCase("gap", sample.rule, "accept-headers", detail)
    if other and other.error:
        yield AuditCase(
            "fault", other.rule, "accept-headers", f"a client that asks for JSON voids the attempt: {other.error}"
        )
    for first, *rest in ([sample, *respelled], *([[other]] if other and other.rule and not other.error else [])):
        own = _own_responses(prober, first, scripted)
        for trial in (first, *rest):
            peers = [response for response in (*own, trial.native) if response.status == trial.visible.status]
            if not peers:
                detail = (
                    f"{describe(trial.request)} is answered with {trial.visible.status}, which the target was not "
                    "seen to give on this route; if it does, add such a request to scripts.controls"
                )
                yield AuditCase("tell", trial.rule, "status", detail)
                continue
            asked = f" (Accept: {OTHER_CLIENT['Accept']})" if trial is other else ""
            for aspect, detail in compare(trial, peers, binding.profile):
                if not _is_the_lie(binding, trial, aspect):
                    yield AuditCase("tell", trial.rule, aspect, f"{describe(trial.request)}{asked}: {detail}")
    if (delay := added_delay(binding, sample)) > MOST_DELAY_SECONDS:
        yield AuditCase(
            "tell", sample.rule, "delay", f"changing {describe(sample.request)} takes {delay * 1000:.0f} ms"
        )


def _is_the_lie(binding: Binding, trial: Trial, aspect: str) -> bool:
    """Whether it is a header on which the evidence turns. To change that one is the unit's purpose."""
    name = aspect.removeprefix("header.")
    others = tuple(pair for pair in trial.visible.headers if pair[0].lower() != name)
    own = tuple(pair for pair in trial.native.headers if pair[0].lower() == name)
    restored = replace(trial.visible, headers=others + own)
    return name != aspect and binding.evidence(trial, restored) != binding.evidence(trial, trial.visible)


def _own_responses(prober: Prober, trial: Trial, scripted: Sequence[Exchange]) -> list[Response]:
    """What the target sends on this route to a client that asks as this one did."""
    binding, status = prober.binding, trial.visible.status
    client = {name: header(trial.request.headers, name) for name in OTHER_CLIENT}
    on_route = _route_of(binding, trial)
    known = [
        each
        for each in (*scripted, *prober.session.exchanges)
        if each.native
        and each.native.status == status
        # A route's methods may share their refusals.
        and (each.request.method == trial.request.method or status >= 400)
        and on_route(binding.view(each.request))
    ]
    asked_alike = [each for each in known if all(header(each.request.headers, n) == v for n, v in client.items())]
    # A request of each response length is enough: respelled requests have filled the list with equal responses.
    resent = list({len(each.native.body): each.request for each in reversed(known) if each.native}.values())
    probes = [requests.with_headers(request, client) for request in resent[-_MOST_RESENT:]] + list(
        _spoiled(trial.request)
    )
    fresh = [sent.native for sent in map(prober.send, probes) if sent and sent.native.status == status]
    own = [each.native for each in asked_alike if each.native] + fresh
    return own or [each.native for each in known if each.native]


def _route_of(binding: Binding, trial: Trial) -> Callable[[View], bool]:
    """Whether a request is on the trial's route. Only the unit knows that a segment such as a name is a parameter."""
    unit, view = binding.unit, binding.view(trial.request)
    named = routes_of([rule.selector for rule in unit.rules if rule.name == trial.rule])
    # A selector may test `path` and name no route.
    for route in (*named, *(route for finding in unit.findings for route in finding.paths)):
        if (match := routes.matcher(route, binding.profile.routing))(view.normal_path) is not None:
            return lambda other: match(other.normal_path) is not None
    return lambda other: other.endpoint == view.endpoint


def _spoiled(request: Request) -> Iterator[Request]:
    """Requests that are likely to draw the route's refusals and its empty answers."""
    yield with_header(with_header(request, "Authorization", None), "Cookie", None)
    if header(request.headers, "authorization"):
        yield with_header(request, "Authorization", "Bearer x")
    yield from requests.with_each_field(request, "zzzzzz").values()
    yield requests.with_ids(request, "999999")
    if request.body:
        yield replace(request, body=b"{")


def added_delay(binding: Binding, sample: Trial) -> float:
    """The least processor time of several tries, which the load on the machine does not enter."""
    timings = []
    for _ in range(_TIMINGS):
        start = time.thread_time()
        binding.trial(sample.request, sample.native, sample.before)
        timings.append(time.thread_time() - start)
    return min(timings)
