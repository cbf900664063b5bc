"""Baskets and their items."""

from ato_juice_shop.embedded.errors import failure
from ato_juice_shop.embedded.parsing import as_text
from ato_juice_shop.embedded.routes.resources import as_written, filtered, found
from ato_juice_shop.embedded.shop import Shop
from ato_juice_shop.embedded.wire import HTML, ShopReply, ShopRequest, send, send_json, success

_MOST_OF_ONE_PRODUCT = 5


def read_basket(shop: Shop, request: ShopRequest) -> ShopReply:
    """Flaw: nothing checks whose basket it is."""
    claims = shop.authorize(request)
    basket = shop.database.one("Baskets", id=request.id)
    if basket is None or basket["id"] != claims.get("bid"):
        shop.solve("basketAccessChallenge")
    if basket is None:
        return success(None)
    items = sorted(shop.database.find("BasketItems", BasketId=basket["id"]), key=lambda item: item["ProductId"])
    products = [found(shop.database.one("Products", id=item["ProductId"])) | {"BasketItem": item} for item in items]
    return success(basket | {"Products": products})


def add_item(shop: Shop, request: ShopRequest) -> ShopReply:
    claims = shop.authorize(request)
    item = {name: request.body.get(name) for name in ("ProductId", "BasketId", "quantity")}
    if shop.database.one("Products", id=item["ProductId"]) is None:
        raise failure("There is no such product")
    if refusal := _refuse_quantity(item["quantity"]):
        return refusal
    if item["BasketId"] and as_text(item["BasketId"]) != as_text(claims.get("bid")):
        return send(401, HTML, b"That basket is not yours.")
    return success(as_written(shop.database.insert("BasketItems", item), list(item)))


def list_items(shop: Shop, request: ShopRequest) -> ShopReply:
    """Flaw: the items of every basket are listed, and can be read, changed and removed."""
    shop.authorize(request)
    return success(filtered(shop.database.find("BasketItems"), request))


def read_item(shop: Shop, request: ShopRequest) -> ShopReply:
    shop.authorize(request)
    return success(found(shop.database.one("BasketItems", id=request.id)))


def change_item(shop: Shop, request: ShopRequest) -> ShopReply:
    shop.authorize(request)
    if "quantity" in request.body:
        if refusal := _refuse_quantity(request.body["quantity"]):
            return refusal
        shop.database.update("BasketItems", {"quantity": request.body["quantity"]}, id=request.id)
    return read_item(shop, request)


def remove_item(shop: Shop, request: ShopRequest) -> ShopReply:
    shop.authorize(request)
    shop.database.delete("BasketItems", found(shop.database.one("BasketItems", id=request.id)))
    return success({})


def _refuse_quantity(quantity: object) -> ShopReply | None:
    try:
        if int(as_text(quantity)) <= _MOST_OF_ONE_PRODUCT:
            return None
    except ValueError:
        pass
    return send_json(400, {"error": f"A basket holds at most {_MOST_OF_ONE_PRODUCT} of one product."})
