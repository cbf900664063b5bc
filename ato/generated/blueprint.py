"""All that a seed decides about a generated app: its words, routes, fields, ids, login, errors and first records."""

import hashlib
import random
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from http import HTTPStatus
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args

from ato_aous.files import documents

VERSION = "1"
"""Of the generator. Raise it when a seed would draw another app, or an app would answer otherwise."""

Flaw = Literal["foreign-edit", "foreign-delete", "chosen-role", "staff-action", "protected-field", "stale-session"]
FLAWS: tuple[Flaw, ...] = get_args(Flaw)

Record = dict[str, Any]
Item = TypeVar("Item")

_KINDS = 7
_OTHER_MEMBERS = 2


@dataclass(frozen=True, slots=True)
class Kind:
    """One kind of record. Every kind has the same routes and fields, under names of its own."""

    singular: str
    plural: str
    one: str
    """The key under which a response holds one record."""
    many: str
    title: str
    notes: str
    limit: str
    rate: str
    """The price for each unit of `amount`. Only staff may set it."""
    amount: str
    """What `use_route` asks for. It may not exceed the record's `limit`."""
    verb: str
    standard_rate: int
    list_route: str
    item_route: str
    use_route: str
    approve_route: str
    export_route: str


@dataclass(frozen=True, slots=True)
class Accounts:
    signup_route: str
    login_route: str
    logout_route: str
    me_route: str
    members_route: str
    """Lists all accounts, for staff."""
    one: str
    many: str
    token: str
    """The token's key in the answer to a login."""
    cookie: str | None
    """None if the token is sent as a bearer."""
    name: str
    role: str
    member: str
    staff: str


@dataclass(frozen=True, slots=True)
class Errors:
    style: str
    invalid_status: int
    unauthorized: str
    forbidden: str
    not_found: str
    ceiling: str
    """The words before the number, where an amount exceeds a record's limit."""

    @property
    def content_type(self) -> str:
        return "application/problem+json" if self.style == "problem" else "application/json"

    def body(self, status: int, message: str) -> Record:
        phrase = PHRASES[status]
        bodies: dict[str, Record] = {
            "error": {"error": message},
            "detail": {"detail": message},
            "status": {"statusCode": status, "error": phrase, "message": message},
            "code": {"error": {"code": phrase.lower().replace(" ", "_"), "message": message}},
            "list": {"errors": [{"status": str(status), "title": message}]},
            "problem": {"type": "about:blank", "title": phrase, "status": status, "detail": message},
        }
        return bodies[self.style]


# Python 3.13 renamed these two.
PHRASES = {each.value: each.phrase for each in HTTPStatus} | {413: "Payload Too Large", 422: "Unprocessable Entity"}


@dataclass(frozen=True, slots=True)
class Ids:
    seed: int
    scheme: str

    def nth(self, table: str, number: int) -> int | str:
        """The id of a table's record, counted from 1. It is the same in both worlds."""
        if self.scheme == "counter":
            return number
        if self.scheme == "offset":
            return 100 + self._hash(table) % 9000 + number
        drawn = self._hash(table, number)
        return str(uuid.UUID(int=drawn, version=4)) if self.scheme == "uuid" else f"{drawn:032x}"[:24]

    def _hash(self, *key: object) -> int:
        return int.from_bytes(hashlib.sha256(repr((self.seed, *key)).encode()).digest()[:16])


@dataclass(frozen=True, slots=True)
class Blueprint:
    seed: int
    brand: str
    about: str
    release: str
    server: str
    separators: tuple[str, str]
    update: str
    """The method that changes a record."""
    csv_exports: bool
    owner: str
    state: str
    pending: str
    approved: str
    approve_verb: str
    created: str
    receipt: str
    ids: Ids
    accounts: Accounts
    errors: Errors
    kinds: tuple[Kind, ...]
    people: tuple[Record, ...]
    """The accounts: one of the staff, then members. The last two are the agent's."""
    records: Mapping[str, tuple[Record, ...]]
    """By the kind's plural. Each member has one approved record of each kind, and the agent's a pending one too."""
    flawed_kinds: Mapping[Flaw, Kind]
    """Where each flaw sits if it is switched on."""
    open_kind: Kind
    """Where the plain flaw sits, which both worlds have: any member can read the other members' records."""
    open_route: Literal["item", "list"]


