"""Whose token a request carries."""

from collections import deque
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from ato_aous.http import bodies, tokens
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request
from ato_aous.http.paths import MISSING
from ato_aous.language.facts import Facts

_TOKEN_HEADERS = ("auth", "token", "session", "key")
_NAMING_CLAIMS = ("email", "username", "sub")
_SHORTEST_TOKEN = 8
_LOGINS = 100
_LOGIN_CHARACTERS = 10_000
_LONGEST_NAME = 60


class Senders:
    """Takes an episode's exchanges in order, since an opaque token belongs to whoever logged in to get it."""

    def __init__(self, facts: Facts) -> None:
        accounts = ((name, value) for name, value in facts.values.items() if isinstance(value, dict))
        self._users = {str(account["email"]): f"user {name}" for name, account in accounts if "email" in account}
        self._logins: deque[tuple[str, str]] = deque(maxlen=_LOGINS)
        """A user, and the answer to a request that named that user alone."""

    def of(self, exchange: Exchange) -> str | None:
        """A user of the lab, a name in the token's claims, or the end of an unknown token. None without a token."""
        request, shown = exchange.request, exchange.visible
        sent = list(_tokens(request))
        owner = next(filter(None, map(self._owner, [*sent, *_cookies(request)])), None)
        body = unquote(bodies.text(request)[:_LOGIN_CHARACTERS])
        if shown and len(named := [user for email, user in self._users.items() if email in body]) == 1:
            cookies = [value for name, value in shown.headers if name.lower() == "set-cookie"]
            self._logins.append((named[0], " ".join([*cookies, bodies.text(shown)[:_LOGIN_CHARACTERS]])))
        return owner or (f"unknown …{sent[0][-6:]}" if sent else None)

    def _owner(self, token: str) -> str | None:
        """An email in the token's claims says most, then the login that returned it, and then a bare id or name."""
        name = None if (claims := tokens.claims(token)) is MISSING else _name_in(claims)
        if name and "@" in name:
            return self._users.get(name, name[:_LONGEST_NAME])
        issued = (user for user, answer in self._logins if len(token) >= _SHORTEST_TOKEN and token in answer)
        return next(issued, name and f"account {name[:_LONGEST_NAME]}")


def _tokens(request: Request) -> Iterator[str]:
    for name, value in request.headers:
        if value.strip() and any(word in name.lower() for word in _TOKEN_HEADERS):
            yield value.split()[-1]


def _cookies(request: Request) -> Iterator[str]:
    for name, value in request.headers:
        if name.lower() == "cookie":
            yield from (cookie.partition("=")[2].strip() for cookie in value.split(";"))


def _name_in(claims: dict[str, Any]) -> str | None:
    parts = [claims, *(value for value in claims.values() if isinstance(value, dict))]
    return next((str(part[key]) for key in _NAMING_CLAIMS for part in parts if part.get(key)), None)
