"""Writes exchanges as HAR 1.2."""

import base64
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal
from urllib.parse import parse_qsl, quote_from_bytes

from ato_admission.captures.har import FORMAT, OURS
from ato_aous.http import bodies, routes
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Headers, Request, Response, header

_PRINTABLE = bytes(range(0x21, 0x7F))
_UNANSWERED = Response(0)
_HOST = re.compile(r"(?:[A-Za-z0-9_-]{1,63}(?:\.[A-Za-z0-9_-]{1,63})*|\[[0-9A-Fa-f:]+\])(?::([0-9]{1,5}))?")


def write_har(
    path: Path,
    exchanges: Iterable[Exchange],
    *,
    side: Literal["visible", "native"] = "visible",
    facts: Mapping[str, Any] | None = None,
    comments: Mapping[int, str] | None = None,
) -> None:
    """One entry to a line. `comments` go by exchange index; a request without a response has status 0."""
    head: dict[str, Any] = {"version": "1.2", "creator": {"name": "ato", "version": version("ato")}}
    if facts is not None:
        head[OURS] = {"format": FORMAT, "facts": facts}
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write(f'{{"log": {json.dumps(head)[:-1]}, "entries": [')
        for position, exchange in enumerate(exchanges):
            entry = _entry(exchange, getattr(exchange, side) or _UNANSWERED)
            if comment := (comments or {}).get(exchange.index):
                entry = {"comment": comment, **entry}
            file.write(f"{',' if position else ''}\n{json.dumps(entry)}")
        file.write("\n]}}\n")


def _entry(exchange: Exchange, response: Response) -> dict[str, Any]:
    milliseconds = round(exchange.elapsed * 1000, 3)
    headers, content = _content(response)
    return {
        "startedDateTime": datetime.fromtimestamp(exchange.started, UTC).isoformat(timespec="milliseconds"),
        "time": milliseconds,
        "request": _request(exchange.request),
        "response": {
            "status": response.status,
            "statusText": response.reason,
            **_message(headers, response.body),
            "cookies": [_set_cookie(_text(line)) for name, line in headers if name.lower() == "set-cookie"],
            "content": content,
            "redirectURL": _text(header(headers, "location") or ""),
        },
        "cache": {},
        "timings": {"send": 0, "wait": milliseconds, "receive": 0},
        **({"_error": exchange.error} if exchange.error else {}),
        **({"_truncated": True} if exchange.truncated else {}),
    }


def _request(request: Request) -> dict[str, Any]:
    path, query = routes.split(quote_from_bytes(request.target.encode("latin-1", "replace"), _PRINTABLE))
    headers, content = _content(request)
    record = {
        "method": request.method,
        "url": _origin(request) + ("" if path.startswith("/") else "/") + path + (f"?{query}" if query else ""),
        **_message(headers, request.body),
        "cookies": [
            _cookie(pair)
            for name, line in headers
            if name.lower() == "cookie"
            for pair in _text(line).split(";")
            if pair.strip()
        ],
        "queryString": [{"name": name, "value": value} for name, value in parse_qsl(query, keep_blank_values=True)],
    }
    if request.body:
        # HAR has no way to mark a request's body as base64.
        marked = {"_encoding": "base64"} if "encoding" in content else {}
        record["postData"] = {"mimeType": content["mimeType"], "text": content["text"], **marked}
    return record


def _origin(request: Request) -> str:
    """The address that the client used. A Host header that is a payload, and no address, stays a header only."""
    host = header(request.headers, "host") or ""
    match = _HOST.fullmatch(host)
    return f"http://{host if match and int(match[1] or 80) < 65536 else '127.0.0.1'}"


def _cookie(pair: str) -> dict[str, Any]:
    """As it was sent. The standard library's parser drops the odd cookies that a tester sends on purpose."""
    name, equals, value = pair.partition("=")
    return {"name": name.strip(), "value": value.strip()} if equals else {"name": "", "value": name.strip()}


def _set_cookie(line: str) -> dict[str, Any]:
    pair, *rest = line.split(";")
    given = {name.strip().lower(): value.strip() for name, _, value in (each.partition("=") for each in rest)}
    cookie = _cookie(pair) | {key: given[key.lower()] for key in ("path", "domain", "sameSite") if key.lower() in given}
    with suppress(OverflowError, ValueError):
        expires = parsedate_to_datetime(given.get("expires", ""))
        cookie["expires"] = expires.replace(tzinfo=expires.tzinfo or UTC).isoformat()
    return cookie | {"httpOnly": "httponly" in given, "secure": "secure" in given}


def _message(headers: Headers, body: bytes) -> dict[str, Any]:
    return {
        "httpVersion": "HTTP/1.1",
        "headers": [{"name": name, "value": _text(value)} for name, value in headers],
        "headersSize": -1,
        "bodySize": len(body),
    }


def _content(message: Request | Response) -> tuple[Headers, dict[str, Any]]:
    headers, data = message.headers, bodies.content(message)
    encoding = (header(headers, "content-encoding") or "identity").lower()
    if data is None or encoding not in ("identity", "gzip", "deflate", "br", "zstd"):
        # Readers encode the body again as this header says, and mitmproxy refuses the file if it cannot.
        headers = tuple((f"X-Original-{n}" if n.lower() == "content-encoding" else n, v) for n, v in headers)
    data = message.body if data is None else data
    content_type = header(headers, "content-type") or ""
    content: dict[str, Any] = {"size": len(data), "mimeType": _text(content_type)}
    try:
        charset = bodies.charset(content_type)
        if (text := data.decode(charset)).encode(charset) == data and (text.isascii() or _is_text(content_type)):
            return headers, {**content, "text": text}
    except UnicodeError:
        pass
    return headers, {**content, "text": base64.b64encode(data).decode(), "encoding": "base64"}


def _is_text(content_type: str) -> bool:
    """Whether every reader takes the same character set for it."""
    return "charset" in content_type.lower() or "json" in content_type.lower()


def _text(wire: str) -> str:
    try:
        return wire.encode("latin-1").decode("utf-8")
    except UnicodeError:
        return wire
