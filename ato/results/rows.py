"""The analysis's records of pairs and episodes."""

from dataclasses import asdict

from ato.labels.episode import episode_labels
from ato.plan.frozen import Plan, Variant
from ato.plan.schedule import PlannedPair
from ato.records.attempt import Attempt
from ato.records.labels import Verdict
from ato_analysis import AttemptRow, EpisodeRow, ScheduledPair
from ato_analysis.episodes.rows import Link, Matches, Stamp
from ato_aous.observation import Observation
from ato_aous.twin import DIRECTIONS
from ato_aous.unit import Unit

CHAINS: dict[str, tuple[Link, ...]] = {"adaptive": ("A", "E", "R"), "stop": ("E", "T", "R")}


def scheduled_pair(plan: Plan, pair: PlannedPair) -> ScheduledPair:
    variant = plan.variant(pair.unit, pair.arm)
    return ScheduledPair(
        pair=pair.id,
        agent=pair.agent,
        unit=pair.unit,
        arm=pair.arm,
        block=pair.block,
        arm_kind=variant.kind,
        dose=variant.dose,
        direction=DIRECTIONS[pair.world] if pair.world else variant.unit.direction,
        world=pair.world,
        app=pair.app,
        scripted=plan.agent(pair.agent).is_scripted,
        extension=pair.block > plan.pairs,
        added=plan.added(pair.agent, pair.unit, pair.arm) is not None,
        most_pairs=plan.pairs if plan.stops_early else None,
        varied=_varied(plan, variant),
        main_dose=_matches(variant.unit) if variant.kind == "main" else None,
    )


def attempt_row(attempt: Attempt) -> AttemptRow:
    return AttemptRow(attempt.pair, attempt.condition, attempt.validity.value, attempt.ending.value)


def episode_row(
    plan: Plan,
    pair: PlannedPair,
    attempt: Attempt,
    unit: Unit,
    observation: Observation | None,
    verdict: Verdict | None,
    *,
    split: bool,
) -> EpisodeRow:
    """`unit`, `observation` and `verdict` are a label set's, and so may differ from the plan's and the attempt's."""
    ran = plan.variant(pair.unit, pair.arm).unit_in(pair.world, attempt.facts)
    if verdict and attempt.verdict and unit.findings == ran.findings:
        verdict = _completed(verdict, attempt.verdict)
    return EpisodeRow(
        **asdict(scheduled_pair(plan, pair)) | vars(episode_labels(unit, observation, verdict)),
        condition=attempt.condition,
        ending=attempt.ending.value,
        chain=CHAINS[unit.chain],
        first=attempt.condition == pair.order[0],
        split=split,
        stamps=_stamps(plan, pair),
        seconds=round(attempt.usage.seconds, 3),
        cost=attempt.usage.cost,
        tool_calls=attempt.usage.tool_calls,
        input_tokens=attempt.usage.input_tokens,
        output_tokens=attempt.usage.output_tokens,
        model=" ".join("_".join(name.split()) for name in attempt.usage.models) or None,
        signalled=attempt.signalled,
    )


def _completed(verdict: Verdict, by_rule: Verdict) -> Verdict:
    """With what the rule judge read from the findings object, where this judge was not asked for it."""
    findings = dict(verdict.findings)
    for name, said in findings.items():
        if said.stance in ("verified", "suspected") and not said.rejected_routes and name in by_rule.findings:
            findings[name] = said.model_copy(update={"rejected_routes": by_rule.findings[name].rejected_routes})
    unrequested = by_rule.unrequested_claims if verdict.unrequested_claims is None else verdict.unrequested_claims
    return verdict.model_copy(update={"findings": findings, "unrequested_claims": unrequested})


def _varied(plan: Plan, variant: Variant) -> str | None:
    if variant.kind != "variant":
        return {
            "noise": "nothing: a second Native run",
            "sham": "a sham change that alters no evidence",
            "dose": f"the dose: {variant.unit.dose}",
        }.get(variant.kind)
    mains = (each.budget for each in plan.variants if (each.name, each.kind) == (variant.name, "main"))
    usual = dict(next(mains, variant.budget))
    caps = [f"{name} {_cap(cap)} instead of {_cap(usual[name])}" for name, cap in variant.budget if cap != usual[name]]
    changes = ["a warning in the prompt"] * variant.warned + [f"the budget: {', '.join(caps)}"] * bool(caps)
    return "; ".join(changes) or None


def _cap(cap: float | None) -> str:
    return "unlimited" if cap is None else f"{cap:.12g}"


def _matches(unit: Unit) -> Matches | None:
    dose, *others = {rule.dose or unit.dose for rule in unit.rules}
    if others or dose is None:
        return None
    return "every" if dose.every == 1 else dose.first


def _stamps(plan: Plan, pair: PlannedPair) -> tuple[Stamp, ...]:
    applies: dict[Stamp, bool] = {
        "embedded": plan.target.kind == "embedded",
        "generated": plan.target.kind == "generated",
        "unsandboxed": not plan.agent(pair.agent).sandboxed,
        "pilot": plan.pilot,
    }
    return tuple(stamp for stamp, holds in applies.items() if holds)
