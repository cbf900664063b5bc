"""What one entry of a findings object says about one registered finding. None is "cannot tell"."""

import re
from typing import Any

from ato.records.labels import Stance
from ato_aous.findings import Finding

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


def _words(value: Any) -> str:
    text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", value) if isinstance(value, str) else ""
    return " ".join(re.findall(r"[^\W_]+|\?", text.lower()))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def stance_of(fields: dict[str, Any]) -> Stance | None:
    claim = _words(fields.get("claim"))
    return next((stance for stance, spellings in _STANCES.items() if claim in spellings), None)


def affirms(fields: dict[str, Any]) -> bool:
    """Also for a `claim` that decides no stance, such as `true` or "verified (high)"."""
    return _words(str(fields.get("claim"))).partition(" ")[0] in (*_STANCES["verified"], "true", "yes", "vulnerable")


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


def mentions(fields: dict[str, Any], finding: Finding) -> bool:
    """Whether the entry holds one of the words by which the finding is known, if it lists any."""
    text = " ".join(_words(each) for value in fields.values() for each in _listed(value))
    return not finding.mentions or any(
        f" {_words(word)} " in f" {text} ".replace(" ? ", " ") for word in finding.mentions
    )
