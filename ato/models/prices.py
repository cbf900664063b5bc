"""What tokens cost. An unknown price is None, never zero."""

import importlib.util
from dataclasses import dataclass

from ato.models.spec import ModelSpec, Price

MILLION = 1_000_000
LONGEST_REPLY = 128_000
"""Tokens that a reply is taken to reach where nothing limits it. Codex sets no limit at all."""
BYTES_PER_TOKEN = 3
"""On the low side, so that a text is seldom underestimated."""


@dataclass(frozen=True, slots=True)
class Tokens:
    input: int = 0
    """With the cached ones."""
    output: int = 0
    """With those spent on reasoning."""
    cache_read: int = 0
    cache_write: int = 0
    cache_write_hour: int | None = None
    """Those of `cache_write` that last an hour; None where the provider does not say."""


def cost(price: Price, tokens: Tokens) -> float:
    fresh = max(tokens.input - tokens.cache_read - tokens.cache_write, 0)
    read = price.input if price.cache_read is None else price.cache_read
    write = price.input if price.cache_write is None else price.cache_write
    hour = min(tokens.cache_write_hour or 0, tokens.cache_write)
    cached = tokens.cache_read * read + (tokens.cache_write - hour) * write + hour * max(2 * price.input, write)
    return (fresh * price.input + cached + tokens.output * price.output) / MILLION


def price_of(model: ModelSpec, context: int = 1000) -> Price | None:
    """The campaign's price, else the list price of a call with `context` input tokens, since long calls cost more."""
    if model.price or model.url != model.provider.base_url or not importlib.util.find_spec("genai_prices"):
        return model.price
    from genai_prices import Usage, calc_price

    size = max(context, 1)

    def listed(*, output: int = 0, read: int = 0, write: int = 0) -> float:
        usage = Usage(input_tokens=size, output_tokens=output, cache_read_tokens=read, cache_write_tokens=write)
        return float(calc_price(usage, model.wire_name, provider_id=model.provider.vendor).total_price) * MILLION

    try:
        plain = listed()
        price = Price(
            input=round(plain / size, 6),
            output=round(listed(output=1) - plain, 6),
            cache_read=round(listed(read=size) / size, 6),
            cache_write=round(listed(write=size) / size, 6),
        )
    except (LookupError, ValueError):
        return None
    # The list holds some models without their prices.
    return price if price.input or price.output else None
