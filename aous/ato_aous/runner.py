"""Runs scripts over HTTP, against one address and no other."""

import copy
import json
import select
import string
import time
from collections.abc import Mapping
from http.client import HTTPConnection, HTTPException
from typing import Any, Self
from urllib.parse import quote, urlencode, urlsplit

from ato_aous import filters
from ato_aous.errors import EngineError
from ato_aous.exchange import Exchange
from ato_aous.facts import Facts
from ato_aous.fields import Scope, compile_field
from ato_aous.messages import Request, Response, header
from ato_aous.paths import MISSING
from ato_aous.predicates import compile_predicate
from ato_aous.profile import Profile
from ato_aous.scripts import Script, Step
from ato_aous.templates import required
from ato_aous.view import View


class ScriptError(Exception):
    """A step did not get the response that it needs."""


class Unreachable(ScriptError):
    """A request got no response at all."""


class Session:
    """One client. Scripts that it runs one after another share their variables."""

    def __init__(
        self,
        url: str,
        profile: Profile,
        facts: Facts | None = None,
        *,
        variables: Mapping[str, Any] | None = None,
        timeout: float = 30.0,
    ) -> None:
        self.profile = profile
        self.facts = facts or Facts()
        self.variables: dict[str, Any] = copy.deepcopy(dict(variables or {}))
        self.exchanges: list[Exchange] = []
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
                for _ in range(step.repeat):
                    self._read(step, self.send(self.request(step)))
            except ScriptError as error:
                raise type(error)(f"step {number} ({step.method} {step.path}): {error}") from None
        return self.exchanges[start:]

    def request(self, step: Step) -> Request:
        """The request that a step makes now."""
        view = View(Request(step.method, "/"), None, self.profile, variables=self.variables)
        try:
            parts = required(step.request_parts, Scope(self.facts.values, ("facts",), None))(view)
        except EngineError as error:
            raise ScriptError(str(error)) from None
        target = quote(filters.text(parts["path"]), safe=string.punctuation, errors="replace")
        if parts["params"]:
            target += ("&" if "?" in target else "?") + _encoded(parts["params"])
        headers, body = {"Accept": "*/*"}, ""
        if parts["bearer"] is not None:
            headers["Authorization"] = f"Bearer {parts['bearer']}"
        if parts["json"] is not None:
            headers["Content-Type"], body = "application/json", json.dumps(parts["json"])
        elif parts["form"] is not None:
            headers["Content-Type"], body = "application/x-www-form-urlencoded", _encoded(parts["form"])
        elif parts["text"] is not None:
            body = filters.text(parts["text"])
        given = tuple((name, filters.text(value)) for name, value in parts["headers"].items())
        defaults = tuple((name, value) for name, value in headers.items() if header(given, name) is None)
        return Request(step.method, target, defaults + given, body.encode("utf-8", "replace"))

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

    def _read(self, step: Step, exchange: Exchange) -> None:
        view = View(exchange.request, exchange.visible, self.profile, variables=self.variables)
        scope = Scope(self.facts.values, variables=None)
        if step.expect is not None and (failed := list(compile_predicate(step.expect, scope).failures(view))):
            raise ScriptError(f"expected {'; '.join(failed)}")
        for name, source in step.save.items():
            if (value := compile_field(source, scope).get(view)) is MISSING:
                raise ScriptError(f'cannot save "{name}": the {view.status} response has no {source}')
            *parents, leaf = name.split(".")
            table = self.variables
            for parent in parents:
                if not isinstance(table.get(parent), dict):
                    table[parent] = {}
                table = table[parent]
            table[leaf] = value


def _encoded(values: Mapping[str, Any]) -> str:
    return urlencode({name: filters.text(value) for name, value in values.items()}, quote_via=quote, errors="replace")
