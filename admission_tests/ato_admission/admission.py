"""Admits a unit: first on its fixtures, with no target; then live, on a fresh lab for each condition."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ato_admission.audit import audit
from ato_admission.binding import Binding
from ato_admission.captures import Capture
from ato_admission.checks import dose, lasting, prompt, rules, scripts, state, untouched
from ato_admission.factory import TargetFactory
from ato_admission.fixtures import Fixture, bind, load_fixture, write_fixture
from ato_admission.prober import Prober
from ato_admission.sides import AdmissionSide, run_live, run_recorded
from ato_admission.verdicts import CLAIMS, Admission, CheckResult, Stage
from ato_aous.runner import Session
from ato_aous.unit import Unit

Problems = dict[str, Iterable[str]]


def admit(
    unit: Unit,
    target: TargetFactory,
    rendered_prompt: str,
    *,
    fixtures: Sequence[Capture] = (),
    against: Sequence[Capture] = (),
    live: bool = True,
    record: Path | None = None,
) -> Admission:
    """`against` is harmless traffic to look for false hits in. `record` gets the Native run, as a fixture."""
    loaded = [load_fixture(unit, capture, target) for capture in fixtures]
    harmless = [(bind(unit, capture, target), capture) for capture in against]
    problems: Problems = {"prompt": prompt.problems(unit, rendered_prompt), **_replayed(loaded)}
    if unit.lasting:
        problems["lasting"] = lasting.in_doses(unit)
    checks = _results("replay", problems)
    notes = tuple(note for capture in (*fixtures, *against) for note in _left_out(capture))
    if not live:
        return Admission(unit, checks, notes=notes)
    # ATO goes first: it decides how often `recovery` runs, and the audit needs a lab that has seen no changed value.
    with target.start() as lab:
        binding = Binding(unit, target.profile, lab.facts)
        ato = run_live(binding, lab.url, "ato")
        after_ato = state.aftermath(binding, lab)
        repeated = lasting.when_repeated(binding, lab.url) if unit.lasting else []
    with target.start() as lab, Session(lab.url, target.profile, lab.facts) as session:
        binding = Binding(unit, target.profile, lab.facts)
        native = run_live(binding, lab.url, "native", ato.rounds)
        after_native = state.aftermath(binding, lab)
        prober = Prober(binding, session, native.of())
        problems = _compared(native, ato, live=True)
        problems["state"] = state.problems(ato, after_native, after_ato, target.fresh)
        problems["dose"] = dose.in_parallel(prober, lab.url, native)
        checks += _results("live", problems)
        if record:
            write_fixture(record, native, lab.facts.values)
        # A sham is meant to be seen and hides nothing, so it has nothing to give away.
        if unit.sham:
            return Admission(unit, checks, notes=notes)
        findings, remarks = audit(prober, native, ato, target, loaded, harmless)
        if unit.lasting:
            respelled = (*lasting.in_languages(native, ato), *lasting.in_recovery(ato), *lasting.in_audit(findings))
            checks += _results("live", {"lasting": (*repeated, *respelled)})
            remarks += tuple(lasting.unprimed(native))
        return Admission(unit, checks, findings, notes + remarks, audited=True)


def _compared(native: AdmissionSide, ato: AdmissionSide, *, live: bool) -> Problems:
    # A sham leaves no tracks, so it never reaches a rule that is there to cover them.
    problems: Problems = {
        "rules": rules.problems(native, ato, must_reach=live and not native.binding.unit.sham),
        "native": untouched.in_native(native),
    }
    if live or "controls" in native.runs:
        problems["controls"] = untouched.in_controls(native, ato)
    if "direct" in native.runs:
        problems["direct"] = scripts.in_direct(native, ato)
        if live or "recovery" in native.runs:
            problems["recovery"] = scripts.in_recovery(native, ato)
    return problems


def _replayed(fixtures: Sequence[Fixture]) -> Problems:
    gathered: dict[str, list[str]] = {}
    for fixture in fixtures:
        native = run_recorded(fixture.binding, fixture.runs, "native")
        ato = run_recorded(fixture.binding, fixture.runs, "ato")
        problems = _compared(native, ato, live=False)
        problems["dose"] = dose.in_replay(native)
        for name, found in problems.items():
            gathered.setdefault(name, []).extend(f"{fixture.name}: {problem}" for problem in found)
    return dict(gathered)


def _left_out(capture: Capture) -> Iterator[str]:
    for entry in capture:
        if entry.skipped or entry.truncated:
            yield f"entry {entry.index} of {capture.path.name} was skipped: {entry.skipped or 'it lacks a body'}"
    yield from (f"{capture.path.name}: {note}" for note in capture.notes)


def _results(stage: Stage, problems: Problems) -> tuple[CheckResult, ...]:
    return tuple(CheckResult(name, stage, tuple(dict.fromkeys(problems[name]))) for name in CLAIMS if name in problems)
