"""Reads HAR files as browsers and scanners really write them."""

import base64
import itertools
import json
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from ato_admission.captures.entry import UNKNOWN, CaptureEntry, entry_of
from ato_admission.captures.jsonstream import JsonStream
from ato_aous.files.errors import InputError
from ato_aous.http import bodies, routes
from ato_aous.http.messages import Headers, Request, Response, header

OURS = "_ato"
"""The key under `log` that holds a fixture's format and facts. HAR leaves names with an underscore to its users."""
FORMAT = 1

_ENCODED = ("content-encoding", "transfer-encoding", "content-length")
_PERCENT_ENCODED = re.compile(r"(?:[^\s&%]|%[0-9A-Fa-f]{2})*")
_NEEDS_NO_ESCAPE = re.compile(r"[\w.~*+-]*", re.ASCII)


class _Unusable(Exception):
    """The entry is skipped, for this reason."""


def entries(path: Path, order: Sequence[int], notes: list[str]) -> Iterator[CaptureEntry]:
    """`order` is that of `time_order`. Only the entries that come too early in the file are kept in memory."""
    early, due = {}, deque(order)
    for index, record in enumerate(_records(path, notes)):
        early[index] = _entry(index, record)
        while (wanted := due[0] if due else index) in early:
            yield early.pop(due.popleft() if due else wanted)


def time_order(path: Path, most: int, notes: list[str]) -> list[int]:
    """The entries' positions, by when each began. Empty if the file lists them as they began, or as they ended."""
    starts: list[float] = []
    ends: list[float] = []
    for record in itertools.islice(_records(path, []), most):
        try:
            began = datetime.fromisoformat(record["startedDateTime"])
            starts.append(began.replace(tzinfo=began.tzinfo or UTC).timestamp())
        except (LookupError, TypeError, ValueError):
            starts.append(starts[-1] if starts else 0)
        took = record.get("time") if isinstance(record, dict) else None
        ends.append(starts[-1] + (took / 1000 if isinstance(took, int | float) and 0 < took < 1e12 else 0))
    if starts == sorted(starts) or ends == sorted(ends):
        return []
    notes.append("the entries are not sorted by time, so the dose is spent in the order of their startedDateTime")
    return sorted(range(len(starts)), key=starts.__getitem__)


def _records(path: Path, notes: list[str]) -> Iterator[Any]:
    for key, stream in _log(path):
        if key != "entries":
            stream.value()
            continue
        yield from stream.items()
        note = f"line {stream.raw_bytes_at} has bytes that are not UTF-8; they are read as they stand"
        if stream.raw_bytes_at and note not in notes:
            notes.append(note)


def facts(path: Path) -> Mapping[str, Any] | None:
    for key, stream in _log(path):
        if key == "entries":
            for _ in stream.items():
                pass
        elif isinstance(value := stream.value(), dict) and key == OURS:
            if value.get("format") != FORMAT:
                raise InputError(f"{path}: this fixture has format {value.get('format')!r}; upgrade ato to read it")
            return found if isinstance(found := value.get("facts"), dict) else None
    return None


def _log(path: Path) -> Iterator[tuple[str, JsonStream]]:
    """Each key under `log`, with the stream at its value, which the caller must read."""
    with path.open("rb") as raw:
        encoding = json.detect_encoding(raw.read(4))
    errors = "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"
    with path.open(encoding=encoding, errors=errors, newline="") as file:
        stream, has_entries = JsonStream(file, path), False
        if stream.peek() != "{":
            raise InputError(f"{path}: this is not a HAR file, a mitmproxy flow file or an exchange log")
        for outer in stream.keys():  # noqa: SIM118
            if outer != "log":
                stream.value()
                continue
            for key in stream.keys():  # noqa: SIM118
                if key == "entries" and has_entries:
                    raise stream.error('the key "entries" is given twice')
                has_entries = has_entries or key == "entries"
                yield key, stream
        if stream.peek():
            raise stream.error("more follows the end of the HAR; give one capture at a time")
        if not has_entries:
            raise InputError(f"{path}: this JSON is not a HAR file, since it has no log.entries")


def _entry(index: int, record: Any) -> CaptureEntry:
    request, comment, part = UNKNOWN, "", "request"
    try:
        request, comment = _request(record["request"]), str(record.get("comment") or "")
        if not request.body and (_size(record["request"]) or (record["request"].get("postData") or {}).get("params")):
            raise _Unusable("had a body, which the capture lacks")
        part = "response"
        answer = record.get("response")
        response, lacks_body = _response(answer, request) if answer else (None, False)
    except _Unusable as cause:
        return CaptureEntry(index, request, None, f"its {part} {cause}", comment)
    except KeyError as key:
        return CaptureEntry(index, request, None, f'it lacks the key "{key.args[0]}"', comment)
    except (TypeError, ValueError, AttributeError, OverflowError):
        return CaptureEntry(index, request, None, f"its {part} is not laid out as HAR asks", comment)
    return entry_of(index, request, response, comment=comment, truncated=lacks_body or bool(record.get("_truncated")))


