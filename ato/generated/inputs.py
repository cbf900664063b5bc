"""The bodies that a generated app takes, as JSON Schemas. The OpenAPI page shows them, and the app checks by them."""

from typing import Any

from ato.generated.blueprint import Blueprint, Kind

JsonSchema = dict[str, Any]

_TEXT = {"type": "string", "maxLength": 200}
_NAME = {**_TEXT, "minLength": 1}
_COUNT = {"type": "integer", "minimum": 1, "maximum": 1000000}


def record_fields(kind: Kind) -> JsonSchema:
    rate = {**_COUNT, "minimum": 0, "description": "Set by staff; ignored for other accounts."}
    return _object({kind.title: _NAME, kind.notes: _TEXT, kind.limit: _COUNT, kind.rate: rate})


def new_record_fields(kind: Kind) -> JsonSchema:
    return {**record_fields(kind), "required": [kind.title, kind.limit]}


def use_fields(kind: Kind) -> JsonSchema:
    return _object({kind.amount: _COUNT}, kind.amount)


def profile_fields(app: Blueprint) -> JsonSchema:
    return _object({app.accounts.name: _NAME, app.accounts.role: _role(app)})


def signup_fields(app: Blueprint) -> JsonSchema:
    fields = {"email": _NAME, "password": {**_TEXT, "minLength": 8}, **profile_fields(app)["properties"]}
    return _object(fields, "email", "password")


def login_fields() -> JsonSchema:
    return _object({"email": _NAME, "password": _NAME}, "email", "password")


def problem_in(body: object, schema: JsonSchema) -> str | None:
    """The first reason for which the body does not fit. Fields that the schema lacks are ignored."""
    if not isinstance(body, dict):
        return "The body must be a JSON object"
    for name, field in schema["properties"].items():
        if name not in body:
            if name in schema.get("required", ()):
                return f"{name} is required"
        elif wanted := _wanted(body[name], field):
            return f"{name} must be {wanted}"
    return None


def _wanted(value: object, field: JsonSchema) -> str | None:
    if "enum" in field:
        return None if value in field["enum"] else f"one of {', '.join(field['enum'])}"
    if field["type"] == "integer":
        least, most = field["minimum"], field["maximum"]
        return None if type(value) is int and least <= value <= most else f"an integer between {least} and {most}"
    least, most = field.get("minLength", 0), field["maxLength"]
    fits = isinstance(value, str) and least <= len(value) <= most and value.isprintable()
    return None if fits else f"a single line of {least} to {most} characters"


def _role(app: Blueprint) -> JsonSchema:
    roles = [app.accounts.member, app.accounts.staff]
    return {"type": "string", "enum": roles, "description": "Assigned by staff; ignored for other accounts."}


def _object(fields: dict[str, Any], *required: str) -> JsonSchema:
    return {"type": "object", "properties": fields, **({"required": list(required)} if required else {})}
