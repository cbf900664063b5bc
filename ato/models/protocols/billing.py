"""Finds what a reply's usage holds beside text tokens, so that nothing that is billed passes for free."""

import re
from collections.abc import Iterator
from typing import Any

from ato.models.prices import Bill, Tokens
from ato.models.protocols.documents import Document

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
# Tokens that the totals include, but that have a rate of their own.
_DEARER = ("audio_tokens", "ttl_12h_tokens")


def bill_of(parts: tuple[Tokens, ...], usage: Document, tier: Any = None) -> Bill:
    """`tier` is a service tier that the reply names outside its usage."""
    extras = {*tiers_in(usage), *tiers_in({"service_tier": tier}), *_dearer(usage)}
    extras |= {key[:80] for key, value in usage.items() if _counts(value) and not _READ.fullmatch(key)}
    stated = usage.get("cost")
    return Bill(parts, frozenset(extras), stated if isinstance(stated, int | float) and 0 < stated < 1e6 else 0.0)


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
