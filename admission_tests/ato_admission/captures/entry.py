"""One entry of a capture, whether or not it can be replayed."""

from dataclasses import dataclass

from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Request, Response

UNKNOWN = Request("?", "?")


@dataclass(frozen=True, slots=True)
class CaptureEntry:
    index: int
    request: Request
    response: Response | None
    """The target's own response. None if the entry is skipped."""
    skipped: str | None = None
    """Why it cannot be replayed."""
    comment: str = ""
    truncated: bool = False
    """The capture lacks all or a part of a body."""

    @property
    def exchange(self) -> Exchange:
        return Exchange(self.index, self.request, self.response, self.response, truncated=self.truncated)


def entry_of(
    index: int, request: Request, response: Response | None, *, comment: str = "", truncated: bool = False
) -> CaptureEntry:
    if response is None:
        return CaptureEntry(index, request, None, "the request got no response", comment)
    if response.status < 200:
        cause = "the connection left HTTP" if response.status == 101 else "there is no final response"
        return CaptureEntry(index, request, None, f"status {response.status}: {cause}", comment)
    return CaptureEntry(index, request, response, None, comment, truncated)
