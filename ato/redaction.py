"""Removes secrets by value, in every spelling that a program is likely to give them."""

import base64
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from pathlib import Path
from typing import Any, TypeVar

import re2

from ato_addons.log import Log, LogWriter, read_log
from ato_aous.http import bodies
from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response

PLACEHOLDER = "[secret]"
SHORTEST_SECRET = 8
"""Shorter values, such as "true" or a local server's placeholder key, would change ordinary words."""

T = TypeVar("T")
Message = TypeVar("Message", Request, Response)


class Redactor:
    def __init__(self, secrets: Iterable[str], patterns: Iterable[str] = ()) -> None:
        """`patterns` are regular expressions for secrets that are known by their shape."""
        values = sorted({secret for secret in secrets if len(secret) >= SHORTEST_SECRET}, key=len, reverse=True)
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
        exchange = self.data(exchange)
        return replace(
            exchange,
            request=self._with_clean_body(exchange.request),
            native=exchange.native and self._with_clean_body(exchange.native),
            visible=exchange.visible and self._with_clean_body(exchange.visible),
        )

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


def _spellings(secret: str) -> Iterator[str]:
    data = os.fsencode(secret)
    # The log reads the bytes of a header as Latin-1.
    texts = [secret, data.decode("latin-1")]
    for offset in range(3):
        # Inside a longer text, base64 depends on the secret's offset, and its first and last group on the neighbours.
        aligned = data[offset:]
        aligned = aligned[: len(aligned) // 3 * 3]
        texts += [encode(aligned).decode() for encode in (base64.b64encode, base64.urlsafe_b64encode)]
    for text in dict.fromkeys(texts):
        if len(text) >= SHORTEST_SECRET:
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
