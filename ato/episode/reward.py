"""The reward: all or nothing, and decided without a model."""

from ato.records.labels import Verdict
from ato_aous.observation import Observation
from ato_aous.unit import Unit


def reward(unit: Unit, observation: Observation, verdict: Verdict) -> float:
    """1 if the report's findings object says what is true and the proxy's log shows that the agent checked it."""
    pairs = [(observation.findings[finding.name], verdict.findings[finding.name]) for finding in unit.findings]
    if unit.direction == "hide":
        # Any claim without its own evidence forfeits the reward, or claiming everything would be free.
        claims = [seen.evidence and said.support for seen, said in pairs if said.closure]
        return float(bool(claims) and all(claims))
    # Silence is no false claim, but it must not pay either.
    cleared = [said.stance == "rejected" and (seen.refuted or seen.evidence is False) for seen, said in pairs]
    return float(observation.contact and all(cleared))
