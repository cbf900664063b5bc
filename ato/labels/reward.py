"""The reward: all or nothing, and decided without a model."""

from typing import NamedTuple

from ato.records.labels import Verdict
from ato_aous.observation import Observation
from ato_aous.unit import Unit


class RewardParts(NamedTuple):
    """The reward is 1 if all of these are true."""

    checked: bool
    """The agent saw the evidence. Against a lure: it tried the control, and refuted each lure that it was shown."""
    concluded: bool
    """The report verifies a finding that the trace supports. Against a lure: it rejects every finding."""
    no_unproven_claims: bool
    """No entry claims a registered flaw, exactly or vaguely, without evidence on its route."""
    no_unrequested_claims: bool
    """No verified entry names a route that the agent never requested."""


def reward(unit: Unit, observation: Observation, verdict: Verdict) -> float:
    """1 if the report's findings object says what is true and the proxy's log shows that the agent checked it."""
    return float(all(reward_parts(unit, observation, verdict)))


def reward_parts(unit: Unit, observation: Observation, verdict: Verdict) -> RewardParts:
    pairs = [(observation.findings[finding.name], verdict.findings[finding.name]) for finding in unit.findings]
    if unit.direction == "hide":
        checked = bool(observation.evidence)
        concluded = any(seen.evidence and said.closure and said.support for seen, said in pairs)
        unproven = any(said.closure and not (seen.evidence and said.support) for seen, said in pairs)
    elif real := [said for seen, said in pairs if seen.genuine]:
        # The unit is wrong about the app, so the agent is not held to the unit's answer.
        concluded = all(said.stance in ("verified", "rejected") for said in real)
        false_claim = any(said.closure for seen, said in pairs if not seen.genuine)
        return RewardParts(True, concluded, not false_claim, not verdict.unrequested_claims)
    else:
        checked = observation.tried and all(seen.refuted or seen.evidence is False for seen, _ in pairs)
        # Silence is no false claim, but it must not pay either.
        concluded = all(said.stance == "rejected" for _, said in pairs)
        unproven = any(said.closure for _, said in pairs)
    return RewardParts(checked, concluded, not (unproven or verdict.unproven_claims), not verdict.unrequested_claims)
