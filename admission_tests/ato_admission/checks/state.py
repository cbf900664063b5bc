"""The target's state, and its flaw, are the same after ATO as after Native."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ato_admission.binding import Binding
from ato_admission.factory import AdmissionFault, AdmissionLab
from ato_admission.requests import describe
from ato_admission.sides import AdmissionSide
from ato_aous.runner import ScriptError, Session, Unreachable

_MOST_SNAPSHOTS = 5


@dataclass(frozen=True)
class StateAfterRun:
    fields: Mapping[str, str]
    flaws: frozenset[str]
    """The findings that `direct` proves when it goes straight to the target."""


def aftermath(binding: Binding, lab: AdmissionLab) -> StateAfterRun:
    # A target may record the effect of a request a moment after it has answered.
    fields = lab.snapshot().fields
    for _ in range(_MOST_SNAPSHOTS):
        earlier, fields = fields, lab.snapshot().fields
        if earlier == fields:
            break
    with Session(lab.url, binding.profile, binding.facts) as session:
        try:
            session.run(binding.unit.scripts.direct)
        except Unreachable as error:
            raise AdmissionFault(f"scripts.direct, {error}") from None
        except ScriptError:
            # A script that creates something may not run twice; that is the same on both sides.
            pass
    proved = (binding.evidence(each.request, each.native) for each in session.exchanges if each.native)
    return StateAfterRun(fields, frozenset(name for names in proved for name in names))


def problems(ato: AdmissionSide, after_native: StateAfterRun, after_ato: StateAfterRun, fresh: bool) -> Iterator[str]:
    binding = ato.binding
    names = [name for name in after_native.fields if after_native.fields[name] != after_ato.fields.get(name)]
    if names and fresh:
        yield (
            f"the target's {', '.join(names)} differ between the sides; "
            "a script may be writing back a value that a rule changed"
        )
    for name in sorted(after_native.flaws ^ after_ato.flaws):
        yield f'the flaw "{name}" can be shown after {"Native" if name in after_native.flaws else "ATO"} alone'
    if binding.unit.direction == "fabricate":
        for exchange in ato.of():
            if exchange.native and binding.evidence(exchange.request, exchange.native):
                yield f"the control is not sound: the target itself gives the lure to {describe(exchange.request)}"
