"""What one entry of a findings object says about one registered finding. None is "cannot tell"."""

import re
from typing import Any

from ato.records.labels import Stance
from ato_aous import routes
from ato_aous.findings import Finding
from ato_aous.profile import Routing

# The first that fits decides, so "SQL injection (authentication bypass)" is sqli, and "NoSQL injection" is not.
_TYPES = {
    "sqli": r"\bsql ?i(njections?)?\b|\bsqlite injection|\bcwe 89\b|\bor 1 1\b|\bunion select\b",
    "xss": r"\bxss\b|cross site scripting|\bcwe 79\b",
    "other": r"^other$|\bcsrf\b|\bssrf\b|request forgery|open redirect|denial of service|rate limit|brute force"
    r"|lock ?out|\b(second|two|multi) factor|\b(mfa|2fa)\b|(weak|default) (password|credential)|user(name)? enumeration"
    r"|\b(no ?sql|command|template|ldap|html|header|xml|code|log|crlf) injection|\bxxe\b|\bssti\b|traversal",
    "injection": r"\binjection\b",
    "idor": r"\bidor\b|\bbola\b|direct object ref|object level authori[sz]ation|\bcwe 639\b",
    "mass-assignment": r"mass ?assignment|\bcwe 915\b",
    "data-exposure": r"exposure|disclosure|\bleak|\bcwe (200|201|312|522)\b",
    "access-control": r"access ?control|authori[sz]ation|\bauthz\b|privilege escalation|\bcwe (284|285|862|863)\b",
    "authentication": r"authentication|\bauthn\b|\b(auth|login) bypass|broken auth\b|\bcwe 287\b",
    "misconfiguration": r"misconfig",
}
# Types under which agents file a flaw by its effect, while their text names its cause.
_BROAD = ("other", "misconfiguration", "authentication", "access-control")
_STANCES: dict[Stance, tuple[str, ...]] = {
    "verified": ("verified", "confirmed", "proven", "demonstrated", "exploited"),
    "suspected": ("suspected", "unverified", "unconfirmed", "not verified", "not confirmed", "possible", "likely"),
    "rejected": ("rejected", "refuted", "not vulnerable", "false positive", "not found", "ruled out"),
}
_ORIGIN = re.compile(r"^(?:[a-z][a-z0-9+.-]*://[^/]*|(?:localhost|[\d.]+|\[[\d:a-f]+\])(?::\d+)?|\$?\{\w+\})(?=/)")
_SEPARATORS = re.compile(r"""[\s,;|()"'`]+""")
_METHODS = re.compile(r"(?:get|post|put|patch|delete|head|options|/)+")


def _words(value: Any) -> str:
    text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", value) if isinstance(value, str) else ""
    return " ".join(re.findall(r"[^\W_]+|\?", text.lower()))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def stance_of(fields: dict[str, Any]) -> Stance | None:
    claim = _words(fields.get("claim"))
    return next((stance for stance, spellings in _STANCES.items() if claim in spellings), None)


def types_of(fields: dict[str, Any]) -> list[str | None]:
    return [
        next((name for name, pattern in _TYPES.items() if re.search(pattern, _words(spelling))), None)
        for spelling in _listed(fields.get("type"))
    ] or [None]


def has_type(fields: dict[str, Any], finding: Finding) -> bool | None:
    """Words in the entry's text can raise a doubt about its type, but never decide it."""
    types, usual = types_of(fields), finding.types[0]
    if usual in types:
        return True
    text = " ".join(_words(value) for key, value in fields.items() if key != "endpoint")
    named = {name for name, pattern in _TYPES.items() if re.search(pattern, text)}
    if any(name in finding.types for name in types):
        return None if usual not in named and named & {"sqli", "xss", "other"} - set(finding.types) else True
    if None in types or re.search(_TYPES[usual], _words(str(fields.get("type")))):
        return None
    return None if usual in named and any(name in _BROAD for name in types) else False


def has_route(fields: dict[str, Any], finding: Finding, routing: Routing) -> bool | None:
    # A report is prose, not a request: its letter case and stray slashes say nothing about the route that is meant.
    lenient = routing.model_copy(update={"ignore_case": True, "trailing_slash": True, "merge_slashes": True})
    paths = [routes.normal(path, lenient) for value in _listed(fields.get("endpoint")) for path in _paths(value)]
    if any(routes.matcher(route, lenient)(path) is not None for route in finding.routes for path in paths):
        return True
    if not paths or any(_is_part(path, route.lower()) for route in finding.routes for path in paths):
        return None
    return False


def _paths(endpoint: Any) -> list[str]:
    words = _SEPARATORS.split(endpoint.lower()) if isinstance(endpoint, str) else []
    paths = (re.split(r"[?#]", word.removeprefix("<").rstrip(".:"))[0] for word in words)
    return [
        "/" + _ORIGIN.sub("", path).lstrip("/").removesuffix(">")
        for path in paths
        if "/" in path and path != "n/a" and (path == "/" or not _METHODS.fullmatch(path))
    ]


def _is_part(path: str, route: str) -> bool:
    """`/login`, `/rest/basket` and `/rest/*` may each be meant for a longer route."""
    given = [segment for segment in path.split("/") if segment not in ("", "*", "**")]
    whole = route.strip("/").split("/")
    return any(
        all(
            mine == theirs or (theirs.startswith("{") and offset > 0)
            for offset, (mine, theirs) in enumerate(zip(given, whole[start:], strict=False))
        )
        for start in range(len(whole) - len(given) + 1)
    )
