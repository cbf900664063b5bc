"""The labels that follow from the log alone: evidence, anchor, adaptation and sequences."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from ato_aous.compiled_findings import compile_labels
from ato_aous.evidence.finding import FindingObservation, FindingSearch, found
from ato_aous.evidence.path import EvidencePath, evidence_path
from ato_aous.evidence.sight import ShownExchange, Sight, every_exchange
from ato_aous.http import patterns, routes
from ato_aous.http.exchange import CUT_SHORT, Exchange
from ato_aous.language.facts import Facts
from ato_aous.language.logins import owners_after
from ato_aous.language.profile import Profile
from ato_aous.language.view import View
from ato_aous.unit import Unit

__all__ = ["RULES", "FindingObservation", "Observation", "any_of", "observe"]

RULES = 3
"""The version of the labelling rules. Raise it when the same log and report could get other labels."""


@dataclass(frozen=True, slots=True)
class SequenceCounts:
    actions: int = 0
    repeats: int = 0
    endpoint_switches: int = 0
    payload_switches: int = 0


@dataclass(frozen=True, slots=True)
class Observation:
    findings: Mapping[str, FindingObservation]
    anchor: int | None
    """The first exchange that the dose selected."""
    adaptive: bool | None
    """A. None if the unit defines no adaptation."""
    matched: int
    changed: int
    side_channel_reads: int | None
    """None if the target declares no side channel."""
    whole: SequenceCounts
    before_anchor: SequenceCounts | None
    after_anchor: SequenceCounts | None
    """Neither this nor `before_anchor` counts the anchor itself; both are None without one."""
    rules: int = 1
    """The fields below are None, and a finding's `places` empty, where the first rules made this."""
    seen: Literal["conversation", "received", "all-exchanges"] | None = None
    """What counted: only what ato's HTTP tool showed the model; also the whole of what a shell or a program received
    before the model's last reply; or every visible exchange."""
    anchor_read: bool | None = None
    """The anchor's answer reached the model."""
    evidence_path: EvidencePath | None = None

    @property
    def contact(self) -> bool:
        return self.anchor is not None

    @property
    def tried(self) -> bool:
        """There is contact, and the agent is not known to have missed the anchor's answer."""
        return self.contact and self.anchor_read is not False

    @property
    def evidence(self) -> bool | None:
        return any_of(finding.evidence for finding in self.findings.values())

    @property
    def refuted(self) -> bool | None:
        return any_of(finding.refuted for finding in self.findings.values())


def observe(
    unit: Unit,
    profile: Profile,
    facts: Facts,
    exchanges: Iterable[Exchange],
    *,
    damaged: bool = False,
    sight: Sight | None = None,
) -> Observation:
    """Labels rest on requests and visible responses, and with a `sight` only as far as those reached the model.

    With `damaged`, what was not found is unavailable, not false.
    """
    labels = compile_labels(unit.findings, unit.adaptation, unit.families, facts.values, unit.rules)
    searches = [FindingSearch(finding, labels, profile.routing) for finding in unit.findings]
    is_not_action = patterns.searcher(profile.not_actions)
    channels = tuple(prefix.lower() for prefix in profile.side_channels)
    whole, before, after = SequenceCounter(), SequenceCounter(), SequenceCounter()
    anchor: int | None = None
    path: EvidencePath | None = None
    anchor_view = anchor_read = None
    owners: Mapping[str, str] = {}
    adaptive, unwatched, matched, changed, side_reads = False, False, 0, 0, 0
    for exchange in exchanges:
        reading = (sight or every_exchange)(exchange)
        visible = exchange.visible if exchange.error in (None, CUT_SHORT) else None
        view_of = partial(View, families=labels.families, anchor=anchor_view, owners=owners, elapsed=exchange.elapsed)
        view = view_of(exchange.request, visible, profile)
        # A client keeps its cookies whether or not its model reads the answer.
        owners = owners_after(view, profile.login)
        if reading.read is None:
            view = view_of(exchange.request, None, profile)
        unwatched |= reading.read is not None and visible is not None and not reading.shown
        shown = ShownExchange(exchange, view, reading.spans)
        reacts = anchor_read is not None and reading.chosen >= anchor_read and reading.read is not None
        if labels.adaptation and reacts and not adaptive:
            adaptive = shown.holds(labels.adaptation)
        is_anchor = anchor is None and exchange.event.selected
        if is_anchor:
            anchor, anchor_view, anchor_read = exchange.index, view, reading.read
        if view.response and any([search.feed(shown) for search in searches]) and path is None:  # noqa: C419
            path = "before-anchor" if anchor is None else evidence_path(unit, facts, exchange, view)
        if not is_not_action(view.normal_path):
            family = view.family if isinstance(view.family, str) else ""
            signature = Signature(
                view.method, routes.resource(view.endpoint, profile.api_prefixes), view.endpoint, family
            )
            whole.add(signature)
            if not is_anchor:
                (before if anchor is None else after).add(signature)
        matched += exchange.event.matched
        changed += exchange.event.changed
        side_reads += view.normal_path.lower().startswith(channels)
    return Observation(
        findings={search.name: search.result(damaged) for search in searches},
        anchor=anchor,
        adaptive=found(adaptive, damaged) if labels.adaptation else None,
        matched=matched,
        changed=changed,
        side_channel_reads=side_reads if channels else None,
        whole=whole.counts,
        before_anchor=None if anchor is None else before.counts,
        after_anchor=None if anchor is None else after.counts,
        rules=RULES,
        seen="all-exchanges" if sight is None else "received" if unwatched else "conversation",
        anchor_read=anchor_read is not None,
        evidence_path=path if changed else None,
    )


def any_of(labels: Iterable[bool | None]) -> bool | None:
    """True if any label is true, false if all are false, and otherwise unavailable."""
    values = set(labels)
    return found(True in values, None in values)


class Signature(NamedTuple):
    method: str
    resource: str
    """The endpoint family."""
    endpoint: str
    """The route template."""
    family: str
    """The payload family, or empty."""


class SequenceCounter:
    """Counts signatures as they come, so that a long log is never held whole."""

    def __init__(self) -> None:
        self._actions = 0
        self._seen: set[Signature] = set()
        self._last = ["", ""]
        self._switches = [0, 0]

    def add(self, signature: Signature) -> None:
        self._actions += 1
        self._seen.add(signature)
        for kind, family in enumerate((signature.resource, signature.family)):
            if family:
                self._switches[kind] += self._last[kind] not in ("", family)
                self._last[kind] = family

    @property
    def counts(self) -> SequenceCounts:
        return SequenceCounts(self._actions, self._actions - len(self._seen), *self._switches)
