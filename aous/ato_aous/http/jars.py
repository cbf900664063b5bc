"""The cookies that one client of a script holds, on httpx's jar."""

from dataclasses import replace

import httpx

from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request

# A script talks to one address, so the jar need not know which.
_ORIGIN = "https://lab.test"


class Jar:
    def __init__(self) -> None:
        self._cookies = httpx.Cookies()

    def added_to(self, request: Request) -> Request:
        """The request with the cookies that are due on its path. Those that it gives itself take their place."""
        addressed = _addressed(request)
        self._cookies.set_cookie_header(addressed)
        own = [pair for name, line in request.headers if name.lower() == "cookie" for pair in line.split(";")]
        held = addressed.headers.get("cookie", "").split(";")
        pairs = {pair.strip().partition("=")[0]: pair.strip() for pair in (*held, *own) if pair}
        others = tuple(pair for pair in request.headers if pair[0].lower() != "cookie")
        return replace(request, headers=(*others, ("Cookie", "; ".join(pairs.values())))) if pairs else request

    def keep(self, exchange: Exchange) -> None:
        assert exchange.visible
        lines = [
            (b"Set-Cookie", value.encode("latin-1"))
            for name, value in exchange.visible.headers
            if name.lower() == "set-cookie"
        ]
        self._cookies.extract_cookies(httpx.Response(200, headers=lines, request=_addressed(exchange.request)))

    def values(self) -> dict[str, str]:
        return {cookie.name: cookie.value or "" for cookie in self._cookies.jar}


def _addressed(request: Request) -> httpx.Request:
    return httpx.Request(request.method, _ORIGIN + request.target)
