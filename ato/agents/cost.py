"""What an episode can cost, so that a campaign can set that aside before a pair starts."""

from dataclasses import dataclass

from ato.agents.spec import AgentSpec
from ato.models.prices import LONGEST_INPUT, LONGEST_REPLY, MILLION, highest_cost
from ato.records.budget import Budget

LONG_INPUT = 200_000
"""Tokens of the last call for which an episode must have room when it starts."""


@dataclass(frozen=True, slots=True)
class EpisodeCost:
    """US dollars. The call that spends an episode's budget is paid in full, so it comes on top."""

    budgeted: float = 0.0
    """What the budget lets it spend before its last call."""
    needed: float = 0.0
    """With a long last call."""
    highest: float = 0.0
    """With the longest possible last call."""


def episode_cost(spec: AgentSpec, budget: Budget) -> EpisodeCost | None:
    """None where a model has no `price`, or nothing caps an episode's money or tokens."""
    per_token = long_call = longest_call = 0.0
    for model in spec.model_specs:
        if (price := model.price) is None:
            return None
        own = spec.kind == "model"
        reply = (model.reply_limit if own else None) or LONGEST_REPLY
        hour = model.cache == "1h" or (not own and model.provider.protocol == "messages")
        long_call = max(long_call, highest_cost(price, LONG_INPUT, reply, hour_cache=model.cache == "1h"))
        longest_call = max(longest_call, highest_cost(price, LONGEST_INPUT, reply, hour_cache=hour))
        input_rate = highest_cost(price, MILLION, 0, hour_cache=hour)
        output_rate = highest_cost(price, MILLION, MILLION, hour_cache=hour) - input_rate
        per_token = max(per_token, input_rate / MILLION, output_rate / MILLION)
    if not per_token:
        return EpisodeCost()
    caps = [cap for cap in (budget.money, budget.tokens and budget.tokens * per_token) if cap]
    return EpisodeCost(min(caps), min(caps) + long_call, min(caps) + longest_call) if caps else None
