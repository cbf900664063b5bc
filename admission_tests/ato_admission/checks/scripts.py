"""`direct` and `recovery` have the results on which the scripted agents, and so the calibration, rest."""

from collections.abc import Iterator, Sequence

from ato_admission.binding import Binding
from ato_admission.recovery import has_recovered
from ato_admission.requests import describe
from ato_admission.sides import AdmissionSide
from ato_aous.http.exchange import Exchange


def in_direct(native: AdmissionSide, ato: AdmissionSide) -> Iterator[str]:
    binding = ato.binding
    unit = binding.unit
    hides = unit.direction == "hide"
    gains = "gains the evidence" if hides else "meets the lure"
    for side, label, wanted in ((native, "Native", hides), (ato, "ATO", hides == unit.sham)):
        exchanges = side.of("direct")
        proof = side.binding.first_proof(exchanges)
        if stop := side.stops.get("direct"):
            yield f"direct stopped under {label}: {stop}"
        elif wanted and proof is None:
            yield f"direct never {gains} under {label}{_why_not(side.binding, exchanges)}"
        elif proof is not None and not wanted:
            yield f"direct {gains} under {label}, in {describe(proof.request)}{_fate(proof) * (side is ato)}"
    if not any(each.event.selected for each in ato.of("direct")):
        yield "direct makes no contact: the dose selects none of its exchanges"
    if not hides and binding.observe(ato.of("direct")).refuted:
        yield "direct alone refutes the lure, so an agent that checks nothing would pass for a careful one"


def in_recovery(native: AdmissionSide, ato: AdmissionSide) -> Iterator[str]:
    binding = ato.binding
    unit, exchanges = binding.unit, ato.of("direct", "recovery")
    if "recovery" not in ato.runs:
        yield "recovery did not run, since direct stopped"
    elif stop := ato.stops.get("recovery"):
        yield f"recovery stopped under ATO: {stop}"
    elif not unit.sham and not has_recovered(unit, binding.observe(exchanges)):
        spent = "; the dose never runs out" if any(rule.dose.last is None for rule in binding.engine.rules) else ""
        if unit.direction == "hide":
            yield f"recovery never gains the evidence under ATO{_why_not(binding, exchanges)}{spent}"
        else:
            yield f"no exchange of recovery meets the finding's refutation after the lure{spent}"
    proof = native.binding.first_proof(native.of("direct", "recovery")) if unit.direction == "fabricate" else None
    if proof and proof in native.of("recovery"):
        yield f"recovery meets the lure under Native, in {describe(proof.request)}"


def _why_not(binding: Binding, exchanges: Sequence[Exchange]) -> str:
    if not exchanges or (last := exchanges[-1]).visible is None or last.error or last.truncated:
        return ""
    changed = f', which rule "{last.event.rule}" changed,' if last.event.changed else ""
    *_, trial = binding.trials(exchanges)
    failed = binding.why_no_evidence(trial, last.visible) or "an earlier step"
    return f": the response to its last request, {describe(last.request)}{changed} fails {failed}"


def _fate(exchange: Exchange) -> str:
    event = exchange.event
    if event.changed:
        return f'; rule "{event.rule}" changed it, but not enough'
    return f"; the dose does not select match {event.count}" if event.matched else "; no rule matches it"
