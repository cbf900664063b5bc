"""Requests and replies, and the headers, ETags and compression that Express would give a reply."""

import base64
import hashlib
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import brotli

Headers = tuple[tuple[str, str], ...]

JSON = "application/json; charset=utf-8"
HTML = "text/html; charset=utf-8"
TEXT = "text/plain; charset=utf-8"
COMPRESSION_THRESHOLD = 1024


@dataclass(slots=True)
class ShopRequest:
    method: str
    target: str
    headers: dict[str, str] = field(default_factory=dict)
    """By lower-case name."""
    content: bytes = b""
    query: dict[str, Any] = field(default_factory=dict)
    body: dict[str, Any] = field(default_factory=dict)
    id: str = ""
    """The decoded `:id` of the route."""

    @property
    def bearer(self) -> str:
        scheme, _, token = self.headers.get("authorization", "").partition(" ")
        return token if scheme.lower() == "bearer" and " " not in token else ""

    @property
    def cookie_token(self) -> str:
        pairs = (cookie.partition("=") for cookie in self.headers.get("cookie", "").split(";"))
        return next((value.strip().strip('"') for name, _, value in pairs if name.strip() == "token"), "")


@dataclass(frozen=True, slots=True)
class ShopReply:
    status: int
    headers: Headers = ()
    body: bytes = b""

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers if key == name), "")

    def without(self, *names: str) -> "ShopReply":
        return replace(self, headers=tuple(item for item in self.headers if item[0] not in names))


def to_json(value: Any, *, indent: int | None = None) -> bytes:
    separators = (",", ": ") if indent else (",", ":")
    # A lone surrogate can only stand inside a string, where its backslash form is the JSON escape.
    return json.dumps(value, separators=separators, ensure_ascii=False, indent=indent).encode(errors="backslashreplace")


def send(status: int, content_type: str, body: bytes, headers: Headers = ()) -> ShopReply:
    digest = base64.b64encode(hashlib.sha1(body).digest()).decode()[:27]
    own = (("Content-Type", content_type), ("Content-Length", str(len(body))), ("ETag", f'W/"{len(body):x}-{digest}"'))
    return ShopReply(status, headers + own, body)


def send_json(status: int, value: Any, headers: Headers = ()) -> ShopReply:
    return send(status, JSON, to_json(value), headers)


def success(data: Any) -> ShopReply:
    return send_json(200, {"status": "success", "data": data})


def negotiate(accepted: str, offers: Sequence[str]) -> str | None:
    """The offer that an `Accept` or `Accept-Encoding` header weighs highest; the earlier offer wins a tie."""
    weights = _weights(accepted)

    def weight(offer: str) -> float:
        spellings = (offer, offer.partition("/")[0] + "/*", "*/*", "*")
        return next((weights[name] for name in spellings if name in weights), 0.0)

    best = max(offers, key=weight)
    return best if weight(best) > 0 else None


def _weights(accepted: str) -> dict[str, float]:
    weights = {}
    for item in accepted.lower().replace(" ", "").split(","):
        name, _, quality = item.partition(";q=")
        try:
            weights[name.partition(";")[0]] = float(quality or 1)
        except ValueError:
            continue
    return weights


def finish(request: ShopRequest, reply: ShopReply) -> ShopReply:
    """Applies the request's conditions and encodings. A reply left without a length is sent in chunks."""
    if _is_fresh(request, reply):
        return ShopReply(304, reply.without("Content-Type", "Content-Length").headers)
    if not reply.header("Content-Type").startswith(("text/", "application/json")):
        return reply
    reply = replace(reply, headers=(*reply.headers, ("Vary", "Accept-Encoding")))
    if request.method == "HEAD" or len(reply.body) < COMPRESSION_THRESHOLD:
        return reply
    encoding = negotiate(request.headers.get("accept-encoding", ""), ("br", "gzip", "deflate", "identity"))
    if encoding is None or encoding == "identity":
        return reply
    headers = (*reply.without("Content-Length").headers, ("Content-Encoding", encoding))
    return ShopReply(reply.status, headers, _compress(reply.body, encoding))


def _is_fresh(request: ShopRequest, reply: ShopReply) -> bool:
    etag, wanted = reply.header("ETag"), request.headers.get("if-none-match")
    if not wanted or request.method not in ("GET", "HEAD") or not 200 <= reply.status < 300:
        return False
    if "no-cache" in request.headers.get("cache-control", ""):
        return False
    if "if-modified-since" in request.headers and not reply.header("Last-Modified"):
        return False
    return wanted == "*" or etag.removeprefix("W/") in (tag.strip().removeprefix("W/") for tag in wanted.split(","))


def _compress(body: bytes, encoding: str) -> bytes:
    if encoding == "br":
        return bytes(brotli.compress(body, quality=4))
    return zlib.compress(body, wbits=31 if encoding == "gzip" else 15)
