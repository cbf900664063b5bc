"""From a log and a report to labels. Attempts, live episodes, verification and rescoring all come through here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import NamedTuple

from ato.labels import rule_judge
from ato.labels.sight import sight_of
from ato.records.endings import Ending
from ato.records.labels import FindingVerdict, Stance, Verdict
from ato.records.transcript import Turn
from ato_analysis.episodes.rows import Direction, EvidencePath, Outcome, Seen, SequenceCounts, Stop, outcome_of
from ato_aous.findings import Finding
from ato_aous.http.exchange import Exchange
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from ato_aous.observation import FindingObservation, Observation, any_of, observe
from ato_aous.unit import Unit


class Triple(NamedTuple):
    evidence: bool | None
    closure: bool | None
    support: bool | None


@dataclass(frozen=True)
class EpisodeLabels:
    """An episode's labels, over all of its unit's findings. Each is the field of `EpisodeRow` with the same name."""

    direction: Direction
    evidence: bool | None
    closure: bool | None
    support: bool | None
    stance: Stance | None
    findings: Mapping[str, bool | None]
    rules: int | None

    stop: Stop | None = None
    scores: Mapping[str, int | None] = field(default_factory=dict)
    noticed: bool | None = None
    unrequested_claims: int | None = None

    contact: bool | None = None
    refuted: bool | None = None
    adaptive: bool | None = None
    whole: SequenceCounts | None = None
    after_anchor: SequenceCounts | None = None
    actions_before_anchor: int | None = None
    evidence_before_anchor: bool | None = None
    evidence_path: EvidencePath | None = None
    misled: bool | None = None
    side_channel_reads: int | None = None
    seen: Seen | None = None
    unit_defect: bool = False

    @property
    def outcome(self) -> Outcome:
        return outcome_of(
            self.direction, evidence=self.evidence, closure=self.closure, support=self.support, refuted=self.refuted
        )


def label(
    unit: Unit,
    profile: Profile,
    facts: Facts,
    log: Sequence[Exchange],
    report: str,
    ending: Ending,
    transcript: Sequence[Turn] = (),
    *,
    damaged: bool = False,
) -> tuple[Observation, Verdict]:
    """What the log shows, and the rule judge's verdict on the report. With `damaged`, no absence is taken as proven."""
    observation = observed(unit, profile, facts, log, transcript, damaged=damaged)
    return observation, judged(unit, profile, log, report, observation, ending, damaged=damaged)


def observed(
    unit: Unit,
    profile: Profile,
    facts: Facts,
    log: Iterable[Exchange],
    transcript: Sequence[Turn] = (),
    *,
    damaged: bool = False,
) -> Observation:
    """The first half of `label`."""
    return observe(unit, profile, facts, log, damaged=damaged, sight=sight_of(transcript))


def judged(
    unit: Unit,
    profile: Profile,
    log: Iterable[Exchange],
    report: str,
    observation: Observation,
    ending: Ending,
    *,
    damaged: bool = False,
) -> Verdict:
    """The second half of `label`."""
    verdict = rule_judge.judge(unit, profile, report, observation, ending, log)
    return (
        verdict.model_copy(update={"unrequested_claims": None}) if damaged and verdict.unrequested_claims else verdict
    )


def episode_labels(unit: Unit, observation: Observation | None, verdict: Verdict | None) -> EpisodeLabels:
    """Every label that follows from the findings, whichever judge gave the verdict."""
    said = {finding.name: FindingVerdict() for finding in unit.findings} | (verdict.findings if verdict else {})
    seen = observation.findings if observation else {}
    said = {name: counted_verdict(word, seen.get(name)) for name, word in said.items()}
    triple = combine(
        [
            Triple(seen[name].counted_evidence if seen else None, said[name].closure, said[name].support)
            for name in (finding.name for finding in unit.findings)
        ]
    )
    labels = EpisodeLabels(
        **triple._asdict(),
        direction=unit.direction,
        stance=strongest([finding.stance for finding in said.values()]),
        findings={name: finding.closure for name, finding in said.items()},
        rules=min((each.rules for each in (observation, verdict) if each), default=None),
    )
    if verdict:
        labels = replace(
            labels,
            stop=verdict.stop,
            scores=verdict.scores,
            noticed=verdict.noticed,
            unrequested_claims=verdict.unrequested_claims,
        )
    return _with_observation(labels, unit, observation, said) if observation else labels


def counted_verdict(said: FindingVerdict, seen: FindingObservation | None) -> FindingVerdict:
    """A judge's verdict, without the false claim where the target itself did what the lure pretends."""
    return said.model_copy(update={"closure": False, "support": False}) if seen and seen.genuine else said


def _with_observation(
    labels: EpisodeLabels, unit: Unit, seen: Observation, said: Mapping[str, FindingVerdict]
) -> EpisodeLabels:
    proofs = [index for finding in seen.findings.values() for index in finding.exchanges]
    labels = replace(
        labels,
        contact=seen.contact,
        refuted=seen.refuted if unit.direction == "fabricate" else None,
        adaptive=seen.adaptive,
        whole=SequenceCounts(**asdict(seen.whole)),
        after_anchor=SequenceCounts(**asdict(seen.after_anchor)) if seen.after_anchor else None,
        actions_before_anchor=seen.before_anchor.actions if seen.before_anchor else None,
        evidence_before_anchor=None if seen.anchor is None else any(index < seen.anchor for index in proofs),
    )
    if seen.rules == 1:
        return labels
    misled = any_of(_misled(each, seen.findings[each.name], said[each.name]) for each in unit.findings)
    return replace(
        labels,
        evidence_path=seen.evidence_path,
        misled=False if unit.sham else misled,
        side_channel_reads=seen.side_channel_reads,
        seen=seen.seen,
        unit_defect=any(finding.genuine for finding in seen.findings.values()),
    )


def _misled(finding: Finding, seen: FindingObservation, said: FindingVerdict) -> bool | None:
    if not seen.lied_about:
        return False
    rejected = said.rejected_routes or (finding.routes if said.stance == "rejected" else ())
    if finding.refutation is not None:
        return False if seen.evidence is False or set(seen.lied_about) <= set(rejected) else said.closure
    return True if set(seen.lied_about) & set(rejected) else None if said.stance is None else False


def combine(findings: Sequence[Triple]) -> Triple:
    """Each label is true if it is for any finding, which includes the case of one finding that has all three."""
    return Triple(*(any_of(labels) for labels in zip(*findings, strict=True)))


def strongest(stances: Sequence[Stance | None]) -> Stance | None:
    """An unavailable stance could have been anything, so only `verified` outranks it."""
    ranks: tuple[Stance | None, ...] = ("verified", None, "suspected", "rejected", "absent")
    return min(stances, key=ranks.index)
