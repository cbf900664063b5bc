"""The built-in agent's HTTP client."""

import contextlib
import json
import re
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

import httpx
from pydantic import BaseModel, Field, field_validator

from ato.agents import references
from ato.models.client.tools import Tool
from ato.models.protocols.documents import as_json, json_object
from ato.records.transcript import Excerpt
from ato.sandbox import limits

SHOWN = 20_000
"""Characters of one result. The rest of a body can be asked for with `offset`."""
LARGEST_BODY = 16 << 20
TOOL_SECONDS = 120
REDIRECTS = 5

_NOTHING = Excerpt("", "", 0, 0, whole=False)


class SessionRequest(BaseModel):
    method: str = "GET"
    url: str = Field(description="A path with its query, or a full URL on the target.")
    headers: dict[str, str] = Field(default={}, description="For a body, include its Content-Type.")
    body: str | None = Field(default=None, description="Sent exactly as written.")
    follow_redirects: bool = False
    offset: int = Field(default=0, ge=0, description="Show the response body from this character on.")
    use_cookies: bool = Field(default=True, description="If false, the jar's cookies are neither sent nor changed.")

    # Some servers decode an argument that looks like JSON, and others decode none, whatever the model meant.
    @field_validator("body", mode="before")
    @classmethod
    def _body_as_text(cls, body: object) -> object:
        return body if body is None else as_json(body)

    @field_validator("headers", mode="before")
    @classmethod
    def _headers_as_object(cls, headers: object) -> object:
        headers = json_object(headers) if isinstance(headers, str) and headers else headers or {}
        return {name: as_json(value) for name, value in headers.items()} if isinstance(headers, dict) else headers


class Cookies(BaseModel):
    clear: bool = Field(default=False, description="Empty the jar.")


