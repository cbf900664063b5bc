"""The state of one shop: its database, its sessions and its orders."""

from typing import Any

from ato_juice_shop.embedded import catalogue, tokens
from ato_juice_shop.embedded.database import Database
from ato_juice_shop.embedded.errors import unauthorized
from ato_juice_shop.embedded.wire import ShopReply, ShopRequest, send_json

Claims = dict[str, Any]


class Refusal(Exception):
    """Ends a request early, with an ordinary reply rather than an error page."""

    def __init__(self, reply: ShopReply) -> None:
        self.reply = reply


class Shop:
    def __init__(self) -> None:
        self.database = Database.stocked()
        self.sessions: dict[str, Claims] = {}
        self.orders: list[dict[str, Any]] = [catalogue.FIRST_ORDER]

    def adopt(self, token: str) -> bool:
        """Opens a session for a well-signed token that this shop never issued, and says whether it did."""
        if not token or token in self.sessions:
            return False
        claims = tokens.verify(token)
        if claims is None or not isinstance(claims.get("data"), dict):
            return False
        self.sessions[token] = claims
        return True

    def authorize(self, request: ShopRequest) -> Claims:
        if "authorization" not in request.headers:
            raise unauthorized("No Authorization header was found", "credentials_required")
        if not request.bearer:
            raise unauthorized("The header must hold a bearer token", "credentials_bad_format")
        claims = self.sessions.get(request.bearer) or tokens.verify(request.bearer)
        if claims is None:
            raise unauthorized("Invalid token", "invalid_token")
        return claims

    def user_id(self, request: ShopRequest) -> Any:
        if request.bearer not in self.sessions:
            raise Refusal(send_json(401, {"status": "error", "message": "There is no session for this request"}))
        return self.sessions[request.bearer]["data"].get("id")

    def solve(self, challenge: str) -> None:
        self.database.update("Challenges", {"solved": 1}, key=challenge, solved=0)
