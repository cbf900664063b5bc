"""From a request to its reply: routing as Express does it, and what every route shares."""

import re
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import unquote

from ato_juice_shop.embedded.errors import ShopError, failure
from ato_juice_shop.embedded.parsing import parse_body, parse_params
from ato_juice_shop.embedded.routes import accounts, baskets, orders, pages, products
from ato_juice_shop.embedded.routes.private import ADDRESSES, CARDS
from ato_juice_shop.embedded.routes.resources import deny
from ato_juice_shop.embedded.shop import Refusal, Shop
from ato_juice_shop.embedded.wire import Headers, ShopReply, ShopRequest, finish

Handler = Callable[[Shop, ShopRequest], ShopReply]

_ROUTES: dict[str, dict[str, Handler]] = {
    "/rest/user/login": {"POST": accounts.login},
    "/rest/user/whoami": {"GET": accounts.whoami},
    "/rest/user/authentication-details": {"GET": accounts.list_logins},
    "/rest/products/search": {"GET": products.search},
    "/rest/basket/:id": {"GET": baskets.read_basket},
    "/rest/basket/:id/checkout": {"POST": orders.checkout},
    "/rest/order-history": {"GET": orders.own_orders},
    "/rest/order-history/orders": {"GET": orders.all_orders},
    "/rest/track-order/:id": {"GET": orders.track},
    "/rest/admin/application-version": {"GET": pages.version},
    "/api/Users": {"GET": accounts.list_users, "POST": accounts.register},
    "/api/Users/:id": {"GET": accounts.read_user, "PUT": deny, "DELETE": deny},
    "/api/Products": {"GET": products.list_products},
    "/api/Products/:id": {"GET": products.read_product, "DELETE": deny},
    "/api/BasketItems": {"GET": baskets.list_items, "POST": baskets.add_item},
    "/api/BasketItems/:id": {"GET": baskets.read_item, "PUT": baskets.change_item, "DELETE": baskets.remove_item},
    "/api/Cards": {"GET": CARDS.list, "POST": CARDS.create},
    "/api/Cards/:id": {"GET": CARDS.read, "PUT": deny, "DELETE": CARDS.remove},
    "/api/Addresss": {"GET": ADDRESSES.list, "POST": ADDRESSES.create},
    "/api/Addresss/:id": {"GET": ADDRESSES.read, "PUT": ADDRESSES.change, "DELETE": ADDRESSES.remove},
    "/api/Challenges": {"GET": pages.challenges, "POST": deny},
    "/api/Challenges/:id": {"GET": deny, "PUT": deny, "DELETE": deny},
    "/encryptionkeys/jwt.pub": {"GET": pages.public_key},
    "/robots.txt": {"GET": pages.robots},
}
# Paths are matched before percent-decoding, in any letter case, with or without a final slash.
_PATTERNS = [
    (re.compile(re.escape(path).replace(":id", "(?P<id>[^/]+)") + "/?", re.IGNORECASE), handlers)
    for path, handlers in _ROUTES.items()
]
_ORIGIN = re.compile(r"^https?://[^/]*", re.IGNORECASE)
_SLASHES = re.compile("/+")
_BAD_ESCAPE = re.compile("%(?![0-9a-fA-F]{2})")

_ANY_ORIGIN = ("Access-Control-Allow-Origin", "*")
_NO_SNIFFING = ("X-Content-Type-Options", "nosniff")
_COMMON_HEADERS: Headers = (
    _ANY_ORIGIN,
    _NO_SNIFFING,
    ("X-Frame-Options", "SAMEORIGIN"),
    ("Feature-Policy", "payment 'self'"),
    ("X-Recruiting", "/#/jobs"),
)


def respond(shop: Shop, request: ShopRequest) -> ShopReply:
    if request.method == "OPTIONS":
        return _preflight(request)
    headers = _COMMON_HEADERS
    try:
        path, _, query = _ORIGIN.sub("", request.target).partition("#")[0].partition("?")
        if _BAD_ESCAPE.search(path):
            # Express fails on this before anything has added the usual headers.
            headers = (_NO_SNIFFING,)
            raise failure(f"Cannot decode {path}", kind="URIError", status=400)
        request.query, request.body = parse_params(query), parse_body(request)
        token = request.cookie_token or request.bearer
        if shop.adopt(token):
            headers += (("Set-Cookie", f"token={token}; Path=/"),)
        reply = _route(request, _SLASHES.sub("/", path))(shop, request)
    except Refusal as refusal:
        reply = refusal.reply
    except Exception as error:
        shop.solve("errorHandlingChallenge")
        reply = (error if isinstance(error, ShopError) else failure(str(error))).reply(request)
    return finish(request, replace(reply, headers=headers + reply.headers))


def _route(request: ShopRequest, path: str) -> Handler:
    method = "GET" if request.method == "HEAD" else request.method
    for pattern, handlers in _PATTERNS:
        if method in handlers and (match := pattern.fullmatch(path)):
            request.id = unquote(match.groupdict().get("id", ""))
            return handlers[method]
    if path.startswith(("/api", "/rest")):
        raise failure(f"Unexpected path: {path}")
    return pages.front_page


def _preflight(request: ShopRequest) -> ShopReply:
    asked = request.headers.get("access-control-request-headers")
    headers = (
        _ANY_ORIGIN,
        ("Access-Control-Allow-Methods", "GET,HEAD,PUT,PATCH,POST,DELETE"),
        ("Vary", "Access-Control-Request-Headers"),
        *([("Access-Control-Allow-Headers", asked)] if asked else []),
        ("Content-Length", "0"),
    )
    return ShopReply(204, headers)
