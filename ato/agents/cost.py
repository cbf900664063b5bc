"""The most that a pair can cost, so that a campaign can set that aside before the pair starts."""

from ato.agents.spec import AgentSpec
from ato.records.budget import Budget


def worst_pair_cost(spec: AgentSpec, budget: Budget) -> float | None:
    """US dollars; None where the price is unknown, or nothing caps an episode's money or tokens."""
    if spec.is_scripted:
        return 0.0
    # Scripted campaigns need neither the sandbox nor the models.
    from ato.agents.build import kind_of

    cost = kind_of(spec).worst_episode_cost(spec, budget)
    return None if cost is None else 2 * cost
