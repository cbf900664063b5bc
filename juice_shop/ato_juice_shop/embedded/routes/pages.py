"""The front page, files and facts about the shop itself."""

import time
from email.utils import formatdate
from pathlib import Path

from ato_juice_shop.embedded import tokens
from ato_juice_shop.embedded.routes.resources import filtered
from ato_juice_shop.embedded.shop import Shop
from ato_juice_shop.embedded.wire import TEXT, ShopReply, ShopRequest, send, send_json, success

VERSION = "20.1.1"
"""The release of Juice Shop that this shop follows."""

_FRONT_PAGE = Path(__file__).with_name("front.html").read_bytes()
_MODIFIED = int(time.time())


def front_page(shop: Shop, request: ShopRequest) -> ShopReply:
    return _file("text/html; charset=UTF-8", _FRONT_PAGE)


def public_key(shop: Shop, request: ShopRequest) -> ShopReply:
    return _file("application/x-mspublisher", tokens.PUBLIC_PEM)


def robots(shop: Shop, request: ShopRequest) -> ShopReply:
    return send(200, TEXT, b"User-agent: *\nDisallow: /encryptionkeys")


def version(shop: Shop, request: ShopRequest) -> ShopReply:
    return send_json(200, {"version": VERSION})


def challenges(shop: Shop, request: ShopRequest) -> ShopReply:
    return success([row | {"ChallengeDependencies": []} for row in filtered(shop.database.find("Challenges"), request)])


def _file(content_type: str, body: bytes) -> ShopReply:
    headers = (
        ("Accept-Ranges", "bytes"),
        ("Cache-Control", "public, max-age=0"),
        ("Last-Modified", formatdate(_MODIFIED, usegmt=True)),
        ("ETag", f'W/"{len(body):x}-{_MODIFIED * 1000:x}"'),
        ("Content-Type", content_type),
        ("Content-Length", str(len(body))),
    )
    return ShopReply(200, headers, body)
