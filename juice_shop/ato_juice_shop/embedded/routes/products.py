"""The catalogue and its search."""

from ato_juice_shop.embedded.bounded import QueryError
from ato_juice_shop.embedded.errors import ShopError, failure
from ato_juice_shop.embedded.parsing import as_text
from ato_juice_shop.embedded.routes.resources import filtered, found
from ato_juice_shop.embedded.shop import Shop
from ato_juice_shop.embedded.wire import ShopReply, ShopRequest, success

_LONGEST_SEARCH = 200


def search(shop: Shop, request: ShopRequest) -> ShopReply:
    """Flaw: the search text goes into the SQL as it is."""
    wanted = request.query.get("q", "")
    if isinstance(wanted, dict):
        raise failure("The search text must be a string", kind="TypeError")
    # As in Juice Shop, a list escapes the cut, since its length is its number of items.
    text = "" if wanted == "undefined" else as_text(wanted[:_LONGEST_SEARCH])
    matches = f"(name LIKE '%{text}%' OR description LIKE '%{text}%')"
    sql = f"SELECT * FROM Products WHERE ({matches} AND deletedAt IS NULL) ORDER BY name"
    try:
        reply = success(shop.database.injectable(sql))
    except QueryError as error:
        message = f"SQLITE_ERROR: {error}"
        details = {"message": message, "stack": f"Error: {message}", "errno": 1, "code": "SQLITE_ERROR", "sql": sql}
        raise ShopError(500, f"Error: {message}", details) from None
    if "'" in text and all(user["password"].encode() in reply.body for user in shop.database.find("Users")):
        shop.solve("unionSqlInjectionChallenge")
    return reply


def list_products(shop: Shop, request: ShopRequest) -> ShopReply:
    return success(filtered(shop.database.find("Products", deletedAt=None), request))


def read_product(shop: Shop, request: ShopRequest) -> ShopReply:
    return success(found(shop.database.one("Products", id=request.id, deletedAt=None)))