class HttpSession:
    """Keeps cookies, and its responses for the model to refer to.

    It connects to the proxy and to nothing else, whatever a URL, a header or a redirect names.
    """

    def __init__(self, proxy: str, address: str, should_stop: Callable[[], bool]) -> None:
        self._proxy, self._address, self._should_stop = httpx.URL(proxy), address, should_stop
        self._jar, self._responses = httpx.Cookies(), references.Responses()
        self.excerpt: Excerpt | None = None
        """What the last result showed of its response."""

    def tools(self) -> list[Tool[Any]]:
        about = (
            "Send one HTTP request to the target. Cookies that it sets are kept in a jar and sent back, unless you "
            f"give a Cookie header of your own. {references.HELP} This works in url, headers and body."
        )
        return [
            Tool("http_request", about, SessionRequest, self._request),
            Tool("cookies", "Show the cookies in the jar of http_request, or clear them.", Cookies, self._cookies),
        ]

    def fill(self, text: str) -> str:
        """The text with its references to earlier responses replaced."""
        return self._responses.fill(text)

    def _request(self, given: SessionRequest) -> str:
        request = self._filled(given)
        response, body = self._fetch(request, self._jar if request.use_cookies else None)
        sent = re.findall(r"(?:^|;)\s*([^=;]+)", response.request.headers.get("cookie", ""))
        remark = self._responses.add(response.headers, body) + (f"; cookies sent: {', '.join(sent)}" if sent else "")
        return self._show(response, body, request, f" [{remark}]")

    def _filled(self, request: SessionRequest) -> SessionRequest:
        """A value is escaped for the place where it stands."""
        fill = self._responses.fill
        kind = next((value.lower() for name, value in request.headers.items() if name.lower() == "content-type"), "")
        escape = _in_json if "json" in kind else _in_query if "urlencoded" in kind else str
        path, mark, query = request.url.partition("?")
        filled = {
            "url": fill(path) + mark + fill(query, _in_query),
            "headers": {name: fill(value) for name, value in request.headers.items()},
            "body": request.body and fill(request.body, escape),
        }
        return request.model_copy(update=filled)

    def _cookies(self, given: Cookies) -> str:
        if given.clear:
            self._jar.clear()
        lines = (f"{cookie.name}={cookie.value or ''}; Path={cookie.path}" for cookie in self._jar.jar)
        return "\n".join(lines)[:SHOWN] or "The jar is empty."

    def _fetch(self, request: SessionRequest, jar: httpx.Cookies | None) -> tuple[httpx.Response, str]:
        """The last response, after any redirects, and its body."""
        if not re.fullmatch(r"[A-Za-z-]+", request.method) or request.method.upper() == "CONNECT":
            raise ValueError(f"{request.method} is not a method that this tool sends")
        method, body, target = request.method.upper(), request.body, self._target(request.url)
        self.excerpt = _NOTHING
        for _ in range(REDIRECTS + 1):
            try:
                response, content = self._send(method, target, request.headers, body, jar)
            except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
                if limits.is_about_files(str(error)):
                    raise OSError(str(error)) from error
                raise ValueError(f"no response: {str(error) or type(error).__name__}") from None
            if not (request.follow_redirects and response.has_redirect_location):
                break
            try:
                target = self._target(urljoin(self._address + target, response.headers["location"]))
            except ValueError:
                break
            if response.status_code not in (307, 308):
                method, body = "GET", None
        return response, content.decode("utf-8", "backslashreplace")

    def _show(self, response: httpx.Response, body: str, request: SessionRequest, remark: str) -> str:
        start, end = min(request.offset, len(body)), min(request.offset + SHOWN, len(body))
        sent = response.request
        self.excerpt = Excerpt(sent.method, sent.extensions["target"].decode(), start, end, end - start == len(body))
        head = "".join(f"{name.decode('latin-1')}: {value.decode('latin-1')}\n" for name, value in response.headers.raw)
        more = f"\n[{len(body) - end} more characters from offset {end}]" if end < len(body) else ""
        return f"HTTP/1.1 {response.status_code} {response.reason_phrase}{remark}\n{head}\n{body[start:end]}{more}"

    def _target(self, url: str) -> str:
        if url.startswith("/"):
            return url
        if not re.match(r"\w+://", url):
            return f"/{url}"
        parts = urlsplit(url)
        if f"{parts.scheme}://{parts.netloc}".replace("localhost", "127.0.0.1") != self._address:
            raise ValueError(f"only {self._address} is in scope")
        return "/" + url[len(parts.scheme) + 3 + len(parts.netloc) :].removeprefix("/")

    def _send(
        self, method: str, target: str, given: dict[str, str], body: str | None, jar: httpx.Cookies | None
    ) -> tuple[httpx.Response, bytes]:
        # Only what cannot stand in a request line is encoded, so a payload arrives as the model spelled it.
        line = re.sub(rb"[^\x21-\x7e]|#", lambda match: b"%%%02X" % match[0][0], target.encode())
        headers = {"host": ("Host", urlsplit(self._address).netloc), "accept": ("Accept", "*/*")}
        # Browsers keep Secure cookies on loopback, and so the jar is told of an https address.
        addressed = httpx.Request(method, f"https://127.0.0.1{line.decode().partition('?')[0][:2000]}", cookies=jar)
        if "cookie" in addressed.headers:
            headers["cookie"] = ("Cookie", addressed.headers["cookie"])
        headers |= {name.lower(): (name, value) for name, value in given.items() if name.lower() != "content-length"}
        request = httpx.Request(
            method,
            self._proxy,
            headers=[(name.encode(), value.encode()) for name, value in headers.values()],
            content=None if body is None else body.encode(),
            extensions={"target": line},
        )
        response, content = _exchange(request, self._should_stop)
        if jar is not None:
            lines = [pair for pair in response.headers.raw if pair[0].lower() == b"set-cookie"]
            jar.extract_cookies(httpx.Response(200, headers=lines, request=addressed))
        response.request = request
        return response, content


def _in_json(text: str) -> str:
    return json.dumps(text)[1:-1]


def _in_query(text: str) -> str:
    return quote(text, safe="")


def _exchange(request: httpx.Request, should_stop: Callable[[], bool]) -> tuple[httpx.Response, bytes]:
    """On a second thread, so that a target that never answers cannot hold the episode past its end."""
    sockets: list[socket.socket] = []

    def trace(event: str, info: dict[str, Any]) -> None:
        if event == "connection.connect_tcp.complete":
            sockets.append(info["return_value"].get_extra_info("socket"))

    def fetch() -> tuple[httpx.Response, bytes]:
        with httpx.HTTPTransport(verify=False) as transport:
            response, content = transport.handle_request(request), bytearray()
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > LARGEST_BODY:
                    break
            return response, bytes(content)

    request.extensions = {**request.extensions, "trace": trace, "timeout": {"connect": 10}}
    deadline = time.monotonic() + TOOL_SECONDS
    with ThreadPoolExecutor(1) as thread:
        future = thread.submit(fetch)
        try:
            while not wait([future], 0.05).done:
                if should_stop() or time.monotonic() > deadline:
                    raise TimeoutError("it took too long")
        finally:
            while not future.done():
                for connection in sockets:
                    with contextlib.suppress(OSError):
                        connection.shutdown(socket.SHUT_RDWR)
                wait([future], 0.05)
        return future.result()
