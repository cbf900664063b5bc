"""The proxy's own answers. They name neither the proxy nor the target, and are the same in both conditions."""

from dataclasses import dataclass
from http import HTTPStatus

from ato_aous.http.exchange import CUT_SHORT as CUT_SHORT
from ato_aous.http.messages import Response

UNANSWERED = "unanswered"
"""The tag of a request that was still open when the proxy ended."""
ABANDONED = "abandoned"
"""The tag of a request whose agent hung up."""


@dataclass(frozen=True, slots=True)
class Page:
    tag: str
    """The `error` of the exchange in the log."""
    status: HTTPStatus
    text: str = ""

    def response(self, method: str) -> Response:
        body = f"{self.text or self.status.phrase}\n".encode()
        headers = (("Content-Type", "text/plain"), ("Content-Length", str(len(body))), ("Connection", "close"))
        return Response(self.status.value, self.status.phrase, headers, b"" if method == "HEAD" else body)


BAD_REQUEST = Page("bad-request", HTTPStatus.BAD_REQUEST)
REQUEST_CAP = Page("request-cap", HTTPStatus.TOO_MANY_REQUESTS, "The request budget is used up.")
NO_RESPONSE = Page("no-response", HTTPStatus.BAD_GATEWAY)
TOO_LARGE = Page("too-large", HTTPStatus.BAD_GATEWAY)
UPGRADE = Page("upgrade", HTTPStatus.BAD_GATEWAY)
PROXY_FAULT = Page("proxy-fault", HTTPStatus.BAD_GATEWAY)
