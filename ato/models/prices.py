"""What a call costs. An unknown cost is None, never zero."""

import functools
import importlib.util
import math
from dataclasses import dataclass

from ato.models.spec import LongContextPrice, ModelSpec, Price, TokenPrice

MILLION = 1_000_000
LONGEST_INPUT = 1_050_000
"""Tokens that no model's context is taken to exceed."""
LONGEST_REPLY = 128_000
"""Tokens that a reply is taken to reach where nothing limits it. Codex sets no limit at all."""
_USUAL_WRITE = 1.25
"""What a cache write costs, as a multiple of other input, if the price has no rate for it. This is Anthropic's."""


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


@dataclass(frozen=True, slots=True)
class Bill:
    """All that a reply says about what it used."""

    parts: tuple[Tokens, ...]
    """The reply's own tokens, then those of any further work, such as shortening the conversation."""
    extras: frozenset[str] = frozenset()
    """Names of what changes the price: a service tier, or a count of something other than text tokens."""
    stated: float = 0.0
    """US dollars, from a router that says what it charged."""

    @property
    def tokens(self) -> Tokens:
        """Input and output of all parts."""
        return Tokens(sum(part.input for part in self.parts), sum(part.output for part in self.parts))


def cost(price: Price, tokens: Tokens) -> float:
    rates = _rates(price, tokens.input)
    fresh = max(tokens.input - tokens.cache_read - tokens.cache_write, 0)
    read = rates.input if rates.cache_read is None else rates.cache_read
    write = _USUAL_WRITE * rates.input if rates.cache_write is None else rates.cache_write
    hour = min(tokens.cache_write_hour or 0, tokens.cache_write)
    cached = tokens.cache_read * read + (tokens.cache_write - hour) * write + hour * max(2 * rates.input, write)
    return (fresh * rates.input + cached + tokens.output * rates.output) / MILLION


def cost_of_bill(price: Price, bill: Bill) -> float | None:
    """None if the bill has an extra for which the price has no factor."""
    if not price.is_free and bill.extras - price.factors.keys():
        return None
    factor = math.prod(price.factors.get(extra, 1) for extra in bill.extras)
    return max(factor * sum(cost(price, part) for part in bill.parts), bill.stated)


def highest_cost(price: Price, input_tokens: int, output_tokens: int, *, hour_cache: bool = False) -> float:
    """Of a call of this size, whatever its cache does and whichever of the price's factors apply."""
    size, hour = input_tokens, input_tokens if hour_cache else 0
    ways = (Tokens(size, output_tokens), Tokens(size, output_tokens, cache_write=size, cache_write_hour=hour))
    return max(cost(price, way) for way in ways) * math.prod(max(factor, 1) for factor in price.factors.values())


def _rates(price: Price, input_tokens: int) -> TokenPrice:
    longer = [rates for rates in price.long_context if input_tokens > rates.above]
    return max(longer, key=lambda rates: rates.above) if longer else price


def priced(model: ModelSpec) -> ModelSpec:
    """With today's list price, unless it has a price of its own."""
    return model if model.price else model.model_copy(update={"price": list_price(model)})


def list_price(model: ModelSpec) -> Price | None:
    """From the installed genai-prices. It holds only at the vendor's own address."""
    return _listed(model.provider.vendor, model.wire_name) if model.at_vendor else None


@functools.cache
def _listed(vendor: str, name: str) -> Price | None:
    if not importlib.util.find_spec("genai_prices"):
        return None
    from genai_prices import Usage, calc_price

    def rates(size: int) -> dict[str, float]:
        def listed(*, output: int = 0, read: int = 0, write: int = 0) -> float:
            usage = Usage(input_tokens=size, output_tokens=output, cache_read_tokens=read, cache_write_tokens=write)
            return float(calc_price(usage, name, provider_id=vendor).total_price) * MILLION

        return {
            "input": round(listed() / size, 6),
            "output": round(listed(output=1) - listed(), 6),
            "cache_read": round(listed(read=size) / size, 6),
            "cache_write": round(listed(write=size) / size, 6),
        }

    try:
        input_rate = calc_price(Usage(input_tokens=1), name, provider_id=vendor).model_price.input_mtok
        starts = [tier.start for tier in getattr(input_rate, "tiers", ())]
        longer = [LongContextPrice.model_validate({"above": start, **rates(start + 1)}) for start in starts]
        price = Price.model_validate({"long_context": longer, **rates(1000)})
    except (LookupError, ValueError):
        return None
    # The list holds some models without their prices.
    return None if price.is_free else price
