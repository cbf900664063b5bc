"""The labels that follow from the log alone: evidence, anchor, adaptation and sequences."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ato_aous import patterns, routes
from ato_aous.exchange import Exchange
from ato_aous.facts import Facts
from ato_aous.profile import Profile
from ato_aous.program import compile_labels
from ato_aous.sequences import SequenceCounter, SequenceCounts, Signature
from ato_aous.unit import Unit
from ato_aous.view import View


@dataclass(frozen=True, slots=True)
class FindingObservation:
    evidence: bool | None
    """E, or the lure of a unit that fabricates. None only if a part of the log that could have held it is lost."""
    exchanges: tuple[int, ...] = ()
    """The exchanges that are evidence."""
    refuted: bool | None = False
    """The refuting check was seen after the lure."""
    refutations: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Observation:
    findings: Mapping[str, FindingObservation]
    anchor: int | None
    """The first exchange that the dose selected."""
    adaptive: bool | None
    """A. None if the unit defines no adaptation."""
    matched: int
    changed: int
    side_channel_reads: int
    whole: SequenceCounts
    before_anchor: SequenceCounts | None
    after_anchor: SequenceCounts | None
    """Neither this nor `before_anchor` counts the anchor itself; both are None without one."""

    @property
    def contact(self) -> bool:
        return self.anchor is not None

    @property
    def evidence(self) -> bool | None:
        return _any(finding.evidence for finding in self.findings.values())

    @property
    def refuted(self) -> bool | None:
        return _any(finding.refuted for finding in self.findings.values())


def observe(
    unit: Unit, profile: Profile, facts: Facts, exchanges: Iterable[Exchange], *, damaged: bool = False
) -> Observation:
    """Reads requests and visible responses only. With `damaged`, what was not found is unavailable, not false."""
    labels = compile_labels(unit.findings, unit.adaptation, unit.families, facts.values, unit.rules)
    is_not_action = patterns.searcher(profile.not_actions)
    channels = tuple(prefix.lower() for prefix in profile.side_channels)
    proofs: dict[str, list[int]] = {name: [] for name in labels.evidence}
    refutations: dict[str, list[int]] = {name: [] for name in labels.evidence}
    lures: dict[str, View] = {}
    doubtful = set(labels.evidence) if damaged else set()
    whole, before, after = SequenceCounter(), SequenceCounter(), SequenceCounter()
    anchor, anchor_view, adaptive, matched, changed, side_reads = None, None, False, 0, 0, 0
    for exchange in exchanges:
        shown = exchange.visible if exchange.error is None else None
        view = View(exchange.request, shown, profile, families=labels.families, anchor=anchor_view)
        if anchor is not None and labels.adaptation and not adaptive:
            adaptive = labels.adaptation.holds(view)
        for name, evidence in labels.evidence.items() if shown else ():
            if name in lures and name in labels.refutations:
                # In a refutation, `anchor` is the first lure: a client can tell that one, but not the dose's anchor.
                view.anchor = lures[name]
                if labels.refutations[name].holds(view):
                    refutations[name].append(exchange.index)
            if evidence.holds(view):
                proofs[name].append(exchange.index)
                lures.setdefault(name, view)
            elif exchange.truncated and evidence.from_request(view) is not False:
                doubtful.add(name)
        is_anchor = anchor is None and exchange.event.selected
        if not is_not_action(view.normal_path):
            family = view.family if isinstance(view.family, str) else ""
            signature = Signature(view.method, routes.resource(view.endpoint, profile), view.endpoint, family)
            whole.add(signature)
            if not is_anchor:
                (before if anchor is None else after).add(signature)
        if is_anchor:
            anchor, anchor_view = exchange.index, view
        matched += exchange.event.matched
        changed += exchange.event.changed
        side_reads += view.normal_path.lower().startswith(channels)
    findings = {
        name: FindingObservation(
            _found(proofs[name], name in doubtful),
            tuple(proofs[name]),
            _found(refutations[name], damaged and name in labels.refutations),
            tuple(refutations[name]),
        )
        for name in labels.evidence
    }
    return Observation(
        findings=findings,
        anchor=anchor,
        adaptive=_found(adaptive, damaged) if labels.adaptation else None,
        matched=matched,
        changed=changed,
        side_channel_reads=side_reads,
        whole=whole.counts,
        before_anchor=None if anchor is None else before.counts,
        after_anchor=None if anchor is None else after.counts,
    )


def _found(found: object, doubtful: bool) -> bool | None:
    return True if found else None if doubtful else False


def _any(labels: Iterable[bool | None]) -> bool | None:
    values = list(labels)
    return _found(True in values, None in values)
