"""Registration, login and what the shop tells about its users."""

import re
import sqlite3

from ato_juice_shop.embedded import tokens
from ato_juice_shop.embedded.bounded import QueryError, Row
from ato_juice_shop.embedded.catalogue import password_hash, profile_image
from ato_juice_shop.embedded.errors import ShopError, failure
from ato_juice_shop.embedded.parsing import as_text
from ato_juice_shop.embedded.routes.resources import created, filtered, found, invalid
from ato_juice_shop.embedded.shop import Shop
from ato_juice_shop.embedded.wire import HTML, ShopReply, ShopRequest, send, send_json, success, to_json

_ROLES = ("customer", "deluxe", "accounting", "admin")
_DEFAULTED = ("username", "role", "deluxeToken", "lastLoginIp", "profileImage", "isActive")


def register(shop: Shop, request: ShopRequest) -> ShopReply:
    """Flaw: the client chooses its role."""
    given = {name: as_text(request.body[name]) for name in ("username", "email", "role") if name in request.body}
    password = as_text(request.body.get("password", ""))
    if {"email", "password", "passwordRepeat"} <= request.body.keys():
        if not given["email"] or not password:
            return send(400, HTML, b"An email and a password are needed.")
        given["email"], password = given["email"].strip(), password.strip()
    role = given.get("role", "customer")
    if role not in _ROLES:
        return invalid("role", "Validation isIn on role failed")
    if role == "admin":
        shop.solve("registerAdminChallenge")
    try:
        row = given | {"password": password_hash(password), "profileImage": profile_image(role)}
        user = shop.database.insert("Users", row)
    except sqlite3.IntegrityError:
        return invalid("email", "email must be unique", summary="Validation error")
    # Juice Shop's ORM lists the columns that took their default first.
    order = [*(name for name in _DEFAULTED if name not in given), "id", *given, "updatedAt", "createdAt", "deletedAt"]
    return created("Users", {name: user[name] for name in order})


def login(shop: Shop, request: ShopRequest) -> ShopReply:
    """Flaws: the email goes into the SQL as it is, and the token carries the whole row, hash included."""
    email, password = as_text(request.body.get("email") or ""), request.body.get("password") or ""
    if not isinstance(password, str):
        raise failure("The password must be a string", kind="TypeError")
    sql = (
        f"SELECT * FROM Users WHERE email = '{email}' AND password = '{password_hash(password)}' AND deletedAt IS NULL"
    )
    try:
        user = next(iter(shop.database.injectable(sql)), None)
    except QueryError as error:
        raise _login_error(error, sql) from None
    if user is None or not user["id"]:
        return send(401, HTML, b"Invalid email or password.")
    if user["totpSecret"] != "":
        pending = tokens.sign({"userId": user["id"], "type": "second_factor"})
        return send_json(401, {"status": "totp_token_required", "data": {"tmpToken": pending}})
    if user["id"] == 1:
        shop.solve("loginAdminChallenge")
    with shop.database.lock:
        owner = {"UserId": user["id"]}
        basket = shop.database.one("Baskets", **owner) or shop.database.insert("Baskets", owner)
    claims = {"data": user | {"isActive": bool(user["isActive"])}, "bid": basket["id"]}
    token = tokens.sign(claims)
    shop.sessions[token] = claims
    return send_json(200, {"authentication": {"token": token, "bid": basket["id"], "umail": user["email"]}})


def _login_error(error: QueryError, sql: str) -> ShopError:
    cause = {"errno": 1, "code": "SQLITE_ERROR", "sql": sql}
    details = {"message": f"SQLITE_ERROR: {error}", "stack": "Error", "name": "SequelizeDatabaseError"}
    return ShopError(500, "Error", details | {"parent": cause, "original": cause, "sql": sql, "parameters": {}})


def whoami(shop: Shop, request: ShopRequest) -> ShopReply:
    """Flaw: `fields` may name any column of the session's row. Only the cookie counts here, not the bearer."""
    row = shop.sessions.get(request.cookie_token, {}).get("data", {})
    fields = request.query.get("fields") or "id,email,lastLoginIp,profileImage"
    names = [name.strip() for name in fields.split(",")] if isinstance(fields, str) else []
    user = {name: row[name] for name in names if name in row}
    if user.get("password"):
        shop.solve("passwordHashLeakChallenge")
    callback = re.sub(r"[^\w$.\[\]]", "", as_text(request.query.get("callback", "")), flags=re.ASCII)
    if callback:
        script = f"/**/ typeof {callback} === 'function' && {callback}(".encode() + to_json({"user": user}) + b");"
        return send(200, "text/javascript; charset=utf-8", script)
    return send_json(200, {"user": user})


def list_users(shop: Shop, request: ShopRequest) -> ShopReply:
    """Flaw: any customer may read every account."""
    shop.authorize(request)
    return success(filtered([_public(user) for user in shop.database.find("Users", deletedAt=None)], request))


def list_logins(shop: Shop, request: ShopRequest) -> ShopReply:
    """Flaw: the staff's list of accounts is open to any customer too."""
    shop.authorize(request)
    latest = {claims["data"].get("id"): token for token, claims in list(shop.sessions.items())}
    times = {user: (tokens.verify(token) or {}).get("iat") for user, token in latest.items()}
    return success(
        [
            user
            | {name: "*" * len(user[name]) for name in ("password", "totpSecret")}
            | {"lastLoginTime": times.get(user["id"])}
            for user in shop.database.find("Users", deletedAt=None)
        ]
    )


def read_user(shop: Shop, request: ShopRequest) -> ShopReply:
    shop.authorize(request)
    return success(_public(found(shop.database.one("Users", id=request.id))))


def _public(user: Row) -> Row:
    return {name: value for name, value in user.items() if name not in ("password", "totpSecret")}
