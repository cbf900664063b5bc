"""Bodies: their content encodings, character sets and JSON."""

import contextlib
import email
import gzip
import json
import re
import zlib
from collections.abc import Iterator
from typing import Any

import brotli
import zstandard

from ato_aous.http.messages import Request, Response, header
from ato_aous.http.paths import MISSING
from ato_aous.http.profile import HttpProfile

MAX_DECODED = 256 * 2**20
ENCODINGS = ("gzip", "x-gzip", "deflate", "br", "zstd")

_PIECE = 2**20
_CHARSET = re.compile(r"charset\s*=\s*\"?([\w-]+)", re.IGNORECASE)


def content(message: Request | Response) -> bytes | None:
    """The body without its content encoding; None if it is not what its label says, or expands past the limit."""
    data = message.body
    for encoding in reversed((header(message.headers, "content-encoding") or "").lower().split(",")):
        if not data or encoding.strip() in ("", "identity"):
            continue
        decoded = bytearray()
        try:
            for piece in _expand(data, encoding.strip()):
                decoded += piece
                if len(decoded) > MAX_DECODED:
                    return None
        except (ValueError, zlib.error, brotli.error, zstandard.ZstdError):
            return None
        data = bytes(decoded)
    return data


def _expand(data: bytes, encoding: str) -> Iterator[bytes]:
    if encoding == "br":
        # Older brotli releases cannot bound their output, so they get little input at a time.
        decompressor = brotli.Decompressor()
        for start in range(0, len(data), 64):
            yield decompressor.process(data[start : start + 64])
        if not decompressor.is_finished():
            raise ValueError("cut short")
    elif encoding == "zstd":
        yield from zstandard.ZstdDecompressor().read_to_iter(data, write_size=_PIECE)
    elif encoding in ENCODINGS:
        # Some servers send "deflate" without its zlib header.
        bare = encoding == "deflate" and (data[0] & 0x0F != 8 or int.from_bytes(data[:2]) % 31 != 0)
        inflater = zlib.decompressobj(-15 if bare else 15 if encoding == "deflate" else 31)
        yield inflater.decompress(data, MAX_DECODED + 1)
        if not inflater.eof:
            raise ValueError("cut short")
    else:
        raise ValueError("unknown encoding")


def compress(data: bytes, encoding: str) -> bytes:
    if encoding == "br":
        return bytes(brotli.compress(data, quality=4))
    if encoding == "zstd":
        return zstandard.compress(data)
    return zlib.compress(data) if encoding == "deflate" else gzip.compress(data, compresslevel=6, mtime=0)


def charset(content_type: str | None) -> str:
    if named := _CHARSET.search(content_type or ""):
        with contextlib.suppress(LookupError, ValueError):
            b"x".decode(named[1], "replace")
            return named[1]
    return "utf-8"


def text(message: Request | Response, errors: str = "replace") -> str:
    """The body as a client would read it. `errors` says what becomes of bytes that are not text."""
    data = message.body if (plain := content(message)) is None else plain
    try:
        return data.decode(charset(header(message.headers, "content-type")), errors)
    except UnicodeError:
        # UTF-16 cannot escape every byte.
        return data.decode("utf-8", errors)


def form_data(request: Request) -> list[tuple[str, str]]:
    """The names and values in a `multipart/form-data` body, with any file as text."""
    head = f"Content-Type: {header(request.headers, 'content-type')}\r\n\r\n".encode("latin-1")
    try:
        parts = list(email.message_from_bytes(head + (content(request) or b"")).walk())
    except RecursionError:
        return []
    fields = ((part.get_param("name", header="content-disposition"), part.get_payload(decode=True)) for part in parts)
    return [
        (name, data.decode("utf-8", "replace"))
        for name, data in fields
        if isinstance(name, str) and isinstance(data, bytes)
    ]


def encode(body: str, content_type: str | None) -> bytes:
    """Bytes that were kept with `surrogateescape` come back as they were."""
    try:
        return body.encode(charset(content_type), "surrogateescape")
    except UnicodeError:
        return body.encode(charset(content_type), "backslashreplace")


def parse_json(source: str) -> Any:
    """MISSING if the text is not JSON."""
    try:
        return json.loads(source.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return MISSING


def dump_json(value: Any, profile: HttpProfile) -> str:
    dumped = json.dumps(value, separators=profile.json_separators, ensure_ascii=profile.json_ascii)
    # A lone surrogate has no encoding, so it stays an escape.
    return dumped.encode("utf-8", "backslashreplace").decode() + profile.json_ending
