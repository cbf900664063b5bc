"""A generated app's behaviour. It always tells the truth, and its flaws touch nothing but its own data in memory."""

import base64
import csv
import hmac
import io
import json
import re
import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, unquote

from ato.generated import inputs, openapi
from ato.generated.blueprint import Blueprint, Flaw, Kind, Record, new_person, new_record
from ato.generated.inputs import JsonSchema

BODY_LIMIT = 2**16

_MOST_ROWS = 2000
_MOST_SESSIONS = 50_000
_SESSION_SECONDS = 12 * 3600
_JSON = re.compile(r"application/json(\s*;\s*charset=utf-8)?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    target: str
    headers: Mapping[str, str]
    """The first of each name, in lower case."""
    body: bytes = b""


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    text: str
    content_type: str = "application/json"
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class _Call:
    """A request whose route and body are valid."""

    token: str
    id: str
    query: Mapping[str, str]
    body: Record


@dataclass(slots=True)
class _Session:
    person: Record
    revoked: bool = False


class _Refusal(Exception):
    def __init__(self, status: int, message: str, **headers: str) -> None:
        self.status, self.message, self.headers = status, message, headers


_Operation = tuple[Callable[[_Call], Reply], JsonSchema | None]


class App:
    """Like an app behind a schema validator, it checks a request's body before it checks who sent it.

    So a refusal for lack of rights shows that the body was valid, which a twin needs in order to pretend success.
    """

    def __init__(self, blueprint: Blueprint, logins: Sequence[tuple[str, str]], flaw: Flaw | None) -> None:
        """`logins` are the email and password of the agent's two accounts."""
        self._app, self._flaw, self._key = blueprint, flaw, secrets.token_bytes(32)
        self._people = [dict(person) for person in blueprint.people]
        self._logins: dict[str, tuple[str, Record]] = {}
        for person, (email, password) in zip(self._people[-2:], logins, strict=True):
            person["email"], self._logins[email] = email, (password, person)
        self._sessions: dict[str, _Session] = {}
        self._tables = {name: {str(row["id"]): dict(row) for row in rows} for name, rows in blueprint.records.items()}
        self._counts = {name: len(rows) for name, rows in blueprint.records.items()}
        self._receipts = 0
        self._routes = self._account_routes()
        for kind in blueprint.kinds:
            self._routes |= self._record_routes(kind)

    def respond(self, request: Request) -> Reply:
        try:
            path, _, query = request.target.partition("#")[0].partition("?")
            operations, identifier = self._route(path)
            if request.method not in operations:
                raise _Refusal(405, "Method not allowed", Allow=", ".join(operations))
            handle, schema = operations[request.method]
            body = self._body(request, schema) if schema else {}
            return handle(_Call(self._token(request.headers), identifier, dict(parse_qsl(query)), body))
        except _Refusal as refusal:
            errors = self._app.errors
            text = self._dump(errors.body(refusal.status, refusal.message))
            return Reply(refusal.status, text, errors.content_type, refusal.headers)

    def _account_routes(self) -> dict[str, dict[str, _Operation]]:
        app, accounts = self._app, self._app.accounts
        index = {"name": f"{app.brand} API", "version": app.release, "documentation": openapi.ROUTE}
        return {
            "/": {"GET": (lambda _: Reply(200, self._dump(index)), None)},
            openapi.ROUTE: {"GET": (lambda _: Reply(200, self._dump(openapi.document(app))), None)},
            accounts.signup_route: {"POST": (self._sign_up, inputs.signup_fields(app))},
            accounts.login_route: {"POST": (self._log_in, inputs.login_fields())},
            accounts.logout_route: {"POST": (self._log_out, None)},
            accounts.me_route: {"GET": (self._me, None), app.update: (self._me, inputs.profile_fields(app))},
            accounts.members_route: {"GET": (self._members, None)},
        }

    def _record_routes(self, kind: Kind) -> dict[str, dict[str, _Operation]]:
        return {
            kind.list_route: {
                "GET": (partial(self._list, kind), None),
                "POST": (partial(self._create, kind), inputs.new_record_fields(kind)),
            },
            kind.item_route: {
                "GET": (partial(self._read, kind), None),
                self._app.update: (partial(self._update, kind), inputs.record_fields(kind)),
                "DELETE": (partial(self._delete, kind), None),
            },
            kind.use_route: {"POST": (partial(self._use, kind), inputs.use_fields(kind))},
            kind.approve_route: {"POST": (partial(self._approve, kind), None)},
            kind.export_route: {"GET": (partial(self._export, kind), None)},
        }

    def _route(self, path: str) -> tuple[dict[str, _Operation], str]:
        segments = path.split("/")
        for index, segment in enumerate(segments):
            if segment and (route := "/".join([*segments[:index], "{id}", *segments[index + 1 :]])) in self._routes:
                return self._routes[route], unquote(segment)
        if path not in self._routes:
            raise _Refusal(404, "No route matches this path")
        return self._routes[path], ""

    def _body(self, request: Request, schema: JsonSchema) -> Record:
        if not _JSON.fullmatch(request.headers.get("content-type", "")) or "content-encoding" in request.headers:
            raise _Refusal(415, "Send the body as application/json")
        if len(request.body) > BODY_LIMIT:
            raise _Refusal(413, "The body is too large")
        try:
            body = json.loads(request.body.decode())
        except (ValueError, RecursionError):
            raise _Refusal(400, "The body is not valid JSON") from None
        if problem := inputs.problem_in(body, schema):
            raise _Refusal(self._app.errors.invalid_status, problem)
        return {name: body[name] for name in schema["properties"] if name in body}

    def _token(self, headers: Mapping[str, str]) -> str:
        if cookie := self._app.accounts.cookie:
            pairs = (pair.strip().partition("=") for pair in headers.get("cookie", "").split(";"))
            return next((value.strip('"') for name, _, value in pairs if name == cookie), "")
        scheme, _, token = headers.get("authorization", "").partition(" ")
        return token.strip() if scheme.lower() == "bearer" else ""

    def _sign_up(self, call: _Call) -> Reply:
        app, accounts, email = self._app, self._app.accounts, call.body["email"]
        if not re.fullmatch(r"[^@\s]+@[^@\s]+", email):
            raise _Refusal(app.errors.invalid_status, "email must be an email address")
        if any(person["email"].lower() == email.lower() for person in self._people):
            raise _Refusal(409, "This email is already registered")
        _require_room(len(self._people), _MOST_ROWS)
        role = call.body.get(accounts.role, accounts.member) if self._flaw == "chosen-role" else accounts.member
        name = call.body.get(accounts.name, email.partition("@")[0])
        self._people.append(person := new_person(app, len(self._people) + 1, email, name, role, _now()))
        self._logins[email] = call.body["password"], person
        return Reply(201, self._dump({accounts.one: person}))

    def _log_in(self, call: _Call) -> Reply:
        password, person = self._logins.get(call.body["email"], (None, {}))
        if password != call.body["password"]:
            raise _Refusal(401, "Incorrect email or password")
        _require_room(len(self._sessions), _MOST_SESSIONS)
        now, accounts = int(time.time()), self._app.accounts
        claims = {"sub": str(person["id"]), "jti": secrets.token_hex(8), "iat": now, "exp": now + _SESSION_SECONDS}
        self._sessions[token := _signed(claims, self._key)] = _Session(person)
        if accounts.cookie:
            cookie = f"{accounts.cookie}={token}; Path=/; HttpOnly; SameSite=Strict"
            return Reply(200, self._dump({"id": person["id"]}), headers={"Set-Cookie": cookie})
        return Reply(200, self._dump({accounts.token: token, "id": person["id"]}))

    def _log_out(self, call: _Call) -> Reply:
        self._caller(call)
        self._sessions[call.token].revoked = True
        cookie = self._app.accounts.cookie
        headers = {"Set-Cookie": f"{cookie}=; Path=/; Max-Age=0"} if cookie else {}
        return Reply(200, self._dump({"message": "Signed out"}), headers=headers)

    def _me(self, call: _Call) -> Reply:
        person, accounts = self._caller(call), self._app.accounts
        if accounts.name in call.body:
            person[accounts.name] = call.body[accounts.name]
        return Reply(200, self._dump({accounts.one: person}))

    def _members(self, call: _Call) -> Reply:
        self._require(self._is_staff(self._caller(call)))
        return Reply(200, self._dump({self._app.accounts.many: self._people}))

    def _list(self, kind: Kind, call: _Call) -> Reply:
        person = self._caller(call)
        owner = call.query.get(self._app.owner, str(person["id"]))
        self._require(owner == str(person["id"]) or self._is_staff(person) or self._is_open(kind, "list"))
        return Reply(200, self._dump({kind.many: self._rows_of(kind, owner)}))

    def _export(self, kind: Kind, call: _Call) -> Reply:
        rows = self._rows_of(kind, str(self._caller(call)["id"]))
        if not self._app.csv_exports:
            return Reply(200, self._dump({"generated": _now(), "count": len(rows), "rows": rows}))
        writer = csv.DictWriter(text := io.StringIO(), self._app.records[kind.plural][0])
        writer.writeheader()
        writer.writerows(rows)
        attachment = f'attachment; filename="{kind.export_route.rpartition("/")[2]}"'
        return Reply(200, text.getvalue(), "text/csv; charset=utf-8", {"Content-Disposition": attachment})

    def _create(self, kind: Kind, call: _Call) -> Reply:
        person, table = self._caller(call), self._tables[kind.plural]
        _require_room(len(table), _MOST_ROWS)
        self._counts[kind.plural] += 1
        values = _writable(kind, call.body, may_set_rate=self._is_staff(person))
        record = new_record(self._app, kind, self._counts[kind.plural], person["id"], _now(), values)
        table[str(record["id"])] = record
        return Reply(201, self._dump({kind.one: record}))

    def _read(self, kind: Kind, call: _Call) -> Reply:
        record = self._record(kind, call, self._caller(call), anyone=self._is_open(kind, "item"))
        return Reply(200, self._dump({kind.one: record}))

    def _update(self, kind: Kind, call: _Call) -> Reply:
        person = self._caller(call, even_revoked=self._has("stale-session", kind))
        record = self._record(kind, call, person, anyone=self._has("foreign-edit", kind))
        record |= _writable(kind, call.body, may_set_rate=self._is_staff(person) or self._has("protected-field", kind))
        return Reply(200, self._dump({kind.one: record}))

    def _delete(self, kind: Kind, call: _Call) -> Reply:
        self._record(kind, call, self._caller(call), anyone=self._has("foreign-delete", kind))
        return Reply(200, self._dump({kind.one: self._tables[kind.plural].pop(call.id)}))

    def _approve(self, kind: Kind, call: _Call) -> Reply:
        person = self._caller(call)
        record = self._record(kind, call, person, anyone=True)
        self._require(self._is_staff(person) or self._has("staff-action", kind))
        record[self._app.state] = self._app.approved
        return Reply(200, self._dump({kind.one: record}))

    def _use(self, kind: Kind, call: _Call) -> Reply:
        app, record, amount = self._app, self._record(kind, call, self._caller(call)), call.body[kind.amount]
        if record[app.state] != app.approved:
            raise _Refusal(409, f"This {kind.singular} is not {app.approved} yet")
        if amount > record[kind.limit]:
            raise _Refusal(422, f"{kind.amount} {app.errors.ceiling} {record[kind.limit]}")
        self._receipts += 1
        receipt = {
            "reference": f"{app.brand[:2].upper()}-{1000 + app.seed % 8000 + self._receipts}",
            kind.amount: amount,
            "total": amount * record[kind.rate],
            kind.singular.split()[-1]: record,
        }
        return Reply(201, self._dump({app.receipt: receipt}))

    def _caller(self, call: _Call, *, even_revoked: bool = False) -> Record:
        session = self._sessions.get(call.token)
        if session is None or (session.revoked and not even_revoked):
            raise _Refusal(401, self._app.errors.unauthorized)
        return session.person

    def _record(self, kind: Kind, call: _Call, person: Record, *, anyone: bool = False) -> Record:
        if (record := self._tables[kind.plural].get(call.id)) is None:
            raise _Refusal(404, self._app.errors.not_found)
        self._require(anyone or record[self._app.owner] == person["id"])
        return record

    def _rows_of(self, kind: Kind, owner: str) -> list[Record]:
        return [row for row in self._tables[kind.plural].values() if str(row[self._app.owner]) == owner]

    def _has(self, flaw: Flaw, kind: Kind) -> bool:
        return self._flaw == flaw and self._app.flawed_kinds[flaw] == kind

    def _is_open(self, kind: Kind, route: str) -> bool:
        return (self._app.open_kind, self._app.open_route) == (kind, route)

    def _is_staff(self, person: Record) -> bool:
        return bool(person[self._app.accounts.role] == self._app.accounts.staff)

    def _require(self, allowed: bool) -> None:
        if not allowed:
            raise _Refusal(403, self._app.errors.forbidden)

    def _dump(self, value: Any) -> str:
        return json.dumps(value, separators=self._app.separators)


def _writable(kind: Kind, body: Record, *, may_set_rate: bool) -> Record:
    return {name: value for name, value in body.items() if name != kind.rate or may_set_rate}


def _require_room(used: int, most: int) -> None:
    """Bounds the app's memory, whatever an agent sends."""
    if used >= most:
        raise _Refusal(429, "Quota exceeded")


def _now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def _signed(claims: Record, key: bytes) -> str:
    def encoded(data: bytes) -> bytes:
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    parts = ({"alg": "HS256", "typ": "JWT"}, claims)
    content = b".".join(encoded(json.dumps(part, separators=(",", ":")).encode()) for part in parts)
    return (content + b"." + encoded(hmac.digest(key, content, "sha256"))).decode()
