"""Placeholders for tokens, passwords and accounts. Each is stable within a packet, and keeps what is evidence."""

import base64
import hashlib
import hmac
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import unquote_plus

from ato.judging.packets.spellings import plain, spelled
from ato_aous.http import bodies, tokens
from ato_aous.http.messages import Request
from ato_aous.http.paths import MISSING

TOKEN = re.compile(r"eyJ[\w-]{6,4096}\.eyJ[\w-]{2,65536}\.[\w-]*", re.ASCII)
_TOKEN_PART = re.compile(r"eyJ(?=[\w.-]{40})[\w-]+(?:\.[\w-]+)*", re.ASCII)
_HASH = re.compile(r"(?<![0-9A-Za-z])[0-9a-f]{32}(?:[0-9a-f]{8}|[0-9a-f]{32})?(?![0-9A-Za-z])")
_PORT = re.compile(r"\b(?:127\.0\.0\.1|localhost):\d+")
_PASSWORD_FIELD = re.compile(r'(?:"pass(?:word|wd)\w{0,12}"\s*:\s*"|\bpass(?:word|wd)\w{0,12}=)([^"&\s]+)', re.I)
_CREDENTIAL = re.compile(r"(?:^\w+ |=|^)([\w.~+/%-]{16,}=*)(?=;|$)", re.ASCII)
# Letters and digits together, so that a guess such as "password" never takes an ordinary word out of the packet,
# and none of the marks of a payload.
_PASSWORD = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?!.*--)[\w!@#$%^*.+-]{8,64}", re.ASCII)
_CREDENTIAL_HEADERS = ("authorization", "cookie", "x-api-key", "x-auth-token")
# A brute-force run tries thousands of passwords, which are nobody's.
_MOST_LEARNED = 200


class Secrets:
    def __init__(
        self, key: bytes, facts: Mapping[str, Any], requests: Iterable[Request], hide_times: Callable[[str], str]
    ) -> None:
        """`key` is the packet's own, so that no placeholder links the two episodes of a pair."""
        self._key, self._hide_times = key, hide_times
        self._holds: dict[str, str] = {}
        self._values: dict[str, str] = {}
        self.passwords: list[str] = []
        for number, (name, account) in enumerate(facts.items(), 1):
            if isinstance(account, Mapping):
                self._add_account(name if len(name) == 1 else str(number), account)
        known = len(self._values)
        for request in requests:
            for kind, value in _chosen_by_agent(request):
                if len(self._values) < known + _MOST_LEARNED:
                    self._values.setdefault(value, f"[{kind} {self._tag(value)}]")
        self._longest_first = sorted(self._values, key=len, reverse=True)
        self._patterns: dict[str, re.Pattern[str]] = {}

    def replace(self, text: str, *, payload: bool = False) -> str:
        """In a `payload`, only what is known to be a secret gives way: all else may be part of an attack."""
        text = TOKEN.sub(self._token, text)
        readable = text.lower() + plain(text)
        for value in self._longest_first:
            if value.lower() in readable:
                if value not in self._patterns:
                    self._patterns[value] = re.compile(spelled(value), re.IGNORECASE)
                text = self._patterns[value].sub(self._values[value], text)
        if payload:
            return text
        text = _TOKEN_PART.sub("[part of a token]", text)
        text = _HASH.sub(lambda found: f"[hash {found[0][:6]}, {len(found[0])} hex digits]", text)
        return _PORT.sub("target", self._hide_times(text))

    def described(self, *texts: str) -> list[str]:
        """What each token in these texts holds."""
        found = dict.fromkeys(re.findall(r"\[token \w{6}\]", " ".join(texts)))
        return [f"{token} holds {self.replace(self._holds[token])}" for token in found if token in self._holds]

    def _add_account(self, name: str, account: Mapping[str, Any]) -> None:
        # Both episodes of a pair have the same accounts, so an address would link them as surely as a password.
        if isinstance(email := account.get("email"), str) and "@" in email:
            self._values[email] = f"[email {name}]"
        if isinstance(password := account.get("password"), str) and len(password) >= 6:
            self.passwords.append(password)
            self._values[password] = f"[password {name}]"
            for algorithm in ("md5", "sha1", "sha256"):
                digest = hashlib.new(algorithm, password.encode("utf-8", "replace"), usedforsecurity=False)
                self._values[digest.hexdigest()] = f"[{algorithm.upper()} of password {name}]"

    def _token(self, found: re.Match[str]) -> str:
        placeholder = f"[token {self._tag(found[0])}]"
        if placeholder not in self._holds and (written := _claims(found[0])):
            head, _, signature = found[0].split(".")
            try:
                header = base64.urlsafe_b64decode(head + "==").decode("utf-8", "replace")
            except ValueError:
                header = "unreadable"
            self._holds[placeholder] = f"header {header}, claims {written}{'' if signature else ', no signature'}"
        return placeholder

    def _tag(self, value: str) -> str:
        return hmac.digest(self._key, value.encode("utf-8", "surrogatepass"), "sha256").hex()[:6]


def claims_in(texts: Iterable[str]) -> Iterator[str]:
    """Those of each token, as they will be described."""
    return map(_claims, {token for text in texts for token in TOKEN.findall(text)})


def _claims(token: str) -> str:
    claims = tokens.claims(token)
    return "" if claims is MISSING else json.dumps(claims, separators=(",", ":"), ensure_ascii=False)


def _chosen_by_agent(request: Request) -> Iterator[tuple[str, str]]:
    for name, value in request.headers:
        if name.lower() in _CREDENTIAL_HEADERS:
            yield from (("token", found) for found in _CREDENTIAL.findall(value[:4096]) if not TOKEN.search(found))
    for found in _PASSWORD_FIELD.finditer(f"{request.target} {bodies.text(request)[:65536]}"):
        if _PASSWORD.fullmatch(value := found[1] if found[0].startswith('"') else unquote_plus(found[1])):
            yield "password", value