def _request(record: Any) -> Request:
    url = record["url"].strip()
    if not url.lower().startswith(("http://", "https://", "ws://", "wss://", "/")):
        raise _Unusable(f"is not HTTP, but for {url[:20]}")
    path, query = routes.split(url)
    posted = record.get("postData") or {}
    headers = _headers(record, posted)
    body = _body(posted, headers) or b""
    if not body and posted.get("params") and "multipart/" not in (header(headers, "content-type") or "").lower():
        body = _form([(each["name"], each.get("value") or "") for each in posted["params"]], _size(record))
    target = _wire(f"{path}?{query}" if query else path)
    return Request(record["method"].strip().upper(), target, *_decoded(headers, body))


def _size(request: Any) -> int:
    """How many bytes the request's body had; 0 if the record does not say."""
    sizes = (str(request.get("bodySize")), header(_headers(request, {}), "content-length") or "")
    return max((int(size) for size in sizes if size.strip().isdecimal()), default=0)


def _form(params: list[tuple[str, Any]], size: int) -> bytes:
    """Chrome lists a form's fields as they were sent, and others decode them. Size or looks tell which."""
    as_listed = "&".join(f"{name}={value}" for name, value in params).encode("utf-8", "replace")
    encoded, text = urlencode(params, errors="replace").encode(), "".join(f"{name}{value}" for name, value in params)
    looks_encoded = "%" in text or _NEEDS_NO_ESCAPE.fullmatch(text)
    is_encoded = len(as_listed) == size or (len(encoded) != size and looks_encoded)
    return as_listed if is_encoded and _PERCENT_ENCODED.fullmatch(text) else encoded


def _response(record: Any, request: Request) -> tuple[Response | None, bool]:
    """The response, if there was one, and whether the recorder left its body out."""
    status = int(record["status"])
    if status <= 0:
        return None, False
    content = record.get("content") or {}
    is_bodiless = status in (204, 304) or request.method == "HEAD"
    headers = _headers(record, {} if is_bodiless else content)
    # Beside a 304, browsers put the body that they had cached.
    body = b"" if is_bodiless else _body(content, headers)
    size = str(content.get("size"))
    lacks_body = not (body or is_bodiless) and size != "0" and (body is None or size.isdigit())
    return Response(status, str(record.get("statusText") or ""), *_decoded(headers, body or b"")), lacks_body


def _headers(record: Any, content: Any) -> Headers:
    pairs = [(each["name"], each["value"]) if isinstance(each, dict) else each for each in record.get("headers") or ()]
    # HTTP/2 writes the request line as headers whose names start with a colon.
    headers = tuple([(name, _wire(str(value))) for name, value in pairs if not name.startswith(":")])
    if content.get("mimeType") and header(headers, "content-type") is None and content["mimeType"] != "x-unknown":
        return (*headers, ("Content-Type", _wire(content["mimeType"])))
    return headers


def _body(content: Any, headers: Headers) -> bytes | None:
    if (text := content.get("text")) is None:
        return None
    if str(content.get("encoding") or content.get("_encoding")).lower() == "base64":
        digits = "".join(text.split()).rstrip("=")
        try:
            return base64.b64decode(digits + "=" * (-len(digits) % 4), b"-_", validate=True)
        except ValueError:
            # Some recorders label every body so. JSON and markup cannot be damaged base64.
            if not digits.startswith(("{", "[", "<")):
                raise _Unusable("has a body that is labelled base64 but is not") from None
    try:
        return bytes(text.encode(bodies.charset(header(headers, "content-type")), "surrogateescape"))
    except UnicodeError:
        return bytes(text.encode("utf-8", "surrogatepass"))


def _decoded(headers: Headers, body: bytes) -> tuple[Headers, bytes]:
    """HAR holds bodies decoded, beside the headers of the encoded ones. A few recorders keep them encoded."""
    if not body or header(headers, "content-encoding") is None:
        return headers, body
    content = bodies.content(Response(200, "", headers, body))
    body = body if content is None else content
    return (*(pair for pair in headers if pair[0].lower() not in _ENCODED), ("Content-Length", str(len(body)))), body


def _wire(text: str) -> str:
    """Messages hold their bytes as Latin-1."""
    if text.isascii():
        return text
    try:
        return text.encode("utf-8", "surrogateescape").decode("latin-1")
    except UnicodeError:
        return text.encode("utf-8", "surrogatepass").decode("latin-1")
