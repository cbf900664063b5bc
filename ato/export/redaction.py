"""Takes keys and home paths out of what is to be published."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from ato.plan.frozen import Plan
from ato_aous import bodies
from ato_aous.exchange import Exchange
from ato_aous.messages import Request, Response, header

Message = TypeVar("Message", Request, Response)

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
# Shorter values, such as "1" or "true", would be found all over.
_SHORTEST_SECRET = 8
_PRIVATE_KEY = r"-----BEGIN [A-Z ]*PRIVATE KEY-----[A-Za-z0-9+/=\s\\]*-----END [A-Z ]*PRIVATE KEY-----"
_URL_PASSWORD = r"(?<=://)[\w.%~-]+:[\w.%~!$*+=-]+(?=@)"


class Redactor:
    def __init__(self, plan: Plan) -> None:
        secrets = sorted({value for value in _secrets(plan) if len(value) >= _SHORTEST_SECRET}, key=len, reverse=True)
        self._secret = re.compile("|".join([*map(re.escape, secrets), _PRIVATE_KEY, _URL_PASSWORD]))
        # Workers have homes of their own. What precedes a match keeps routes such as /api/Users/1 whole.
        own = [re.escape(str(Path.home()))] if len(Path.home().parts) > 1 else []
        homes = "|".join([*own, r"/(?:home|Users)/[A-Za-z_][\w.-]*"])
        self._home = re.compile(rf"(?:(?<![\w.~-])|(?<=\\[nrt]))(?:{homes})(?![\w-])")

    def text(self, text: str) -> str:
        return self._home.sub("~", self._secret.sub("redacted", text))

    def data(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.data(key): self.data(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    def exchange(self, exchange: Exchange) -> Exchange:
        # A request's path is the target's, even where it looks like a home folder.
        target = self._secret.sub("redacted", exchange.request.target)
        return replace(
            exchange,
            request=replace(self._message(exchange.request), target=target),
            native=exchange.native and self._message(exchange.native),
            visible=exchange.visible and self._message(exchange.visible),
        )

    def _message(self, message: Message) -> Message:
        headers = tuple((name, self.text(value)) for name, value in message.headers)
        decoded = bodies.content(message)
        content = message.body if decoded is None else decoded
        clean = self.text(content.decode("utf-8", "surrogateescape")).encode("utf-8", "surrogateescape")
        if clean == content:
            return replace(message, headers=headers)
        if decoded is not None and header(headers, "content-encoding"):
            headers = tuple(pair for pair in headers if pair[0].lower() != "content-encoding")
        length = str(len(clean))
        headers = tuple((name, length if name.lower() == "content-length" else value) for name, value in headers)
        return replace(message, headers=headers, body=clean)


def _secrets(plan: Plan) -> Iterator[str]:
    named = {name for agent in plan.agents for name in (*agent.pass_env, agent.api_key_env)}
    yield from (value for name, value in os.environ.items() if name in named or name.endswith("API_KEY"))
    for agent in plan.agents:
        # A placeholder, such as {key}, is no secret.
        yield from (value for name, value in agent.env.items() if _SECRET_NAME.search(name) and "{" not in value)