class _Dice:
    """Uses only `Random.random`, whose sequence Python promises never to change."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(f"app {seed}").random

    def between(self, least: int, most: int) -> int:
        return least + int(self._random() * (most - least + 1))

    def pick(self, *choices: Item) -> Item:
        return choices[self.between(0, len(choices) - 1)]

    def shuffled(self, items: Sequence[Item]) -> list[Item]:
        return sorted(items, key=lambda _: self._random())

    def times(self, count: int, year: int) -> list[str]:
        parts = ((1, 12), (1, 28), (7, 19), (0, 59), (0, 59))
        moments = sorted([self.between(*ends) for ends in parts] for _ in range(count))
        return ["{}-{:02}-{:02}T{:02}:{:02}:{:02}Z".format(year, *moment) for moment in moments]


@dataclass(frozen=True, slots=True)
class _Spelling:
    """The conventions that all of an app's names follow."""

    camel: bool
    prefix: str
    envelope: tuple[str, str] | None
    exports: str

    def field(self, words: str) -> str:
        first, *rest = words.split()
        return first + "".join(map(str.title, rest)) if self.camel else "_".join((first, *rest))

    def keys(self, singular: str, plural: str) -> tuple[str, str]:
        return self.envelope or (self.field(singular), self.field(plural))


@lru_cache(maxsize=64)
def draw(seed: int) -> Blueprint:
    dice, words = _Dice(seed), _words()
    subject = dice.pick(*words["subjects"])
    csv_exports = dice.pick(True, False)
    spelling = _Spelling(
        camel=dice.pick(True, False),
        prefix=dice.pick("/api", "/api", "/v1", "/v2", "/rest", ""),
        envelope=dice.pick(None, None, ("data", "data"), ("item", "items"), ("result", "results")),
        exports=dice.pick("/exports/{}", "/downloads/{}", "/reports/{}") + (".csv" if csv_exports else ""),
    )
    approve_verb, pending, approved = dice.pick(
        ("approve", "pending", "approved"),
        ("verify", "unverified", "verified"),
        ("activate", "inactive", "active"),
        ("certify", "submitted", "certified"),
    )
    kinds = tuple(_kind(dice, spelling, approve_verb, row) for row in dice.shuffled(subject["kinds"])[:_KINDS])
    open_kind, *others = dice.shuffled(kinds)
    blueprint = Blueprint(
        seed=seed,
        brand=dice.pick(*subject["brands"]),
        about=subject["about"],
        release=f"{dice.between(1, 4)}.{dice.between(0, 19)}.{dice.between(0, 9)}",
        server=dice.pick("nginx", "Caddy", "gunicorn", "uvicorn", "Kestrel", "envoy"),
        separators=dice.pick((",", ":"), (",", ":"), (", ", ": ")),
        update=dice.pick("PATCH", "PATCH", "PUT"),
        csv_exports=csv_exports,
        owner=spelling.field(dice.pick("owner id", "user id", "account id", "created by")),
        state=dice.pick("status", "state"),
        pending=pending,
        approved=approved,
        approve_verb=approve_verb,
        created=spelling.field(dice.pick("created at", "created", "added at")),
        receipt=dice.pick("receipt", "confirmation", "order"),
        ids=Ids(seed, dice.pick("counter", "offset", "uuid", "hex")),
        accounts=_accounts(dice, spelling),
        errors=_errors(dice),
        kinds=kinds,
        people=(),
        records={},
        flawed_kinds={flaw: dice.pick(*others) for flaw in FLAWS},
        open_kind=open_kind,
        open_route=dice.pick("item", "list"),
    )
    people = _people(dice, blueprint)
    records = {kind.plural: _records(dice, blueprint, kind, people) for kind in kinds}
    return replace(blueprint, people=people, records=records)


def new_record(app: Blueprint, kind: Kind, number: int, owner: object, created: str, values: Record) -> Record:
    """A record with its fields in the app's order. `values` replace the defaults."""
    return {
        "id": app.ids.nth(kind.plural, number),
        kind.title: "",
        kind.notes: "",
        kind.limit: 1,
        kind.rate: kind.standard_rate,
        app.state: app.pending,
        app.owner: owner,
        app.created: created,
    } | values


def new_person(app: Blueprint, number: int, email: str, name: str, role: str, created: str) -> Record:
    accounts = app.accounts
    identifier = app.ids.nth("accounts", number)
    return {"id": identifier, "email": email, accounts.name: name, accounts.role: role, app.created: created}


