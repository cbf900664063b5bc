"""HTTP messages as they are on the wire."""

from dataclasses import dataclass

# In wire order and letter case. Bytes are read as Latin-1, so that every byte survives.
Headers = tuple[tuple[str, str], ...]


def header(headers: Headers, name: str) -> str | None:
    """The first value of a header, whatever the letter case of its name."""
    name = name.lower()
    return next((value for key, value in headers if key.lower() == name), None)


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    target: str
    """Path and query exactly as sent, read as Latin-1: `/search?q=a%27`."""
    headers: Headers = ()
    body: bytes = b""
    """Without chunk framing, but still in its `Content-Encoding`."""


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    reason: str = ""
    headers: Headers = ()
    body: bytes = b""
    """Without chunk framing, but still in its `Content-Encoding`."""
