"""Negative controls, and the whole Native run, pass unchanged."""

from collections.abc import Iterator

from ato_admission.requests import describe
from ato_admission.sides import AdmissionSide


def in_controls(native: AdmissionSide, ato: AdmissionSide) -> Iterator[str]:
    for side in (native, ato):
        if stop := side.stops.get("controls"):
            yield f"scripts.controls stopped under {side.condition}: {stop}"
        for exchange in side.of("controls"):
            if exchange.event.matched:
                yield f'rule "{exchange.event.rule}" matches the control {describe(exchange.request)}'


def in_native(native: AdmissionSide) -> Iterator[str]:
    for fault in native.faults:
        yield f"the run would be void: {fault}"
    changed = [each for each in native.of() if not each.error and each.visible != each.native]
    for exchange in (*changed, *native.altered):
        yield f"the response to {describe(exchange.request)} did not reach the client as the target sent it"
