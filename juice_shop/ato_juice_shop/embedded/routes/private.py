"""Cards and addresses. Each user reads and removes only their own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ato_juice_shop.embedded.bounded import Row
from ato_juice_shop.embedded.parsing import as_text
from ato_juice_shop.embedded.routes.resources import as_written, created, found, invalid
from ato_juice_shop.embedded.shop import Refusal, Shop
from ato_juice_shop.embedded.wire import ShopReply, ShopRequest, send_json, success

REFUSAL = "Malicious activity detected"


@dataclass(frozen=True)
class Owned:
    """A table whose rows each belong to one user."""

    resource: str
    table: str
    columns: tuple[str, ...]
    ranges: Mapping[str, tuple[int, int]]
    refusal: str
    show: Callable[[Row], Row] = dict

    def list(self, shop: Shop, request: ShopRequest) -> ShopReply:
        return success([self.show(row) for row in shop.database.find(self.table, UserId=shop.user_id(request))])

    def read(self, shop: Shop, request: ShopRequest) -> ShopReply:
        return success(self.show(self._own_row(shop, request)))

    def remove(self, shop: Shop, request: ShopRequest) -> ShopReply:
        shop.database.delete(self.table, self._own_row(shop, request))
        return success("Removed.")

    def create(self, shop: Shop, request: ShopRequest) -> ShopReply:
        owner = {"UserId": shop.user_id(request)}
        values = self._values(request)
        row = shop.database.insert(self.table, values | owner)
        return created(self.resource, as_written(row, [*values, *owner]) | row)

    def change(self, shop: Shop, request: ShopRequest) -> ShopReply:
        """Flaw: nothing checks whose row it is, and it becomes the caller's."""
        owner = {"UserId": shop.user_id(request)}
        row = found(shop.database.one(self.table, id=request.id))
        shop.database.update(self.table, self._values(request) | owner, id=row["id"])
        return self.read(shop, request)

    def _values(self, request: ShopRequest) -> Row:
        values = {name: value for name, value in request.body.items() if name in self.columns}
        for name, (low, high) in self.ranges.items():
            if name in values and (rule := _broken_rule(as_text(values[name]), low, high)):
                raise Refusal(invalid(name, f"Validation {rule} on {name} failed"))
        return values

    def _own_row(self, shop: Shop, request: ShopRequest) -> Row:
        row = shop.database.one(self.table, id=request.id, UserId=shop.user_id(request))
        if row is None:
            raise Refusal(send_json(400, {"status": "error", "data": self.refusal}))
        return row


def _broken_rule(text: str, low: int, high: int) -> str | None:
    try:
        return "min" if int(text) < low else "max" if int(text) > high else None
    except ValueError:
        return "isInt"


def _masked(card: Row) -> Row:
    shown = {name: card[name] for name in ("UserId", "id", "fullName", "cardNum", "expMonth", "expYear")}
    return shown | {"cardNum": "*" * 12 + as_text(card["cardNum"])[-4:]}


CARDS = Owned(
    resource="Cards",
    table="Cards",
    columns=("fullName", "cardNum", "expMonth", "expYear"),
    ranges={"cardNum": (10**15, 10**16 - 2), "expMonth": (1, 12), "expYear": (2080, 2099)},
    refusal=REFUSAL,
    show=_masked,
)
ADDRESSES = Owned(
    resource="Addresss",
    table="Addresses",
    columns=("fullName", "mobileNum", "zipCode", "streetAddress", "city", "state", "country"),
    ranges={"mobileNum": (10**6, 10**10 - 1)},
    refusal=REFUSAL + ".",
)
