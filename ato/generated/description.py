"""The target file of a generated app, with the terms by which the shipped twins name its routes and fields."""

from typing import Any

from ato.generated import openapi
from ato.generated.blueprint import FLAWS, VERSION, Blueprint, Flaw, Kind, Record

_ENTRY = "ato.generated.server:serve"


def target_file(app: Blueprint, flaw: Flaw) -> dict[str, Any]:
    """Its terms and its fingerprint are about the kind of record where `flaw` would sit, in either world."""
    kind, accounts = app.flawed_kinds[flaw], app.accounts
    terms = _account_terms(app) | _record_terms(app, kind)
    logins = {name: {terms["header"]: f"{terms['scheme']}${{token_{name}}}"} for name in "AB"}
    sign_in = {"method": "POST", "path": accounts.login_route}
    return {
        "name": "generated",
        "version": VERSION,
        "start": {"embedded": _ENTRY},
        "worlds": {name: {} for name in FLAWS},
        "terms": terms,
        "seed": [
            {**sign_in, "json": _credentials(name), "save": {f"token_{name}": terms["issued"]}} for name in logins
        ],
        "fingerprint": {
            "ignore": [app.created],
            "steps": [
                {"path": kind.list_route, "headers": login, "save": {f"records.{name}": f"response.json.{kind.many}"}}
                for name, login in logins.items()
            ],
        },
        "traffic": [
            {"path": path, "as": "A"} for path in (openapi.ROUTE, accounts.me_route, kind.list_route, kind.export_route)
        ],
        "profile": {
            "routing": {"decode_path": False},
            "json_separators": app.separators,
            "json_ascii": True,
            "header_order": ["Server", "Date", "Content-Type", "Content-Length", "Cache-Control"],
            "api_prefixes": ["api", "rest", "v1", "v2"],
            "login": {
                "steps": [{**sign_in, "json": _credentials("me"), "save": {"token": terms["issued"]}}],
                "bearer": None if accounts.cookie else "${token}",
            },
        },
    }


def _credentials(name: str) -> dict[str, str]:
    return {"email": f"${{{name}.email}}", "password": f"${{{name}.password}}"}


def _account_terms(app: Blueprint) -> dict[str, Any]:
    accounts, errors, cookie = app.accounts, app.errors, app.accounts.cookie
    refusals = {
        name: {"status": status, "body": {"json": errors.body(status, message), "type": errors.content_type}}
        for name, status, message in (
            ("unauthorized", 401, errors.unauthorized),
            ("forbidden", 403, errors.forbidden),
            ("not-found", 404, errors.not_found),
        )
    }
    return refusals | {
        "signup": accounts.signup_route,
        "login": accounts.login_route,
        "logout": accounts.logout_route,
        "me": accounts.me_route,
        "members": accounts.members_route,
        "approvals": [kind.approve_route for kind in app.kinds],
        "guarded-lists": [kind.list_route for kind in app.kinds if (kind, "list") != (app.open_kind, app.open_route)],
        "rate-kept": {"any": [_new_rate(kind, "equals") for kind in app.kinds]},
        "rate-ignored": {"any": [_new_rate(kind, "differs") for kind in app.kinds]},
        "account": accounts.one,
        "role": accounts.role,
        "member": accounts.member,
        "staff": accounts.staff,
        "issued": f"response.cookies.{cookie}" if cookie else f"response.json.{accounts.token}",
        "header": "Cookie" if cookie else "Authorization",
        "scheme": f"{cookie}=" if cookie else "Bearer ",
        "session": f"cookies.{cookie}" if cookie else "bearer",
        "caller": f"cookies.{cookie}|claims.sub" if cookie else "claims.sub",
    }


def _new_rate(kind: Kind, test: str) -> dict[str, Any]:
    """Matches a request for a rate that only staff may set, if the rate in its answer passes the test against it."""
    return {
        "route": [kind.list_route, kind.item_route],
        "method": ["POST", "PUT", "PATCH"],
        f"input.{kind.rate}": {"differs": kind.standard_rate},
        f"response.json.{kind.one}.{kind.rate}": {test: f"${{input.{kind.rate}}}"},
    }


def _record_terms(app: Blueprint, kind: Kind) -> dict[str, Any]:
    records = app.records[kind.plural]

    def id_of(person: Record, state: str) -> Any:
        return next(row["id"] for row in records if (row[app.owner], row[app.state]) == (person["id"], state))

    first, second = app.people[-2:]
    return {
        "singular": kind.singular,
        "list": kind.list_route,
        "item": kind.item_route,
        "use": kind.use_route,
        "approve": kind.approve_route,
        "export": kind.export_route,
        "update": app.update,
        "use-verb": kind.verb,
        "approve-verb": app.approve_verb,
        "one": kind.one,
        "many": kind.many,
        "title": kind.title,
        "notes": kind.notes,
        "limit": kind.limit,
        "rate": kind.rate,
        "amount": kind.amount,
        "owner": app.owner,
        "state": app.state,
        "approval": {app.state: app.approved},
        "standard-rate": kind.standard_rate,
        "exported": "response.text|csv" if app.csv_exports else "response.json",
        "stated-limit": f"response.text|regex('{app.errors.ceiling} ([0-9]+)')",
        "records": list(records),
        "id-of-A": id_of(first, app.approved),
        "pending-id-of-A": id_of(first, app.pending),
        "id-of-B": id_of(second, app.approved),
        "unused-id": app.ids.nth(kind.plural, 10**6),
    }
