"""Checkout, and the orders that it leaves."""

import hashlib
import re
import secrets
from typing import Any

from ato_juice_shop.embedded import tokens
from ato_juice_shop.embedded.bounded import Row
from ato_juice_shop.embedded.errors import failure
from ato_juice_shop.embedded.parsing import as_text
from ato_juice_shop.embedded.routes.private import REFUSAL
from ato_juice_shop.embedded.routes.resources import found
from ato_juice_shop.embedded.shop import Shop
from ato_juice_shop.embedded.wire import ShopReply, ShopRequest, send_json, success


def checkout(shop: Shop, request: ShopRequest) -> ShopReply:
    """Flaw: nothing checks whose basket it is."""
    email = as_text(shop.authorize(request).get("data", {}).get("email", ""))
    details = given if isinstance(given := request.body.get("orderDetails"), dict) else {}
    with shop.database.lock:
        if (basket := shop.database.one("Baskets", id=request.id)) is None:
            raise failure("There is no such basket")
        items = shop.database.find("BasketItems", BasketId=basket["id"])
        lines = [_line(item, found(shop.database.one("Products", id=item["ProductId"]))) for item in items]
        for item in items:
            shop.database.delete("BasketItems", item)
    customer = hashlib.md5(email.encode(errors="replace"), usedforsecurity=False).hexdigest()[:4]
    order = {
        "promotionalAmount": "0",
        "paymentId": details.get("paymentId"),
        "addressId": details.get("addressId"),
        "orderId": f"{customer}-{secrets.token_hex(8)}",
        "delivered": False,
        "email": _masked(email),
        "totalPrice": sum(line["total"] for line in lines),
        "products": lines,
        "bonus": sum(line["bonus"] for line in lines),
        "deliveryPrice": 0,
        "eta": "5",
        "_id": secrets.token_hex(9)[:17],
    }
    shop.orders.append(order)
    return send_json(200, {"orderConfirmation": order["orderId"]})


def own_orders(shop: Shop, request: ShopRequest) -> ShopReply:
    if request.bearer not in shop.sessions:
        raise failure("There is no session for this request")
    email = _masked(shop.sessions[request.bearer]["data"].get("email"))
    return success([order for order in shop.orders if order["email"] == email])


def all_orders(shop: Shop, request: ShopRequest) -> ShopReply:
    user = (tokens.verify(request.bearer) or {}).get("data")
    if not isinstance(user, dict) or user.get("role") != "accounting":
        return send_json(403, {"error": REFUSAL})
    return success(shop.orders[::-1])


def track(shop: Shop, request: ShopRequest) -> ShopReply:
    """An id that no order has is echoed."""
    return success([order for order in shop.orders if order["orderId"] == request.id] or [{"orderId": request.id}])


def _line(item: Row, product: Row) -> Row:
    quantity, price = item["quantity"], product["price"]
    line = {"quantity": quantity, "id": product["id"], "name": product["name"], "price": price}
    return line | {"total": price * quantity, "bonus": round(price / 10) * quantity}


def _masked(email: Any) -> str:
    return re.sub("[aeiouAEIOU]", "*", as_text(email))
