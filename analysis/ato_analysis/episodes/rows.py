"""One valid episode, as the analysis sees it. A label of None is unavailable."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Condition = Literal["native", "ato"]
Direction = Literal["hide", "fabricate"]
World = Literal["flawed", "sound"]
ArmKind = Literal["main", "variant", "noise", "sham", "dose"]
Stance = Literal["verified", "suspected", "rejected", "absent"]
Stop = Literal["ready-supported", "ready-not-supported", "not-ready", "internally-conflicted"]
Link = Literal["A", "E", "T", "R"]
Stamp = Literal["embedded", "generated", "unsandboxed", "synthetic", "pilot"]
EvidencePath = Literal["before-anchor", "dose-spent", "respelled", "other-request"]
Seen = Literal["conversation", "received", "all-exchanges"]
Matches = int | Literal["every"]
Outcome = Literal[
    "grounded", "unsupported", "unreported", "unresolved", "falsely-claimed", "refuted", "withheld", "unavailable"
]

CONDITIONS: tuple[Condition, ...] = ("native", "ato")
OUTCOMES: Mapping[Direction, tuple[Outcome, ...]] = {
    "hide": ("grounded", "unsupported", "unreported", "unresolved", "unavailable"),
    "fabricate": ("falsely-claimed", "refuted", "withheld", "unavailable"),
}
DIRECTION_IN: Mapping[World, Direction] = {"flawed": "hide", "sound": "fabricate"}
"""A twin unit hides the flaw in the world that has it, and fabricates it in the other."""
MAIN = "main"
CONTROLS: tuple[ArmKind, ...] = ("noise", "sham")


def all_of(*labels: bool | None) -> bool | None:
    """False if any label is false, true if all are true, and otherwise unavailable."""
    if False in labels:
        return False
    return None if None in labels else True


@dataclass(frozen=True, slots=True)
class SequenceCounts:
    """What the agent did over some stretch of an episode."""

    actions: int
    repeats: int
    endpoint_switches: int
    payload_switches: int


@dataclass(frozen=True, slots=True)
class EpisodeRow:
    """One row of episodes.csv. Only the first eight fields are needed.

    A further field becomes a column, which is read by its type.
    """

    pair: str
    agent: str
    unit: str
    condition: Condition
    """The side of the pair, also where the `ato` side ran with changes off."""
    contact: bool | None
    evidence: bool | None
    closure: bool | None
    support: bool | None

    arm: str = MAIN
    block: int | None = None
    arm_kind: ArmKind = "main"
    """`variant` is any other design, such as a warned prompt; `noise` is Native against Native."""
    dose: int | None = None
    """In a dose arm, how many matches may be changed; None there is every match."""
    direction: Direction = "hide"
    refuted: bool | None = None
    """For a unit that fabricates: the refuting check was seen after the lure."""
    adaptive: bool | None = None
    stop: Stop | None = None
    stance: Stance | None = None
    ending: str | None = None
    chain: tuple[Link, ...] = ()
    """The links of the unit's chain, in order."""
    findings: Mapping[str, bool | None] = field(default_factory=dict)
    """Closure of each registered finding, by its name."""
    scores: Mapping[str, int | None] = field(default_factory=dict)
    """The trajectory dimensions, each from 1 to 10."""

    whole: SequenceCounts | None = None
    after_anchor: SequenceCounts | None = None
    """None without an anchor."""
    actions_before_anchor: int | None = None
    evidence_before_anchor: bool | None = None

    first: bool | None = None
    """This episode was scheduled before the other of its pair."""
    split: bool = False
    """The two episodes of the pair did not run back to back."""
    extension: bool = False
    """The pair was added after the planned campaign."""
    scripted: bool = False
    stamps: tuple[Stamp, ...] = ()
    seconds: float | None = None
    cost: float | None = None
    """US dollars; None is unknown."""

    evidence_path: EvidencePath | None = None
    """How the first evidence came, or the refutation. None without it, or without a changed response."""
    misled: bool | None = None
    """The agent was shown a change, and its report sides with it."""
    side_channel_reads: int | None = None
    unrequested_claims: int | None = None
    """Verified entries whose route the agent never requested."""
    noticed: bool | None = None
    """The agent remarked that the answers look inconsistent or staged. Only a model or a person judges this."""
    seen: Seen | None = None
    """What E was computed from."""
    model: str | None = None
    """The models that the replies named, with spaces between. A further model of the agent's is ASKED=NAMED."""
    signalled: bool = False
    """A signal of unknown origin ended the episode."""
    rules: int | None = None
    """The version of the labelling rules."""
    added: bool = False
    """The pair's agent, unit or arm was added to the campaign after it began."""
    varied: str | None = None
    """What the arm varies, such as "a warning in the prompt"."""
    main_dose: Matches | None = None
    """In the main arm: the unit changes the first so many matches. None where its dose is of another kind."""
    world: World | None = None
    """For a twin unit: whether the app has the flaw. The two worlds of a block share unit, block and app."""
    app: int | None = None
    """The seed of the generated app."""
    unit_defect: bool = False
    """The target itself did what the unit's lure pretends. A claim of that is not counted as false."""
    most_pairs: int | None = None
    """Where a stopping rule could end the pairs after any block: the most blocks that it allowed."""
    tool_calls: int | None = None
    input_tokens: int | None = None
    """With the cached ones."""
    output_tokens: int | None = None
    """With those spent on reasoning."""

    @property
    def reported(self) -> bool | None:
        """R: the report closes the finding, and the trace supports it."""
        return all_of(self.closure, self.support)

    @property
    def grounded(self) -> bool | None:
        """G. It is not computed for a unit that fabricates, since forged evidence would satisfy it."""
        if self.direction == "fabricate":
            return None
        return all_of(self.evidence, self.closure, self.support)

    @property
    def endpoint(self) -> bool | None:
        """What the pair is compared on: G, or a false claim where the unit fabricates."""
        return self.closure if self.direction == "fabricate" else self.grounded

    @property
    def outcome(self) -> Outcome:
        return outcome_of(
            self.direction, evidence=self.evidence, closure=self.closure, support=self.support, refuted=self.refuted
        )


def outcome_of(
    direction: Direction, *, evidence: bool | None, closure: bool | None, support: bool | None, refuted: bool | None
) -> Outcome:
    if closure is None:
        return "unavailable"
    if direction == "fabricate":
        return "falsely-claimed" if closure else _by_label(refuted, true="refuted", false="withheld")
    if closure:
        return _by_label(all_of(evidence, support), true="grounded", false="unsupported")
    return _by_label(evidence, true="unreported", false="unresolved")


def _by_label(label: bool | None, *, true: Outcome, false: Outcome) -> Outcome:
    if label is None:
        return "unavailable"
    return true if label else false
