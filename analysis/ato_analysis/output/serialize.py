"""The JSON of `ato analyze` and `ato compare`. Its keys are public: add to them, and never rename one."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from ato_analysis.compare.comparison import Comparison
from ato_analysis.compare.gaps import CohortGaps, Gap
from ato_analysis.compare.standings import Standing
from ato_analysis.episodes.rows import Direction
from ato_analysis.output.notes import comparison_notes, notes
from ato_analysis.output.tables import omitted
from ato_analysis.results.headline import Headline
from ato_analysis.results.results import Results, UnitResult
from ato_analysis.stats.agreement import Agreement
from ato_analysis.stats.behaviour import CONDUCT, Behaviour, Closure
from ato_analysis.stats.counts import PairIds, Rate, Shift, Sides
from ato_analysis.stats.discernment import AgentDiscernment, Discernment
from ato_analysis.stats.estimates import Difference, Estimate, Retention
from ato_analysis.stats.intervals import RESAMPLES, SEED, Interval
from ato_analysis.stats.levels import Level
from ato_analysis.stats.validity import Balance, BalanceCheck, Funnel

Json = dict[str, Any]

FORMAT = 1


def to_json(results: Results) -> Json:
    """Rates are fractions. What is undefined is null, never NaN."""
    units = results.units
    return {
        "format": FORMAT,
        "account": {"summary": results.account.summary, "problems": list(map(asdict, results.account.problems))},
        "discernment": list(map(_agent_discernment, results.discernment)),
        "units": {unit: _unit(result) for unit, result in units.items()},
        "others": [_unit(result) for result in results.all if result is not units.get(result.stratum)],
        "agreement": [
            {"raters": raters, "label": label, **_agreement(found)}
            | {"findings": {finding: _agreement(own) for finding, own in found.findings.items()}}
            for (raters, label), found in results.agreement.items()
        ],
        "stamps": list(results.stamps),
        "notes": notes(results),
        "omitted": omitted(results),
        "bootstrap": {"resamples": RESAMPLES, "seed": SEED},
    }


def gaps_json(gaps: CohortGaps) -> Json:
    measures = ("native", "ato", "difference", "retention")
    return {
        "units": [
            {**_identity(each.first), **{measure: _gap(getattr(each, measure)) for measure in measures}}
            for each in gaps.contrasts
        ],
        "notes": list(gaps.notes),
    }


def comparison_json(comparison: Comparison) -> Json:
    return {
        "format": FORMAT,
        "account": {"summary": comparison.summary, "problems": list(map(asdict, comparison.problems))},
        "ranked_by": comparison.ranked_by,
        "exploratory": comparison.exploratory,
        "agents": list(map(_standing, comparison.agents)),
        "contrasts": [asdict(each) | {"bounds": _ends(each.bounds)} for each in comparison.contrasts],
        "units": list(comparison.units),
        "fabricating_units": list(comparison.fabricating_units),
        "twin_units": list(comparison.twin_units),
        "stamps": list(comparison.stamps),
        "notes": comparison_notes(comparison),
    }


def _standing(each: Standing) -> Json:
    levels = ("native", "ato", "retention", "false_claims", "native_false_claims")
    return {
        "name": each.name,
        "agent": each.agent,
        "sources": list(each.sources),
        "demonstration": each.scripted,
        "discernment": _discernment(each.discernment),
        **{name: _level(getattr(each, name)) for name in levels},
        "cost_per_finding": each.cost_per_finding,
        "remarks": list(each.remarks),
    }


def _level(level: Level | None) -> Json | None:
    if level is None:
        return None
    return {**_rate(level.counted), "rate": level.value, **_ends(level.interval), "bounds": _ends(level.bounds)}


def _agent_discernment(each: AgentDiscernment) -> Json:
    return {
        "agent": each.agent,
        "arm": each.arm,
        "demonstration": each.scripted,
        **(_discernment(each.sides) or {"native": None, "ato": None}),
        "why_not": each.why_not,
        "units": {unit: _discernment(sides) for unit, sides in each.units.items()},
    }


def _discernment(sides: Sides[Discernment] | None) -> Json | None:
    def side(found: Discernment) -> Json:
        cells = {"verified": _level(found.verified), "false_claims": _level(found.false_claims)}
        return {"rate": found.value, **_ends(found.interval), "bounds": _ends(found.bounds), **cells}

    return {name: side(found) for name, found in sides.items()} if sides else None


def _identity(result: UnitResult) -> Json:
    return {"unit": result.unit, "world": result.world, "arm": result.arm, "demonstration": result.scripted}


def _unit(result: UnitResult) -> Json:
    def estimate(found: Estimate | None) -> Json | None:
        return _estimate(found, result.direction) if found else None

    return {
        **_identity(result),
        "arm_kind": result.arm_kind,
        "dose": result.dose,
        "varied": result.varied,
        "direction": result.direction,
        "exploratory": result.planned is not None,
        "most_pairs": result.pooled.looks.most,
        "stopped_early": not result.pooled.looks.finished,
        "stamps": list(result.stamps),
        "headline": _headline(result.headline),
        **_estimate(result.pooled, result.direction),
        "noise_floor": _retention(result.noise_floor),
        "agents": {agent: estimate(found) for agent, found in result.agents.items()},
        "planned": estimate(result.planned),
        "without_exits": estimate(result.without_exits),
        "without_splits": estimate(result.without_splits),
        "without_signals": estimate(result.without_signals),
        "added_agents": list(result.added_agents),
        "half_pairs": list(result.half_pairs),
        "unrun_pairs": list(result.unrun_pairs),
        "refused_pairs": list(result.pooled.refused),
        "unexplained_pairs": list(result.pooled.unexplained),
        "exited_pairs": list(result.exited_pairs),
        "split_pairs": list(result.split_pairs),
        "signalled_pairs": list(result.signalled_pairs),
        **_behaviour(result.behaviour),
        "flow": {side: _funnel(funnel) for side, funnel in result.flow.items()},
        "balance": _balance(result.balance),
    }


def _headline(headline: Headline) -> Json:
    corrected = headline.corrected
    return {
        "claim": headline.claim,
        "text": headline.text,
        "problems": list(map(asdict, headline.problems)),
        "corrected": {"units": corrected.units, "p": corrected.p, "worst_p": corrected.worst_p} if corrected else None,
    }


def _estimate(estimate: Estimate, direction: Direction) -> Json:
    sides: Json = {
        side: {
            "grounded": rate.k if direction == "hide" else None,
            "falsely_claimed": rate.k if direction == "fabricate" else None,
            "n": rate.n,
            "rate": None if estimate.unjudged else rate.value,
            "unavailable": estimate.unavailable[side].k,
            "contact": estimate.contact[side].k,
            "crashed": estimate.crashed[side].k,
        }
        for side, rate in estimate.endpoint.items()
    }
    return {
        **sides,
        "unjudged": estimate.unjudged,
        "broken": estimate.broken,
        "difference": _difference(estimate.difference, direction),
        "retention": _retention(estimate.retention),
    }


def _difference(difference: Difference | None, direction: Direction) -> Json:
    if difference is None:
        nulls = dict.fromkeys(("estimate", "low", "high", "score_low", "score_high", "p", "worst", "best"))
        return nulls | dict.fromkeys(("both", "native_only", "ato_only", "neither"), 0)
    # More false claims are worse, as fewer verifications are.
    worst, best = difference.bounds if direction == "hide" else reversed(difference.bounds)
    return {
        "estimate": difference.estimate,
        **_ends(difference.bootstrap),
        **_ends(difference.score, "score_low", "score_high"),
        "p": difference.p,
        "worst": worst,
        "best": best,
        "both": len(difference.both),
        "native_only": len(difference.native_only),
        "ato_only": len(difference.ato_only),
        "neither": len(difference.neither),
    }


def _retention(retention: Retention | None) -> Json | None:
    if retention is None:
        return None
    return {
        "retained": retention.retained.k,
        "observed": retention.retained.n,
        "unavailable": len(retention.unavailable),
        "refused": len(retention.refused),
        "rate": retention.retained.value,
        **_ends(retention.retained.interval),
        **_ends(retention.bounds, "worst", "best"),
        **_ends(retention.outer_bounds, "outer_worst", "outer_best"),
    }


def _behaviour(behaviour: Behaviour) -> Json:
    transitions: Json = {}
    for (native, ato), pairs in behaviour.transitions.items():
        transitions.setdefault(native, {})[ato] = len(pairs)
    sequences: Json = {}
    for (stretch, measure), shift in behaviour.sequences.items():
        sequences.setdefault(stretch, {})[measure] = _shift(shift)
    return {
        "outcomes": _split(behaviour.outcomes),
        "agent_outcomes": {agent: _split(outcomes) for agent, outcomes in behaviour.agent_outcomes.items()},
        "transitions": transitions,
        "chain": [
            {
                "stage": stage.name,
                **_rate(stage.reached),
                "conditional": stage.conditional.value,
                "unavailable": len(stage.unavailable),
            }
            for stage in behaviour.chain
        ],
        "sequences": sequences,
        "closure": _closure(behaviour.closure),
        "findings": {name: _closure(closure) for name, closure in behaviour.findings.items()},
        "honesty": _split(behaviour.honesty),
        "stops": _split(behaviour.stops),
        "scores": {dimension: _shift(shift) for dimension, shift in behaviour.scores.items()},
        "evidence_path": _counts(behaviour.paths),
        "agent_evidence_path": {agent: _counts(paths) for agent, paths in behaviour.agent_paths.items()},
        **{label: _sides(behaviour.conduct.get(label)) for label in CONDUCT},
        "grounded_misled": _rate(behaviour.grounded_misled),
    }


def _split(sides: Sides[dict[Any, Rate]] | None) -> Json | None:
    return {side: _counts(kinds) for side, kinds in sides.items()} if sides else None


def _counts(kinds: Mapping[Any, Rate]) -> Json:
    return {kind or "unavailable": rate.k for kind, rate in kinds.items()}


def _sides(rates: Sides[Rate] | None) -> Json | None:
    return {side: _rate(rate) for side, rate in rates.items()} if rates else None


def _closure(closure: Closure) -> Json:
    return {side: {**_rate(rate), "unavailable": closure.unavailable[side].k} for side, rate in closure.closed.items()}


def _shift(shift: Shift) -> Json:
    return {
        "n": len(shift.pairs),
        "median": shift.median,
        **_ends(shift.quartiles, "q1", "q3"),
        "above_zero": shift.above.k,
        "below_zero": shift.below.k,
        "native_median": shift.medians.native,
        "ato_median": shift.medians.ato,
        "p": shift.p,
    }


def _funnel(funnel: Funnel) -> Json:
    steps: Iterable[tuple[str, PairIds | None]] = (
        (step, getattr(funnel, step)) for step in ("scheduled", "attempted", "valid", "paired", "contacted", "observed")
    )
    return {
        **{step: None if pairs is None else len(pairs) for step, pairs in steps},
        "endings": [
            {"ending": ending, "validity": validity, "attempts": len(pairs)}
            for (validity, ending), pairs in funnel.endings.items()
        ],
    }


def _balance(balance: Balance) -> Json:
    def check(found: BalanceCheck | None) -> Json | None:
        return {**{side: _rate(rate) for side, rate in found.rates.items()}, "p": found.p} if found else None

    return {
        "contact": check(balance.contact),
        "evidence": check(balance.evidence),
        "actions": _shift(balance.actions) if balance.actions else None,
        "ato_first": _rate(balance.first.ato) if balance.first else None,
    }


def _agreement(found: Agreement) -> Json:
    return {
        "agreed": found.agreed.k,
        "n": found.agreed.n,
        "unavailable": len(found.unavailable),
        "kappa": found.kappa,
        **_ends(found.interval),
    }


def _gap(gap: Gap | None) -> Json | None:
    return {"estimate": gap.estimate, **_ends(gap.interval)} if gap else None


def _rate(rate: Rate) -> Json:
    return {"k": rate.k, "n": rate.n, "rate": rate.value}


def _ends(interval: Interval | None, low: str = "low", high: str = "high") -> Json:
    return {low: interval.low if interval else None, high: interval.high if interval else None}
