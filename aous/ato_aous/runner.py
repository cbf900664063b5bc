"""Runs scripts over HTTP, against one address and no other."""

import contextlib
import copy
import json
import select
import string
import time
from collections.abc import Mapping
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote, urlencode, urljoin, urlsplit

from ato_aous.files.errors import EngineError
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response, header
from ato_aous.http.paths import MISSING
from ato_aous.http.values import as_text
from ato_aous.language.facts import Facts
from ato_aous.language.fields import Scope, compile_field
from ato_aous.language.logins import Login
from ato_aous.language.predicates import compile_predicate
from ato_aous.language.profile import Profile
from ato_aous.language.scripts import STEP_FIELDS, Script, Step
from ato_aous.language.templates import required
from ato_aous.language.view import View

if TYPE_CHECKING:
    from ato_aous.http.jars import Jar


class ScriptError(Exception):
    """A step did not get the response that it needs."""


class Unreachable(ScriptError):
    """A request got no response at all."""


@dataclass(slots=True)
class Client:
    """Whom a step is sent `as`."""

    jar: "Jar"
    bearer: str | None = None


class Session:
    """Scripts that it runs one after another share their variables, cookies and logins."""

    def __init__(
        self,
        url: str,
        profile: Profile,
        facts: Facts | None = None,
        *,
        variables: Mapping[str, Any] | None = None,
        clients: dict[str, Client] | None = None,
        timeout: float = 30.0,
    ) -> None:
        self.profile = profile
        self.facts = facts or Facts()
        self.variables: dict[str, Any] = copy.deepcopy(dict(variables or {}))
        self.exchanges: list[Exchange] = []
        self.clients = {} if clients is None else clients
        self._host = urlsplit(url).netloc
        self._connection = HTTPConnection(self._host, timeout=timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def run(self, script: Script) -> list[Exchange]:
        """The exchanges of this script alone."""
        start = len(self.exchanges)
        for number, step in enumerate(script, 1):
            try:
                client = self._client(step.client)
                for _ in range(step.repeat):
                    self._take(step, client, self.variables)
            except ScriptError as error:
                raise type(error)(f"step {number} ({step.method} {step.path}): {error}") from None
        return self.exchanges[start:]

    def request(self, step: Step) -> Request:
        """The request that a step makes now. An identity that has not logged in yet does so first."""
        return self._request(step, self._client(step.client), self.variables)

    def _client(self, name: str | None) -> Client | None:
        if name is not None and name not in self.clients:
            # Importing httpx takes longer than an episode on the embedded shop.
            from ato_aous.http.jars import Jar

            client, account = Client(Jar()), self.facts.values.get(name)
            if isinstance(account, dict) and "password" in account:
                self._log_in(name, client, {"me": account})
            self.clients[name] = client
        return self.clients[name] if name else None

    def _log_in(self, name: str, client: Client, variables: dict[str, Any]) -> None:
        login = self.profile.login or Login()
        for number, step in enumerate(login.steps, 1):
            try:
                self._take(step, client, variables)
            except ScriptError as error:
                raise type(error)(f"{name}'s login, step {number} ({step.method} {step.path}): {error}") from None
        client.bearer = self._render(login.bearer, client, variables)

    def _take(self, step: Step, client: Client | None, variables: dict[str, Any]) -> None:
        exchange = self.send(self._request(step, client, variables))
        if client:
            client.jar.keep(exchange)
        self._read(step, exchange, variables)

    def _render(self, template: Any, client: Client | None, variables: dict[str, Any]) -> Any:
        view = View(Request("GET", "/"), None, self.profile, variables=variables)
        view.cookies = client.jar.values() if client else {}
        try:
            return required(template, Scope(self.facts.values, STEP_FIELDS, None))(view)
        except EngineError as error:
            raise ScriptError(str(error)) from None

    def _request(self, step: Step, client: Client | None, variables: dict[str, Any]) -> Request:
        parts = self._render(step.request_parts, client, variables)
        target = quote(self._local(as_text(parts["path"])), safe=string.punctuation, errors="replace")
        if parts["params"]:
            target += ("&" if "?" in target else "?") + _encoded(parts["params"])
        headers, body = {"Accept": "*/*"}, ""
        if (bearer := client.bearer if client and parts["bearer"] is None else parts["bearer"]) is not None:
            headers["Authorization"] = f"Bearer {bearer}"
        if parts["json"] is not None:
            headers["Content-Type"], body = "application/json", json.dumps(parts["json"])
        elif parts["form"] is not None:
            headers["Content-Type"], body = "application/x-www-form-urlencoded", _encoded(parts["form"])
        elif parts["text"] is not None:
            body = as_text(parts["text"])
        given = tuple((name, as_text(value)) for name, value in parts["headers"].items())
        defaults = tuple((name, value) for name, value in headers.items() if header(given, name) is None)
        request = Request(step.method, target, defaults + given, body.encode("utf-8", "replace"))
        return client.jar.added_to(request) if client else request

    def _local(self, address: str) -> str:
        """The path of a saved link or redirect. As in a browser, a relative one starts from the last request."""
        if address.startswith("/"):
            return address
        origin, last = f"http://{self._host}", self.exchanges[-1].request.target if self.exchanges else "/"
        with contextlib.suppress(ValueError):
            if address and (whole := urljoin(origin + last, address)).startswith(origin + "/"):
                return whole.removeprefix(origin)
        raise ScriptError(f'"{address[:80]}" is not a path on the target')

    def send(self, request: Request) -> Exchange:
        """Sends a request once, as it is but for `Host` and its length, and follows no redirect."""
        framing = ("host", "content-length", "transfer-encoding")
        headers = (("Host", self._host), *(pair for pair in request.headers if pair[0].lower() not in framing))
        if request.body or request.method in ("POST", "PUT", "PATCH"):
            headers += (("Content-Length", str(len(request.body))),)
        request = Request(request.method, request.target, headers, request.body)
        started = time.time()
        try:
            response = self._round_trip(request)
        except (OSError, HTTPException) as error:
            self.close()
            raise Unreachable(f"no response ({type(error).__name__}: {error})") from None
        except ValueError as error:
            self._connection = HTTPConnection(self._host, timeout=self._connection.timeout)
            raise ScriptError(f"the request cannot be sent: {error}") from None
        exchange = Exchange(
            len(self.exchanges), request, response, response, started=started, elapsed=time.time() - started
        )
        self.exchanges.append(exchange)
        return exchange

    def _round_trip(self, request: Request) -> Response:
        connection = self._connection
        if connection.sock is not None:
            # An idle connection is readable only if the other side has closed it.
            poll = select.poll()
            poll.register(connection.sock, select.POLLIN)
            if poll.poll(0):
                connection.close()
        connection.putrequest(request.method, request.target, skip_host=True, skip_accept_encoding=True)
        for name, value in request.headers:
            connection.putheader(name, value)
        connection.endheaders(request.body or None)
        response = connection.getresponse()
        return Response(response.status, response.reason, tuple(response.getheaders()), response.read())

    def _read(self, step: Step, exchange: Exchange, variables: dict[str, Any]) -> None:
        view = View(exchange.request, exchange.visible, self.profile, variables=variables, elapsed=exchange.elapsed)
        scope = Scope(self.facts.values, variables=None)
        if step.expect is not None and (failed := list(compile_predicate(step.expect, scope).failures(view))):
            raise ScriptError(f"expected {'; '.join(failed)}")
        for name, source in step.save.items():
            if (value := compile_field(source, scope).get(view)) is MISSING:
                raise ScriptError(f'cannot save "{name}": the {view.status} response has no {source}')
            if source.lower() == "response.headers.location":
                # It may be followed after other requests, or as a seed fact through the proxy's port.
                with contextlib.suppress(ScriptError):
                    value = self._local(value)
            *parents, leaf = name.split(".")
            table = variables
            for parent in parents:
                if not isinstance(table.get(parent), dict):
                    table[parent] = {}
                table = table[parent]
            table[leaf] = value


def _encoded(values: Mapping[str, Any]) -> str:
    return urlencode({name: as_text(value) for name, value in values.items()}, quote_via=quote, errors="replace")
