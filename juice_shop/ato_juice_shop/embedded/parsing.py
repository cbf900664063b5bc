"""Reads queries and bodies as Express does, with JavaScript's conversions."""

import json
import re
import zlib
from typing import Any
from urllib.parse import parse_qsl

from ato_juice_shop.embedded.errors import failure
from ato_juice_shop.embedded.wire import ShopRequest

BODY_LIMIT = 100 * 1024

_BRACKETS = re.compile(r"([^\[]+)\[([^\]]*)\].*", re.DOTALL)
_CHARSET = re.compile(r'charset="?([\w-]+)', re.IGNORECASE)


def parse_params(text: str) -> dict[str, Any]:
    """A repeated name, `name[]` and `name[0]` give a list, and `name[key]` gives an object."""
    params: dict[str, Any] = {}
    for name, value in parse_qsl(text, keep_blank_values=True):
        brackets = _BRACKETS.fullmatch(name)
        if brackets:
            name = brackets[1]
        if brackets and brackets[2] and not brackets[2].isdigit():
            params[name] = {brackets[2]: value}
        elif name in params:
            earlier = params[name]
            params[name] = [*earlier, value] if isinstance(earlier, list) else [earlier, value]
        else:
            params[name] = [value] if brackets else value
    return params


def parse_body(request: ShopRequest) -> dict[str, Any]:
    content_type = request.headers.get("content-type", "")
    if not request.content or not content_type:
        return {}
    text = _decode(_inflate(request), content_type)
    if content_type.partition(";")[0].strip().lower() == "application/x-www-form-urlencoded":
        return parse_params(text)
    if "application/json" not in content_type:
        return {}
    try:
        body = json.loads(text, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        raise failure(f"The body is not JSON: {error}", kind="SyntaxError") from None
    return body if isinstance(body, dict) else {}


def as_text(value: Any) -> str:
    """What a JavaScript template makes of a value."""
    if isinstance(value, list):
        return ",".join("" if item is None else as_text(item) for item in value)
    if isinstance(value, dict):
        return "[object Object]"
    return value if isinstance(value, str) else json.dumps(value)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"unexpected {name}")


def _inflate(request: ShopRequest) -> bytes:
    encoding = request.headers.get("content-encoding", "identity").lower()
    content = request.content
    if encoding in ("gzip", "deflate"):
        try:
            content = zlib.decompressobj(31 if encoding == "gzip" else 15).decompress(content, BODY_LIMIT + 1)
        except zlib.error as error:
            raise failure(str(error), status=400) from None
    elif encoding != "identity":
        raise failure(f"no decoder for {encoding}", kind="UnsupportedMediaTypeError", status=415)
    if len(content) > BODY_LIMIT:
        raise failure("the body is too large", kind="PayloadTooLargeError", status=413)
    return content


def _decode(content: bytes, content_type: str) -> str:
    charset = _CHARSET.search(content_type)
    try:
        return content.decode(charset[1] if charset else "utf-8", "replace").removeprefix("\ufeff")
    except (LookupError, ValueError):
        raise failure("unknown charset", kind="UnsupportedMediaTypeError", status=415) from None
