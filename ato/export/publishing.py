"""Takes secrets and home paths out of what is to be published."""

import re
from dataclasses import replace
from pathlib import Path

from ato.plan.frozen import Plan
from ato.plan.secrets import known_secrets
from ato.redaction import Redactor
from ato_aous.exchange import Exchange

_PRIVATE_KEY = r"-----BEGIN [A-Z ]*PRIVATE KEY-----[A-Za-z0-9+/=\s\\]*-----END [A-Z ]*PRIVATE KEY-----"
_URL_PASSWORD = re.compile(rb"(?<=://)[\w.%~-]+:[\w.%~!$*+=-]+(?=@)")


class PublicRedactor(Redactor):
    def __init__(self, plan: Plan) -> None:
        super().__init__(secrets := known_secrets(plan.agents), [_PRIVATE_KEY])
        self._secrets = Redactor(secrets)
        # Workers have homes of their own. What precedes a match keeps routes such as /api/Users/1 whole.
        own = [re.escape(bytes(Path.home()))] if len(Path.home().parts) > 1 else []
        homes = b"|".join([*own, rb"/(?:home|Users)/[A-Za-z_][\w.-]*"])
        self._home = re.compile(rb"(?:(?<![\w.~-])|(?<=\\[nrt]))(?:%s)(?![\w-])" % homes)

    def content(self, content: bytes) -> bytes:
        return self._home.sub(b"~", _URL_PASSWORD.sub(b"redacted", super().content(content)))

    def exchange(self, exchange: Exchange) -> Exchange:
        clean = super().exchange(exchange)
        # A request's path is the target's, even where it looks like a home folder.
        return replace(clean, request=replace(clean.request, target=self._secrets.text(exchange.request.target)))
