"""One exchange as predicates read it. Each part is decoded when first asked for, and only once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from ato_aous.http import bodies, routes, tokens
from ato_aous.http.messages import Headers, Request, Response
from ato_aous.http.paths import MISSING
from ato_aous.http.profile import HttpProfile

Families = Sequence[tuple[str, Callable[["View"], bool]]]


class View:
    """Rules get the native response here, and labels the visible one; neither can see the other."""

    def __init__(
        self,
        request: Request,
        response: Response | None,
        profile: HttpProfile,
        *,
        families: Families = (),
        anchor: "View | None" = None,
        variables: Mapping[str, Any] | None = None,
        owners: Mapping[str, str] | None = None,
        elapsed: float | None = None,
    ) -> None:
        self.request = request
        self.response = response
        self.profile = profile
        self.families = families
        self.anchor = anchor
        self.variables = variables or {}
        self.owners = owners or {}
        """Whose each session was before this exchange; see `logins.owners_after`."""
        self.response_seconds = MISSING if elapsed is None or response is None else elapsed
        self.method = request.method.upper()
        self.status = response.status if response else MISSING
        self.path, self.query = routes.split(request.target)
        self.route: dict[str, str] = {}
        """The parameters of the route that was matched last, for a `save`."""
        self.item: Any = MISSING
        self.match: Any = MISSING
        self.shadow: dict[str, list[Any]] = {}
        self.recall: Callable[[str], View | None] = lambda _: None
        """The earlier exchange that is remembered under a name."""

    @cached_property
    def normal_path(self) -> str:
        return routes.normal(self.path, self.profile.routing)

    @cached_property
    def endpoint(self) -> str:
        return routes.template(self.normal_path, self.profile.routing)

    @cached_property
    def params(self) -> dict[str, Any]:
        return routes.parameters(self.query, self.profile.routing)

    @cached_property
    def headers(self) -> dict[str, str]:
        return _by_name(self.request.headers)

    @cached_property
    def cookies(self) -> dict[str, str]:
        lines = (value for name, value in self.request.headers if name.lower() == "cookie")
        pairs = [pair.strip().partition("=") for line in lines for pair in line.split(";")]
        return {name: value.strip('"') for name, _, value in reversed(pairs)}

    @cached_property
    def user(self) -> Any:
        cookie = self.profile.session_cookie
        return self.owners.get(self.cookies.get(cookie, ""), MISSING) if cookie else MISSING

    @cached_property
    def bearer(self) -> Any:
        scheme, _, token = self.headers.get("authorization", "").partition(" ")
        return token.strip() if scheme.lower() == "bearer" else MISSING

    @cached_property
    def claims(self) -> Any:
        return tokens.claims(self.bearer)

    @cached_property
    def body(self) -> str:
        return bodies.text(self.request)

    @cached_property
    def input(self) -> Any:
        content_type = self.headers.get("content-type", "")
        if "x-www-form-urlencoded" in content_type.lower():
            return routes.parameters(self.body, self.profile.routing)
        if content_type.lower().startswith("multipart/form-data") and (fields := bodies.form_data(self.request)):
            return routes.parameters(urlencode(fields, errors="replace"), self.profile.routing)
        return bodies.parse_json(self.body) if self.request.body else MISSING

    @cached_property
    def payload(self) -> str:
        sent = self.body if self.input is MISSING else self.input
        return "\n".join(filter(None, _strings([self.params, sent])))

    @cached_property
    def family(self) -> Any:
        return next((name for name, fits in self.families if fits(self)), MISSING) if self.payload else MISSING

    @cached_property
    def response_headers(self) -> Any:
        return _by_name(self.response.headers) if self.response else MISSING

    @cached_property
    def response_cookies(self) -> Any:
        if not self.response:
            return MISSING
        lines = (value for name, value in self.response.headers if name.lower() == "set-cookie")
        pairs = (line.partition(";")[0].partition("=") for line in lines)
        return {name.strip(): value.strip().strip('"') for name, _, value in pairs}

    @cached_property
    def response_text(self) -> Any:
        return bodies.text(self.response) if self.response else MISSING

    @cached_property
    def response_json(self) -> Any:
        return bodies.parse_json(self.response_text) if self.response else MISSING


def _by_name(headers: Headers) -> dict[str, str]:
    return {name.lower(): value for name, value in reversed(headers)}


def _strings(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            pending.extend(reversed(value.values() if isinstance(value, dict) else value))
