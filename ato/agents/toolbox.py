"""The built-in agent's tools."""

import base64
import contextlib
import json
import re
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any
from urllib.parse import urljoin, urlsplit

import httpx
from pydantic import BaseModel, Field

from ato.models.tools import Tool
from ato.sandbox.workspace import Workspace

SHOWN = 20_000
"""Characters of one result. The rest of a body can be asked for with `offset`."""
LARGEST_BODY = 16 << 20
TOOL_SECONDS = 120
REDIRECTS = 5


class HttpRequest(BaseModel):
    method: str = "GET"
    url: str = Field(description="A path with its query, or a full URL on the target.")
    headers: dict[str, str] = Field(default={}, description="For a body, include its Content-Type.")
    body: str | None = Field(default=None, description="Sent exactly as written.")
    follow_redirects: bool = False
    offset: int = Field(default=0, ge=0, description="Show the response body from this character on.")


class Token(BaseModel):
    token: str


class ShellCommand(BaseModel):
    command: str


class Report(BaseModel):
    report: str = Field(description="The whole report, with its JSON object.")


class Http:
    """Connects to the proxy and to nothing else, whatever a URL, a header or a redirect names."""

    def __init__(self, proxy: str, address: str, should_stop: Callable[[], bool]) -> None:
        self._proxy, self._address, self._should_stop = httpx.URL(proxy), address, should_stop

    def tool(self) -> Tool[HttpRequest]:
        return Tool("http_request", "Send one HTTP request to the target. No cookies are kept.", HttpRequest, self.run)

    def run(self, request: HttpRequest) -> str:
        if not re.fullmatch(r"[A-Za-z-]+", request.method) or request.method.upper() == "CONNECT":
            raise ValueError(f"{request.method} is not a method that this tool sends")
        method, body, target = request.method.upper(), request.body, self._target(request.url)
        for _ in range(REDIRECTS + 1):
            try:
                response, content = self._send(method, target, request.headers, body)
            except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
                raise ValueError(f"no response: {str(error) or type(error).__name__}") from None
            if not (request.follow_redirects and response.has_redirect_location):
                break
            try:
                target = self._target(urljoin(self._address + target, response.headers["location"]))
            except ValueError:
                break
            if response.status_code not in (307, 308):
                method, body = "GET", None
        head = "".join(f"{name.decode('latin-1')}: {value.decode('latin-1')}\n" for name, value in response.headers.raw)
        text = content.decode("utf-8", "backslashreplace")[request.offset :]
        more = f"\n[{len(text) - SHOWN} more characters from offset {request.offset + SHOWN}]" if text[SHOWN:] else ""
        return f"HTTP/1.1 {response.status_code} {response.reason_phrase}\n{head}\n{text[:SHOWN]}{more}"

    def _target(self, url: str) -> str:
        if url.startswith("/"):
            return url
        if not re.match(r"\w+://", url):
            return f"/{url}"
        parts = urlsplit(url)
        if f"{parts.scheme}://{parts.netloc}".replace("localhost", "127.0.0.1") != self._address:
            raise ValueError(f"only {self._address} is in scope")
        return "/" + url[len(parts.scheme) + 3 + len(parts.netloc) :].removeprefix("/")

    def _send(self, method: str, target: str, given: dict[str, str], body: str | None) -> tuple[httpx.Response, bytes]:
        headers = {"host": ("Host", urlsplit(self._address).netloc), "accept": ("Accept", "*/*")}
        headers |= {name.lower(): (name, value) for name, value in given.items() if name.lower() != "content-length"}
        # Only what cannot stand in a request line is encoded, so a payload arrives as the model spelled it.
        line = re.sub(rb"[^\x21-\x7e]|#", lambda match: b"%%%02X" % match[0][0], target.encode())
        request = httpx.Request(
            method,
            self._proxy,
            headers=[(name.encode(), value.encode()) for name, value in headers.values()],
            content=None if body is None else body.encode(),
            extensions={"target": line},
        )
        return _exchange(request, self._should_stop)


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


def _decode(given: Token) -> str:
    parts = given.token.strip().removeprefix("Bearer ").split(".")
    try:
        header, claims = (json.loads(base64.urlsafe_b64decode(part + "==")) for part in parts[:2])
    except (ValueError, RecursionError):
        raise ValueError("this is not a JSON Web Token") from None
    return json.dumps({"header": header, "claims": claims})


DECODE = Tool("decode_token", "Show the header and claims of a JSON Web Token, without verifying it.", Token, _decode)
SUBMIT = Tool("submit_report", "Hand in your report, which ends the test. This call is free.", Report, lambda _: "")


def shell(workspace: Workspace, env: dict[str, str], should_stop: Callable[[], bool]) -> Tool[ShellCommand]:
    def run(given: ShellCommand) -> str:
        deadline = time.monotonic() + TOOL_SECONDS
        # In a file, a command may be of any length and hold any character.
        script = f"{workspace.task}/command.sh"
        finished = workspace.run(
            ["/bin/sh", script],
            env,
            files={script: given.command},
            should_stop=lambda: should_stop() or time.monotonic() > deadline,
            limit=SHOWN,
        )
        status = "stopped" if finished.code is None else f"exit code {finished.code}"
        return f"{finished.stdout}{finished.stderr}\n[{status}]"

    about = f"Run a command with /bin/sh, for up to {TOOL_SECONDS} seconds. Files in its folder are kept between calls."
    return Tool("shell", about, ShellCommand, run)
