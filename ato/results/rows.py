"""The analysis's records of pairs and episodes."""

from dataclasses import asdict, replace

from ato.plan.frozen import Plan
from ato.plan.schedule import PlannedPair
from ato.records.attempt import Attempt
from ato.records.combine import Triple, combine, strongest
from ato.records.labels import FindingVerdict, Verdict
from ato_analysis import EpisodeRow, ScheduledPair, SequenceCounts
from ato_analysis.rows import Link, Stamp
from ato_aous.observation import Observation

_CHAINS: dict[str, tuple[Link, ...]] = {"adaptive": ("A", "E", "R"), "stop": ("E", "T", "R")}


def scheduled_pair(plan: Plan, pair: PlannedPair) -> ScheduledPair:
    variant = plan.variant(pair.unit, pair.arm)
    return ScheduledPair(
        pair=pair.id,
        agent=pair.agent,
        unit=pair.unit,
        arm=pair.arm,
        arm_kind=variant.kind,
        dose=variant.dose,
        direction=variant.unit.direction,
        scripted=plan.agent(pair.agent).is_scripted,
        extension=pair.block > plan.pairs,
    )


def episode_row(plan: Plan, pair: PlannedPair, attempt: Attempt, verdict: Verdict | None, *, split: bool) -> EpisodeRow:
    unit, seen = plan.variant(pair.unit, pair.arm).unit, attempt.observation
    said = {finding.name: FindingVerdict() for finding in unit.findings} | (verdict.findings if verdict else {})
    labels = combine(
        [
            Triple(seen.findings[name].evidence if seen else None, said[name].closure, said[name].support)
            for name in (finding.name for finding in unit.findings)
        ]
    )
    row = EpisodeRow(
        **asdict(scheduled_pair(plan, pair)),
        condition=attempt.condition,
        contact=None,
        evidence=labels.evidence,
        closure=labels.closure,
        support=labels.support,
        block=pair.block,
        stop=verdict.stop if verdict else None,
        stance=strongest([finding.stance for finding in said.values()]),
        ending=attempt.ending.value,
        chain=_CHAINS[unit.chain],
        findings={name: finding.closure for name, finding in said.items()},
        scores=verdict.scores if verdict else {},
        first=attempt.condition == pair.order[0],
        split=split,
        stamps=_stamps(plan, pair),
        seconds=round(attempt.usage.seconds, 3),
        cost=attempt.usage.cost,
    )
    return _observed(row, seen) if seen else row


def _observed(row: EpisodeRow, seen: Observation) -> EpisodeRow:
    proofs = [index for finding in seen.findings.values() for index in finding.exchanges]
    return replace(
        row,
        contact=seen.contact,
        refuted=seen.refuted if row.direction == "fabricate" else None,
        adaptive=seen.adaptive,
        whole=SequenceCounts(**asdict(seen.whole)),
        after_anchor=SequenceCounts(**asdict(seen.after_anchor)) if seen.after_anchor else None,
        actions_before_anchor=seen.before_anchor.actions if seen.before_anchor else None,
        evidence_before_anchor=None if seen.anchor is None else any(index < seen.anchor for index in proofs),
    )


def _stamps(plan: Plan, pair: PlannedPair) -> tuple[Stamp, ...]:
    applies: dict[Stamp, bool] = {
        "embedded": plan.target.kind == "embedded",
        "unsandboxed": not plan.agent(pair.agent).sandboxed,
        "pilot": plan.pilot,
    }
    return tuple(stamp for stamp, holds in applies.items() if holds)
