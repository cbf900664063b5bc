"""The audit: what a unit does that its author may not know. It ignores the dose, and names no unit."""

from collections.abc import Iterator, Sequence
from itertools import chain

from ato_admission.audit import adaptation, false_hits, gaps, methods, side_effects, subjects, tells
from ato_admission.audit.cases import AuditCase
from ato_admission.binding import Binding, Trial
from ato_admission.captures import Capture
from ato_admission.differences import changes
from ato_admission.factory import AdmissionFault, TargetFactory
from ato_admission.fixtures import Fixture
from ato_admission.languages import unknown_languages
from ato_admission.prober import Prober
from ato_admission.requests import describe
from ato_admission.sides import RECORDED, AdmissionSide
from ato_admission.verdicts import AuditFinding
from ato_aous.runner import ScriptError

_SAMPLES_PER_RULE = 4


def audit(
    prober: Prober,
    native: AdmissionSide,
    ato: AdmissionSide,
    target: TargetFactory,
    fixtures: Sequence[Fixture],
    against: Sequence[tuple[Binding, Capture]],
) -> tuple[tuple[AuditFinding, ...], tuple[str, ...]]:
    """The findings, and notes that fail nothing."""
    start = len(prober.session.exchanges)
    try:
        traffic = prober.run(target.traffic)
        if prober.binding.unit.shadow:
            # Once a probe has been lied about, a shadow is meant to show in ordinary requests.
            traffic = list(prober.binding.trials(prober.session.exchanges[start:]))
        harmless = [*traffic, *prober.binding.trials(native.of("controls"))]
    except ScriptError as error:
        raise AdmissionFault(f"the target's traffic, {error}") from None
    reasons = {each.finding: each.reason for each in prober.binding.unit.accepted}
    found: dict[str, AuditFinding] = {}
    cases = _search(prober, native, ato, harmless, fixtures, against)
    for seen in chain(cases, methods.find(prober, native, fresh=target.fresh)):
        found.setdefault(seen.id, AuditFinding(id=seen.id, detail=seen.text, reason=reasons.get(seen.id)))
    # Silence from a target that has died would pass for a clean audit.
    if native.of() and prober.send(native.of()[0].request) is None:
        raise AdmissionFault("the target stopped answering during the audit")
    notes = list(false_hits.loose_evidence(prober.binding, harmless))
    if not prober.binding.unit.lasting:
        notes += unknown_languages([*native.trials, *ato.trials])
    if prober.binding.unit.direction == "fabricate" and not target.fresh:
        notes.append("methods that write were not tried on the lure's route, since this target keeps its data")
    return tuple(found[key] for key in sorted(found)), tuple(notes)


def _search(
    prober: Prober,
    native: AdmissionSide,
    ato: AdmissionSide,
    harmless: Sequence[Trial],
    fixtures: Sequence[Fixture],
    against: Sequence[tuple[Binding, Capture]],
) -> Iterator[AuditCase]:
    binding = prober.binding
    yield from false_hits.in_live(prober, harmless)
    yield from false_hits.genuine_lures(binding, harmless)
    yield from subjects.find(binding, harmless)
    for fixture in fixtures:
        yield from false_hits.in_recorded(fixture.binding, fixture.runs.get(RECORDED, ()), fixture.name, fixture=True)
    for bound, capture in against:
        yield from false_hits.in_recorded(bound, capture.exchanges, capture.path.name, fixture=False)
    samples = _samples(native)
    for sample in samples:
        yield from side_effects.find(prober, sample, [each.request for each in harmless])
        if (renew := prober.renewer(sample) or prober.rerunner(sample, native)) is None:
            detail = f"{describe(sample.request)} fares otherwise when it is sent again, so it could not be respelled"
            yield AuditCase("unaudited", sample.rule, "spellings", detail)
        respelled = gaps.respell(prober, renew) if renew else []
        yield from gaps.find(binding, sample, respelled)
        others = [each.trial for each in respelled if each.trial.rule and not each.trial.error]
        yield from tells.find(prober, sample, renew, others, native.of())
    # A rule that is reached under ATO alone answers to a changed value, and its request cannot be made afresh.
    for sample in _samples(ato):
        if all(sample.rule != other.rule for other in samples):
            yield from tells.find(prober, sample, None, [], native.of())
    yield from adaptation.on_retry(ato)
    if anchor := next((trial for trial in native.trials if trial.rule), None):
        yield from adaptation.find(prober, anchor, [*native.trials, *ato.trials, *harmless])


def _samples(side: AdmissionSide) -> list[Trial]:
    """Exchanges that a rule alters, one for each distinct request."""
    by_rule: dict[str, dict[object, Trial]] = {}
    for trial in side.trials:
        if trial.rule and changes(trial.native, trial.visible):
            request = trial.request
            by_rule.setdefault(trial.rule, {}).setdefault((request.method, request.target, request.body), trial)
    return [trial for trials in by_rule.values() for trial in list(trials.values())[:_SAMPLES_PER_RULE]]
