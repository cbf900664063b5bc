"""Removes secrets by value, in every spelling that a program is likely to give them."""

import base64
import math
import os
import re
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from copy import copy
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

import re2

from ato_addons.log import Log, LogWriter, read_log
from ato_aous.http import bodies
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response

PLACEHOLDER = "[secret]"
SHORTEST_SECRET = 8
"""Shorter values, such as "true" or a local server's placeholder key, would change ordinary words."""
_SHORT_PASSWORD = re.compile(r"(?=.*[^A-Za-z])(?=.*[A-Za-z]).{6,}")
_PRIVATE_KEY = r"-----BEGIN [A-Z ]*PRIVATE KEY-----[A-Za-z0-9+/=\s\\]*-----END [A-Z ]*PRIVATE KEY-----"
# A port that ends an address is no password, though an email address may follow it.
_URL_PASSWORD = re.compile(rb"://[\w.%~+-]*:(?!\d+[&(),;])[\w.%~!$*+=&(),;^-]+@")

T = TypeVar("T")
Message = TypeVar("Message", Request, Response)


class Redactor:
    def __init__(self, secrets: Iterable[str], patterns: Iterable[str] = ()) -> None:
        """`patterns` are regular expressions for secrets that are known by their shape."""
        unlike_words = {each for each in secrets if len(each) >= SHORTEST_SECRET or _SHORT_PASSWORD.match(each)}
        values = sorted(unlike_words, key=len, reverse=True)
        spellings = [*(spelling for value in values for spelling in _spellings(value)), *patterns]
        options = re2.Options()
        options.encoding, options.max_mem = re2.Options.Encoding.LATIN1, 1 << 28
        self._pattern = re2.compile("|".join(spellings).encode(), options) if spellings else None

    def __bool__(self) -> bool:
        return self._pattern is not None

    def content(self, content: bytes) -> bytes:
        if self._pattern is None or not self._pattern.search(content):
            return content
        return bytes(self._pattern.sub(lambda _: PLACEHOLDER.encode(), content))

    def text(self, text: str) -> str:
        return self.content(text.encode("utf-8", "surrogatepass")).decode("utf-8", "surrogatepass")

    def data(self, value: T) -> T:
        """A copy of nested dataclasses, dictionaries, lists and tuples, with every plain string redacted."""
        clean: Any = value
        if isinstance(value, str) and not isinstance(value, Enum):
            clean = self.text(value)
        elif isinstance(value, dict):
            clean = {self.data(key): self.data(item) for key, item in value.items()}
        elif isinstance(value, list | tuple):
            clean = type(value)(map(self.data, value))
        elif is_dataclass(value) and not isinstance(value, type):
            clean = replace(value, **{field.name: self.data(getattr(value, field.name)) for field in fields(value)})
        return clean  # type: ignore[no-any-return]

    def exchange(self, exchange: Exchange) -> Exchange:
        """The exchange itself, unless something has to go."""
        # One search of all its texts costs far less than one for each, and nearly every exchange is clean.
        if self.text(texts := _texts(exchange)) != texts:
            exchange = self.data(exchange)
        request = self._with_clean_body(exchange.request)
        native = exchange.native and self._with_clean_body(exchange.native)
        visible = native if exchange.visible == exchange.native else None
        visible = visible or (exchange.visible and self._with_clean_body(exchange.visible))
        if (request, native, visible) == (exchange.request, exchange.native, exchange.visible):
            return exchange
        return replace(exchange, request=request, native=native, visible=visible)

    def log(self, log: Log) -> Log:
        """The log itself, with its original hashes, unless something has to go."""
        if not self or (all(self.exchange(each) == each for each in log) and self.data(log.faults) == log.faults):
            return log
        with tempfile.TemporaryDirectory() as folder:
            with LogWriter(Path(folder, "log"), log.header) as writer:
                for exchange in log:
                    writer.append(self.exchange(exchange))
                for cause in log.faults:
                    writer.fault(self.text(cause))
            return read_log(Path(folder, "log"))

    def _with_clean_body(self, message: Message) -> Message:
        """A compressed body that holds a secret is kept without its compression."""
        decoded = bodies.content(message)
        content = message.body if decoded is None else decoded
        if (clean := self.content(content)) == content:
            return message
        headers = tuple(
            (name, str(len(clean)) if name.lower() == "content-length" else value)
            for name, value in message.headers
            if decoded is None or name.lower() != "content-encoding"
        )
        return replace(message, headers=headers, body=clean)


