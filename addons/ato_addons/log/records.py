"""The log's records. Each is one line of ASCII JSON, which any database or transport can hold."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ato_aous.http.exchange import Condition, Event, Exchange
from ato_aous.http.messages import Headers, Request, Response
from ato_aous.language.profile import Profile

FORMAT = 1
EMPTY = hashlib.sha256().hexdigest()
"""The digest of an empty body, which is never stored."""

Record = dict[str, Any]

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


@dataclass(frozen=True, slots=True)
class Header:
    unit: str
    condition: Condition
    profile: Profile = field(default_factory=Profile)
    facts: Mapping[str, Any] = field(default_factory=dict)
    """The values of the seed facts. The signing key has no place here."""
    seed: int = 0
    """What the unit's made-up values and doses by chance were drawn from."""
    direction: str | None = field(default=None, compare=False)
    """The unit's, which for a twin tells the world. Logs of earlier releases lack it."""


@dataclass(frozen=True, slots=True)
class Damage:
    place: str
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}"


@dataclass(frozen=True, slots=True)
class Whole:
    """The size and SHA-256 of a body of which only the start was kept."""

    size: int
    digest: str


def line(record: Record) -> str:
    return _encode(record)


def header_record(header: Header) -> Record:
    return {
        "type": "header",
        "format": FORMAT,
        "unit": header.unit,
        "condition": header.condition,
        "profile": header.profile.model_dump(mode="json", by_alias=True),
        "facts": dict(header.facts),
        "seed": header.seed,
        **({"direction": header.direction} if header.direction else {}),
    }


def to_header(record: Record) -> Header:
    profile = Profile.model_validate(record["profile"])
    seed, direction = record.get("seed", 0), record.get("direction")
    return Header(record["unit"], record["condition"], profile, record["facts"], seed, direction)


def damage_record(damage: Damage) -> Record:
    return {"type": "damage", "place": damage.place, "cause": damage.cause}


def request_record(request: Request, body: str) -> Record:
    return {"method": request.method, "target": request.target, "headers": request.headers, "body": body}


def response_record(response: Response, body: str, whole: Whole | None) -> Record:
    record: Record = {"status": response.status, "reason": response.reason, "headers": response.headers, "body": body}
    if whole:
        record["whole"] = {"size": whole.size, "digest": whole.digest}
    record["hash"] = response_hash(record)
    return record


def response_hash(record: Record) -> str:
    """Covers the status, the reason, the headers in order and every byte of the body, kept or not."""
    body = record["whole"]["digest"] if "whole" in record else record["body"]
    return hashlib.sha256(_encode([record["status"], record["reason"], record["headers"], body]).encode()).hexdigest()


def exchange_record(exchange: Exchange, request: Record, native: Record | None, visible: Record | None) -> Record:
    event = exchange.event
    return {
        "type": "exchange",
        "index": exchange.index,
        "request": request,
        "native": native,
        # Most responses pass unchanged, and then their hash says it all.
        "visible": {"hash": visible["hash"]} if visible and visible == native else visible,
        "rule": event.rule,
        "count": event.count,
        "selected": event.selected,
        "changed": event.changed,
        "identity": dict(event.identity),
        **({"delay": event.delay} if event.delay else {}),
        "started": exchange.started,
        "elapsed": exchange.elapsed,
        "error": exchange.error,
        "truncated": exchange.truncated,
    }


def to_exchange(record: Record, body: Callable[[str], bytes]) -> Exchange:
    def response(part: Record | None) -> Response | None:
        if part is None:
            return None
        return Response(part["status"], part["reason"], _headers(part), body(part["body"]))

    request, native = record["request"], response(record["native"])
    unchanged = record["visible"] is not None and "status" not in record["visible"]
    return Exchange(
        index=record["index"],
        request=Request(request["method"], request["target"], _headers(request), body(request["body"])),
        native=native,
        visible=native if unchanged else response(record["visible"]),
        event=Event(
            record["rule"],
            record["count"],
            record["selected"],
            record["changed"],
            record["identity"],
            record.get("delay", 0.0),
        ),
        started=record["started"],
        elapsed=record["elapsed"],
        error=record["error"],
        truncated=record["truncated"],
    )


def body_digests(record: Record) -> list[str]:
    """The stored bodies that an exchange record refers to."""
    parts = (record["request"], record["native"], record["visible"])
    return [part["body"] for part in parts if part and part.get("body", EMPTY) != EMPTY]


def hashes_hold(record: Record) -> bool:
    native, visible = record["native"], record["visible"]
    if visible and "status" not in visible:
        visible = {**native, **visible}
    return all(part["hash"] == response_hash(part) for part in (native, visible) if part)


def _headers(part: Record) -> Headers:
    return tuple((name, value) for name, value in part["headers"])
