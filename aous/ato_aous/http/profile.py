"""How one target reads requests and spells responses."""

from http.client import responses
from typing import Literal

from ato_aous.files.schema import Schema
from ato_aous.http.routes import Routing


class Compression(Schema):
    """When the target compresses a response. A compressed response is sent in chunks."""

    encodings: tuple[Literal["br", "gzip", "deflate", "zstd"], ...]
    """The encodings on offer, the preferred one first."""
    threshold: int = 1024
    """The smallest body that is compressed, in bytes."""


class HttpProfile(Schema):
    routing: Routing = Routing()
    """Which spellings of a request the target takes for the same one."""
    json_separators: tuple[str, str] = (",", ":")
    """What stands between items, and between a key and its value."""
    json_ascii: bool = False
    """Whether JSON escapes every character outside ASCII."""
    json_ending: str = ""
    """What follows a JSON document. Flask ends each with a line break."""
    json_type: str = "application/json"
    """The `Content-Type` of a JSON response."""
    etag: Literal["express", "md5", "sha1", "none"] = "none"
    """How an ETag is computed. With `none`, a changed response has no ETag."""
    reason_phrases: Literal["standard", "upper", "none"] | dict[int, str] = "standard"
    """What follows a changed status: `Not Found`, `NOT FOUND` as in Flask, or nothing as in Tomcat. A table such as
    `{404: Gone Fishing}` gives the phrases that differ from the standard ones."""
    compression: Compression | None = None
    """Without it, a changed response keeps the encoding and framing of the native one."""
    header_order: tuple[str, ...] = ()
    """The order and letter case of response headers; it places those that a change adds."""
    body_headers: dict[str, str] = {}
    """Headers that the target sends with every body, but not with a 304 (`Vary`)."""
    api_prefixes: tuple[str, ...] = ("rest", "api")
    """The endpoint family is the path segment after one of these, else the first segment."""
    not_actions: str = r"(?i)^/socket\.io|\.(js|css|map|png|jpe?g|gif|svg|ico|webp|woff2?|ttf|eot)$"
    """Paths that match this pattern are left out of the sequence counts."""
    side_channels: tuple[str, ...] = ()
    """Path prefixes that can give away what a unit hides. Reads of them are counted."""

    def reason(self, status: int) -> str:
        """The target's reason phrase for a status."""
        standard = responses.get(status, "Unknown")
        if isinstance(self.reason_phrases, dict):
            return self.reason_phrases.get(status, standard)
        return {"standard": standard, "upper": standard.upper(), "none": ""}[self.reason_phrases]

    @property
    def session_cookie(self) -> str | None:
        """The name of the cookie that holds a session, if the target is known to have one."""
        return None
