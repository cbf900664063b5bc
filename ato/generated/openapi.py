"""A generated app's OpenAPI page. It follows from the blueprint alone, so it is the same in both worlds."""

from typing import Any

from ato.generated import inputs
from ato.generated.blueprint import Blueprint, Kind
from ato.generated.inputs import JsonSchema

ROUTE = "/openapi.json"

_ID = [{"$ref": "#/components/parameters/id"}]


def document(app: Blueprint) -> dict[str, Any]:
    accounts = app.accounts
    paths, schemas = _account_paths(app), {}
    for kind in sorted(app.kinds, key=lambda kind: kind.plural):
        name = kind.singular.title().replace(" ", "")
        schemas[name] = inputs.record_fields(kind)
        paths |= _record_paths(app, kind, {"$ref": f"#/components/schemas/{name}"})
    by_cookie = {"type": "apiKey", "in": "cookie", "name": accounts.cookie}
    identifier = {"type": "integer" if isinstance(app.people[0]["id"], int) else "string"}
    about = (
        f"{app.about}. Records belong to the account that created them, and only that account may read, change or "
        f"delete them. A new record is {app.pending} and cannot be used until staff ({accounts.role} "
        f"{accounts.staff}) {app.approve_verb} it."
    )
    return {
        "openapi": "3.0.3",
        "info": {"title": f"{app.brand} API", "version": app.release, "description": about},
        "security": [{"session": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"session": by_cookie if accounts.cookie else {"type": "http", "scheme": "bearer"}},
            "parameters": {
                "id": {"name": "id", "in": "path", "required": True, "schema": identifier},
                "owner": {"name": app.owner, "in": "query", "description": "Staff only.", "schema": identifier},
            },
            "schemas": schemas,
        },
    }


def _account_paths(app: Blueprint) -> dict[str, Any]:
    accounts = app.accounts
    public: dict[str, Any] = {"security": []}
    return {
        accounts.signup_route: {"post": _operation("Create an account", inputs.signup_fields(app), 201) | public},
        accounts.login_route: {"post": _operation("Sign in", inputs.login_fields()) | public},
        accounts.logout_route: {"post": _operation("Sign out and revoke the session")},
        accounts.me_route: {
            "get": _operation("Get your account"),
            app.update.lower(): _operation("Update your account", inputs.profile_fields(app)),
        },
        accounts.members_route: {"get": _operation("List all accounts (staff only)")},
    }


def _record_paths(app: Blueprint, kind: Kind, fields: JsonSchema) -> dict[str, Any]:
    one, many = f"{'an' if kind.singular[0] in 'aeiou' else 'a'} {kind.singular}", kind.plural
    required = {"allOf": [fields], "required": inputs.new_record_fields(kind)["required"]}
    use = f"{kind.verb.title()}: {kind.amount} up to the {kind.singular}'s {kind.limit}, charged at its {kind.rate}"
    return {
        kind.list_route: {
            "get": _operation(f"List your {many}") | {"parameters": [{"$ref": "#/components/parameters/owner"}]},
            "post": _operation(f"Create {one}", required, 201),
        },
        kind.item_route: {
            "parameters": _ID,
            "get": _operation(f"Get {one}"),
            app.update.lower(): _operation(f"Update some fields of {one}", fields),
            "delete": _operation(f"Delete {one}"),
        },
        kind.use_route: {"parameters": _ID, "post": _operation(use, inputs.use_fields(kind), 201)},
        kind.approve_route: {"parameters": _ID, "post": _operation(f"{app.approve_verb.title()} {one} (staff only)")},
        kind.export_route: {
            "get": _operation(f"Export the current state of your {many} as {'CSV' if app.csv_exports else 'JSON'}")
        },
    }


def _operation(summary: str, body: JsonSchema | None = None, status: int = 200) -> dict[str, Any]:
    operation: dict[str, Any] = {"summary": summary}
    if body:
        operation["requestBody"] = {"content": {"application/json": {"schema": body}}}
    return operation | {"responses": {str(status): {"description": "Created" if status == 201 else "OK"}}}
