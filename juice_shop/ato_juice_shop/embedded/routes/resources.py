"""What the routes under /api have in common."""

from typing import NoReturn

from ato_juice_shop.embedded.bounded import Row
from ato_juice_shop.embedded.errors import unauthorized
from ato_juice_shop.embedded.parsing import as_text
from ato_juice_shop.embedded.shop import Refusal, Shop
from ato_juice_shop.embedded.wire import ShopReply, ShopRequest, send_json


def filtered(rows: list[Row], request: ShopRequest) -> list[Row]:
    """A parameter that is named after a column keeps the rows with that value."""

    def fits(row: Row, name: str) -> bool:
        wanted = request.query[name]
        return name not in row or as_text(row[name]) in (wanted if isinstance(wanted, list) else [wanted])

    return [row for row in rows if all(fits(row, name) for name in request.query)]


def found(row: Row | None) -> Row:
    if row is None:
        raise Refusal(send_json(404, {"message": "Not Found", "errors": []}))
    return row


def created(resource: str, row: Row) -> ShopReply:
    return send_json(201, {"status": "success", "data": row}, (("Location", f"/api/{resource}/{row['id']}"),))


def as_written(row: Row, names: list[str]) -> Row:
    """The columns of a new row that its creator gave, in that order."""
    return {name: row[name] for name in ("id", *names, "updatedAt", "createdAt")}


def invalid(field: str, message: str, *, summary: str | None = None) -> ShopReply:
    errors = [{"field": field, "message": message}]
    return send_json(400, {"message": summary or f"Validation error: {message}", "errors": errors})


def deny(shop: Shop, request: ShopRequest) -> NoReturn:
    shop.authorize(request)
    raise unauthorized("Invalid token", "invalid_token")
