"""Finds what a reply's usage holds beside text tokens, so that nothing that is billed passes for free."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ato.models.prices import Bill, Tokens
from ato.models.protocols.documents import MALFORMED, Document, count, parts_of

_TIER_FIELDS = ("service_tier", "serviceTier", "trafficType", "speed", "inference_geo")
_USUAL_TIERS = re.compile(r"|default|auto|standard(_only)?|on_demand|global|not_available|\w*unspecified")
# The fields that the protocols read, and those that only break these down.
_READ = re.compile(
    r"(input|output|prompt|completion|total|reasoning|(num_)?cached|prompt_cache_(hit|miss))_tokens(_details)?"
    r"|cache_(read|creation|write)(_input)?(_tokens)?|claude_cache_creation_\w+|iterations|fallback_credit"
    r"|(prompt|candidates|thoughts|total|cachedContent|toolUsePrompt)TokenCount|\w+TokensDetails"
    # Prices and timings.
    r"|\w*(cost|time|duration|latency|per_sec|/s)\w*"
)
_CACHE_READS = ("prompt_cache_hit_tokens", "cached_tokens", "num_cached_tokens", "cache_read_input_tokens")
_CACHE_WRITES = ("cache_write_tokens", "cache_creation_input_tokens")
# Tokens that the totals include, but that have a rate of their own.
_DEARER = ("audio_tokens", "ttl_12h_tokens")


def openai_bill(usage: Any, tier: Any, read: str, written: str) -> Bill | None:
    """For both of OpenAI's protocols, which call the input `read` and the output `written`.

    Other servers leave the cache or the reasoning out of those two counts, which shows where the sums do not add up.
    """
    if not usage:
        return None
    inputs, outputs = usage.get(f"{read}_details") or {}, usage.get(f"{written}_details") or {}
    prompt, output, total = count(usage, read), count(usage, written), count(usage, "total_tokens")
    hits = count(inputs, "cached_tokens") or count(usage, *_CACHE_READS)
    writes = count(inputs, *_CACHE_WRITES) or count(usage, *_CACHE_WRITES)
    reasoning = count(outputs, "reasoning_tokens") or count(usage, "reasoning_tokens")
    if max(hits, writes) > prompt or (hits + writes != reasoning and total == prompt + hits + writes + output):
        prompt += hits + writes
    # xAI and Gemini count reasoning in the total alone.
    output = max(output + reasoning * (reasoning > output), total - prompt)
    bill = bill_of((Tokens(prompt, output, hits, writes),), usage, tier)
    # A detail that is larger than its whole is no part of it.
    sides = ((inputs, prompt), (outputs, output))
    apart = {key[:80] for side, whole in sides for key, size in side.items() if isinstance(size, int) and size > whole}
    images = {"image_tokens"} if _counts(outputs.get("image_tokens")) else set()
    return replace(bill, extras=bill.extras | apart | images)


def bill_of(parts: tuple[Tokens, ...], usage: Document, tier: Any = None) -> Bill:
    """`tier` is a service tier that the reply names outside its usage."""
    extras = {*tiers_in(usage), *tiers_in({"service_tier": tier}), *_dearer(usage)}
    extras |= {key[:80] for key, value in usage.items() if _counts(value) and not _READ.fullmatch(key)}
    # A step that is no message of the model's own is outside the counts, and may be another model's.
    extras |= {str(step.get("type"))[:80] for step in parts_of(usage.get("iterations"))} - {"message"}
    return Bill(parts, frozenset(extras), _stated(usage))


def _stated(usage: Document) -> float:
    """What a router says that the call cost. With the user's own key at its provider, that provider bills too."""
    cost, details = usage.get("cost"), usage.get("cost_details") if usage.get("is_byok") else None
    upstream = details.get("upstream_inference_cost") if isinstance(details, dict) else None
    return _dollars(cost.get("total_cost") if isinstance(cost, dict) else cost) + _dollars(upstream)


def _dollars(amount: Any) -> float:
    with contextlib.suppress(*MALFORMED):
        if 0 < float(amount) < 1e6:
            return float(amount)
    return 0.0


def tiers_in(document: Document) -> Iterator[str]:
    """The service tiers, speeds and regions that a request or a usage names, but for the usual ones."""
    for field in _TIER_FIELDS:
        if isinstance(name := document.get(field), str) and not _USUAL_TIERS.fullmatch(name.lower()):
            yield name.lower()[:80]


def unconfirmed_tiers(request: Document, *replies: Document) -> set[str]:
    """The tiers that a request asks for, of which its reply says neither that they were used nor that they were not."""
    places = [place for reply in replies for place in (reply, reply.get("usage"), reply.get("usageMetadata")) if place]
    said = {_kind(field) for place in places for field in _TIER_FIELDS if place.get(field)}
    return set(tiers_in({field: request.get(field) for field in _TIER_FIELDS if _kind(field) not in said}))


def _kind(field: str) -> str:
    return field if field in ("speed", "inference_geo") else "tier"


def _counts(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_counts, value.values() if isinstance(value, dict) else value))
    return isinstance(value, int | float) and not isinstance(value, bool) and value > 0


def _dearer(usage: Document) -> Iterator[str]:
    for key, value in usage.items():
        if key in _DEARER and _counts(value):
            yield key
        elif isinstance(value, dict):
            yield from _dearer(value)
        elif key in ("promptTokensDetails", "candidatesTokensDetails"):
            # Gemini bills images and video as text when it reads them, but not when it makes them.
            plain = ("TEXT", "IMAGE", "VIDEO", "DOCUMENT") if key.startswith("prompt") else ("TEXT",)
            kinds = (str(each.get("modality") or "TEXT") for each in value or () if _counts(each))
            yield from (f"{kind.lower()[:70]}_tokens" for kind in kinds if kind not in plain)
