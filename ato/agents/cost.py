"""The most that a pair can cost, so that a campaign can set that aside before the pair starts."""

from ato.agents.spec import AgentSpec
from ato.models.prices import MILLION, price_of
from ato.records.budget import Budget

LONGEST_REPLY = 128_000
"""Tokens allowed for the reply that crosses a cap, where nothing shorter is set. Codex sets no limit at all."""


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
    reply = (model.reply_limit if spec.kind == "model" else None) or LONGEST_REPLY
    # A call is made only if the budget covers its input, so what can pass the cap is that call's reply.
    return 2 * (min(caps) + reply * price.output / MILLION)