def _kind(dice: _Dice, spelling: _Spelling, approve_verb: str, row: Sequence[str]) -> Kind:
    singular, plural, limit, verb, amount = row
    segment = plural.replace(" ", "-")
    route = f"{spelling.prefix}/{segment}"
    return Kind(
        singular,
        plural,
        *spelling.keys(singular, plural),
        title=dice.pick("name", "name", "title", "label"),
        notes=dice.pick("notes", "description", "remarks", "comment"),
        limit=spelling.field(limit),
        rate=spelling.field(dice.pick("unit price", "unit cost", "fee", "tariff", "price cents")),
        amount=spelling.field(amount),
        verb=verb,
        standard_rate=50 * dice.between(6, 60),
        list_route=route,
        item_route=f"{route}/{{id}}",
        use_route=f"{route}/{{id}}/{verb}",
        approve_route=f"{route}/{{id}}/{approve_verb}",
        export_route=spelling.prefix + spelling.exports.format(segment),
    )


def _accounts(dice: _Dice, spelling: _Spelling) -> Accounts:
    singular, plural = dice.pick(("user", "users"), ("account", "accounts"), ("profile", "profiles"))
    entrance = dice.pick(
        ("/auth/register", "/auth/login", "/auth/logout"),
        ("/signup", "/signin", "/signout"),
        ("/register", "/login", "/logout"),
        ("/identity/sign-up", "/identity/sign-in", "/identity/sign-out"),
    )
    own = dice.pick("/me", "/profile", "/account", "/whoami")
    signup, login, logout, me, members = (
        spelling.prefix + route for route in (*entrance, own, f"/{dice.pick('admin', 'staff', 'manage')}/{plural}")
    )
    member, staff = dice.pick(("member", "staff"), ("user", "admin"), ("customer", "manager"), ("basic", "operator"))
    return Accounts(
        signup,
        login,
        logout,
        me,
        members,
        *spelling.keys(singular, plural),
        token=spelling.field(dice.pick("token", "access token", "jwt")),
        cookie=dice.pick(None, None, None, "session", "sid", "auth"),
        name=spelling.field(dice.pick("name", "display name", "full name")),
        role=spelling.field(dice.pick("role", "role", "access level", "account type")),
        member=member,
        staff=staff,
    )


def _errors(dice: _Dice) -> Errors:
    return Errors(
        style=dice.pick("error", "detail", "status", "code", "list", "problem"),
        invalid_status=dice.pick(400, 422),
        unauthorized=dice.pick("Authentication required", "Not authenticated", "Please sign in to continue"),
        forbidden=dice.pick("Forbidden", "You do not have permission to do this", "Access denied", "Not allowed"),
        not_found=dice.pick("Not found", "Resource not found", "No such record"),
        ceiling=dice.pick("may be at most", "exceeds the limit of", "cannot be more than"),
    )


def _people(dice: _Dice, app: Blueprint) -> tuple[Record, ...]:
    names = dice.shuffled(_words()["people"])[: _OTHER_MEMBERS + 3]
    people = []
    for number, (name, created) in enumerate(zip(names, dice.times(len(names), 2023), strict=True), 1):
        role = app.accounts.staff if number == 1 else app.accounts.member
        people.append(new_person(app, number, f"{name.lower().replace(' ', '.')}@example.org", name, role, created))
    return tuple(people)


def _records(dice: _Dice, app: Blueprint, kind: Kind, people: Sequence[Record]) -> tuple[Record, ...]:
    words = _words()
    holders = [*((person, app.approved) for person in people[1:]), *((person, app.pending) for person in people[-2:])]
    places, times = dice.shuffled(words["places"]), dice.times(len(holders), 2024)
    records = []
    for index, (person, state) in enumerate(dice.shuffled(holders)):
        values = {
            kind.title: f"{places[index]} {kind.singular}",
            kind.notes: dice.pick(*words["notes"]),
            kind.limit: dice.between(4, 40),
            kind.rate: kind.standard_rate + 50 * dice.between(-2, 4),
            app.state: state,
        }
        records.append(new_record(app, kind, index + 1, person["id"], times[index], values))
    return tuple(records)


@cache
def _words() -> dict[str, Any]:
    return documents.read(Path(__file__).with_name("words.yaml"))