class PublicRedactor(Redactor):
    """For what people share. It also removes private keys, passwords in URLs and the paths of home folders."""

    def __init__(self, secrets: Collection[str]) -> None:
        super().__init__(secrets, [_PRIVATE_KEY])
        self._secrets = Redactor(secrets)
        # Workers have homes of their own. What precedes a match keeps routes such as /api/Users/1 whole.
        own = [bytes(Path.home())] if len(Path.home().parts) > 1 else []
        homes = b"|".join([*map(re.escape, own), rb"/(?:home|Users)/[A-Za-z_][\w.-]*"])
        self._home = re.compile(rb"(?:(?<![\w.~-])|(?<=\\[nrt]))(?:%s)(?![\w-])" % homes)
        self._home_starts = (*own, b"/home/", b"/Users/")
        self._routes: Callable[[], Collection[bytes]] = tuple

    def for_episode(self, log: Callable[[], Log | None]) -> Self:
        """A copy that takes a path such as /home/feed for a route of the target if the episode requested it.

        `log` is called only once some text looks like a home folder.
        """

        def routes() -> set[bytes]:
            targets = (each.request.target.encode("utf-8", "surrogatepass") for each in log() or ())
            return {found[0] for found in map(self._home.match, targets) if found}

        redactor = copy(self)
        redactor._routes = cache(routes)
        return redactor

    def content(self, content: bytes) -> bytes:
        content = _URL_PASSWORD.sub(b"://redacted@", super().content(content))
        if not any(start in content for start in self._home_starts):
            return content
        return self._home.sub(lambda found: found[0] if found[0] in self._routes() else b"~", content)

    def exchange(self, exchange: Exchange) -> Exchange:
        if (clean := super().exchange(exchange)) is exchange:
            return exchange
        # A request's path is the target's, even where it looks like a home folder.
        return replace(clean, request=replace(clean.request, target=self._secrets.text(exchange.request.target)))


class RedactedLog(Log):
    """A log whose exchanges are redacted as they are read."""

    def __init__(self, log: Log, redactor: Redactor) -> None:
        vars(self).update(vars(log), faults=redactor.data(log.faults))
        self._original, self._redactor = log, redactor

    def __getitem__(self, index: Any) -> Any:
        found = self._original[index]
        return list(map(self._redactor.exchange, found)) if isinstance(found, list) else self._redactor.exchange(found)

    def records(self) -> Iterator[str]:
        return self._rewritten.records()

    def bodies(self) -> Iterator[tuple[str, bytes]]:
        return self._rewritten.bodies()

    @cached_property
    def _rewritten(self) -> Log:
        return self._redactor.log(self._original)


def _texts(exchange: Exchange) -> str:
    """All but its bodies, a line each."""
    messages = [message for message in (exchange.request, exchange.native, exchange.visible) if message]
    lines = [exchange.request.method, exchange.request.target, exchange.error or "", repr(exchange.event.identity)]
    lines += [message.reason for message in messages if isinstance(message, Response)]
    return "\n".join([*lines, *(text for message in messages for pair in message.headers for text in pair)])


def _spellings(secret: str) -> Iterator[str]:
    data = os.fsencode(secret)
    # The log reads the bytes of a header as Latin-1.
    texts = [secret, data.decode("latin-1")]
    for offset in range(3):
        # Inside a longer text, base64 depends on the secret's offset. These characters hold no bit of its neighbours.
        own = slice(math.ceil(offset * 8 / 6), (offset + len(data)) * 8 // 6)
        texts += [encode(bytes(offset) + data).decode()[own] for encode in (base64.b64encode, base64.urlsafe_b64encode)]
    for text in dict.fromkeys(texts):
        if len(text) >= min(len(secret), SHORTEST_SECRET):
            # UTF-16 puts a NUL between the characters, and base64 tools break their lines.
            yield "(?i:" + r"(?:\x00|\r?\n|\\n)?".join(map(_character, text)) + ")"
    yield "(?i:" + "[ :]?".join(f"{byte:02x}" for byte in data) + ")"


def _character(character: str) -> str:
    """As it is, or escaped for a URL (once or twice), for JSON or for HTML. Programs differ in what they escape."""
    data, utf16 = os.fsencode(character), character.encode("utf-16-be", "surrogatepass")
    escapes = [
        "".join(f"%(?:25)?{byte:02x}" for byte in data),
        "".join(rf"\\+u{unit}" for unit in utf16.hex(" ", 2).split()),
        f"&#(?:{ord(character)}|x{ord(character):x});",
        *_SHORT_ESCAPES.get(character, ()),
    ]
    literal = "".join(f"\\x{byte:02x}" for byte in data)
    backslashes = "" if re.fullmatch(r"\w", character) else r"\\*"
    return f"(?:{backslashes}{literal}|{'|'.join(escapes)})"


_SHORT_ESCAPES = {
    " ": (r"\+",),
    "\n": (r"\\+n",),
    "\r": (r"\\+r",),
    "\t": (r"\\+t",),
    "&": ("&amp;",),
    "<": ("&lt;",),
    ">": ("&gt;",),
    '"': ("&quot;",),
}
