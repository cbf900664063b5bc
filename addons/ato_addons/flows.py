"""Converts between mitmproxy's messages and ours, keeping every byte."""

from mitmproxy import http

from ato_aous.http.exchange import Exchange
from ato_aous.http.messages import Headers, Request, Response


def to_request(request: http.Request) -> Request:
    data = request.data
    # CONNECT has an authority in place of a path.
    target = data.path or data.authority
    return Request(data.method.decode("latin-1"), target.decode("latin-1"), _text(data.headers), data.content or b"")


def to_response(response: http.Response) -> Response:
    data = response.data
    return Response(data.status_code, data.reason.decode("latin-1"), _text(data.headers), data.content or b"")


def to_exchange(flow: http.HTTPFlow, index: int) -> Exchange:
    """A recorded flow as an exchange that no rule has touched."""
    response = to_response(flow.response) if flow.response else None
    started = flow.request.timestamp_start
    ended = flow.response and flow.response.timestamp_end
    return Exchange(
        index=index,
        request=to_request(flow.request),
        native=response,
        visible=response,
        started=started,
        elapsed=ended - started if ended else 0.0,
        error=flow.error.msg if flow.error else None if response else "unanswered",
        # mitmproxy keeps no body that it streamed.
        truncated=any(message and message.raw_content is None for message in (flow.request, flow.response)),
    )


def from_response(response: Response, version: bytes = b"HTTP/1.1") -> http.Response:
    """Exactly this response. mitmproxy's own setters would recompute lengths and encodings."""
    return http.Response(
        http_version=version,
        status_code=response.status,
        reason=response.reason.encode("latin-1"),
        headers=tuple((name.encode("latin-1"), value.encode("latin-1")) for name, value in response.headers),
        content=response.body,
        trailers=None,
        timestamp_start=0.0,
        timestamp_end=0.0,
    )


def _text(headers: http.Headers) -> Headers:
    return tuple([(name.decode("latin-1"), value.decode("latin-1")) for name, value in headers.fields])
