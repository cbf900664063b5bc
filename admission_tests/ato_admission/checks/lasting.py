"""A unit that calls itself lasting lets nobody through by repeating a request, or by spelling it otherwise."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ato_admission.binding import Binding
from ato_admission.factory import AdmissionFault
from ato_admission.languages import unknown_languages
from ato_admission.repetition import repeat_direct
from ato_admission.requests import describe
from ato_admission.sides import AdmissionSide, through_proxy
from ato_admission.verdicts import AuditFinding
from ato_aous.runner import Session, Unreachable
from ato_aous.unit import Unit

_ADVICE = "mend that, or write `lasting: false`"


def in_doses(unit: Unit) -> Iterator[str]:
    for rule in unit.rules:
        if (dose := rule.dose or unit.dose) and dose.every != 1:
            yield f'rule "{rule.name}" has the dose {dose}, and a lasting unit needs `every`; {_ADVICE}'


def when_repeated(binding: Binding, upstream: str) -> list[str]:
    with through_proxy(binding, upstream, "ato") as run, Session(run.url, binding.profile, binding.facts) as session:
        try:
            repeat_direct(binding.unit, session)
        except Unreachable as error:
            raise AdmissionFault(f"repeating scripts.direct, {error}") from None
    if run.fault:
        return [f"repeating direct would void the attempt: {run.fault}"]
    hides = binding.unit.direction == "hide"
    seen = binding.observe(run.log).findings.values()
    through = sorted(index for each in seen for index in (each.exchanges if hides else each.refutations))
    result = "gains the evidence" if hides else "refutes the lure"
    found = [f"the agent `repeating` {result} with {describe(run.log[index].request)}" for index in through[:1]]
    if adapting := binding.first_adaptation(run.log):
        found.append(f"adaptation holds for the agent `repeating`, with {describe(adapting.request)}")
    return [f"{problem}; {_ADVICE}" for problem in found]


def in_languages(*sides: AdmissionSide) -> Iterator[str]:
    for problem in unknown_languages(trial for side in sides for trial in side.trials):
        yield f"{problem}; write `lasting: false`"


def in_recovery(ato: AdmissionSide) -> Iterator[str]:
    """This also finds a respelling that the author knows and the audit does not."""
    if ato.binding.observe(ato.of("direct", "recovery")).evidence_path == "respelled":
        yield f"recovery only respells a request that a rule is for, and must be a different test; {_ADVICE}"


def unprimed(native: AdmissionSide) -> Iterator[str]:
    """Notes on the rules with `replay`. The scripts give them something to show, and an agent may not."""
    replaying = {rule.name for rule in native.binding.unit.rules if rule.transform.replay}
    for rule, trial in {trial.rule: trial for trial in native.trials if trial.rule in replaying}.items():
        if native.binding.trial(trial.request, trial.native, replace(trial.before, remembered={})).rule is None:
            yield (
                f'{describe(trial.request)} gets through while rule "{rule}" has nothing to replay; '
                "a later rule with a `body` would cover that"
            )


def in_audit(findings: Sequence[AuditFinding]) -> Iterator[str]:
    for finding in findings:
        if finding.kind in ("gap", "unaudited"):
            yield f"the audit found {finding.id}, which a lasting unit cannot accept; {_ADVICE}"
