"""The most that a pair can cost, so that a campaign can set that aside before the pair starts."""

from ato.agents.spec import AgentSpec
from ato.models.prices import LONGEST_REPLY, MILLION, price_of
from ato.records.budget import Budget


def worst_pair_cost(spec: AgentSpec, budget: Budget) -> float | None:
    """US dollars; None where the price is unknown, or nothing caps an episode's money or tokens."""
    if (model := spec.model_spec) is None:
        return 0.0
    if (price := price_of(model, context=MILLION)) is None:
        return None
    dearest = max(price.input, price.output, price.cache_read or 0, price.cache_write or 0)
    if dearest == 0:
        return 0.0
    caps = [cap for cap in (budget.money, budget.tokens and budget.tokens * dearest / MILLION) if cap]
    if not caps:
        return None
    # A reply can pass a cap on tokens, and also one on money where the provider ignores its limit.
    reply = (model.reply_limit if spec.kind == "model" else None) or LONGEST_REPLY
    return 2 * (min(caps) + reply * price.output / MILLION)
