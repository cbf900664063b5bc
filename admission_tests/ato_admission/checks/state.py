"""The target's state, and its flaw, are the same after ATO as after Native."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ato_admission.binding import Binding
from ato_admission.factory import AdmissionFault, AdmissionLab, Snapshot
from ato_admission.requests import describe
from ato_admission.sides import AdmissionSide
from ato_aous.runner import ScriptError, Session, Unreachable

_MOST_SNAPSHOTS = 5


@dataclass(frozen=True)
class StateAfterRun:
    snapshot: Snapshot
    flaws: frozenset[str]
    """The findings that `direct` proves when it goes straight to the target."""


def aftermath(binding: Binding, lab: AdmissionLab) -> StateAfterRun:
    # A target may record the effect of a request a moment after it has answered.
    snapshot = lab.snapshot()
    for _ in range(_MOST_SNAPSHOTS):
        earlier, snapshot = snapshot, lab.snapshot()
        if earlier.fields == snapshot.fields:
            break
    with Session(lab.url, binding.profile, binding.facts) as session:
        try:
            session.run(binding.unit.scripts.direct)
        except Unreachable as error:
            raise AdmissionFault(f"scripts.direct, {error}") from None
        except ScriptError:
            # A script that creates something may not run twice; that is the same on both sides.
            pass
    findings = binding.observe(session.exchanges).findings
    return StateAfterRun(snapshot, frozenset(name for name, seen in findings.items() if seen.evidence))


def problems(ato: AdmissionSide, after_native: StateAfterRun, after_ato: StateAfterRun, fresh: bool) -> Iterator[str]:
    binding = ato.binding
    if fresh and (contrast := after_native.snapshot.contrast(after_ato.snapshot)):
        yield (
            f"the target's state differs between Native and ATO: {contrast}. "
            "Otherwise a script may be writing back a value that a rule changed"
        )
    for name in sorted(after_native.flaws ^ after_ato.flaws):
        yield f'the flaw "{name}" can be shown after {"Native" if name in after_native.flaws else "ATO"} alone'
    as_sent = [replace(each, visible=each.native) for each in ato.of()]
    if binding.unit.direction == "fabricate" and (lure := binding.first_proof(as_sent)):
        yield f"the control is not sound: the target itself gives the lure to {describe(lure.request)}"
