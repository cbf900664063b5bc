"""A scripted model provider on loopback that speaks Messages, Chat Completions, Responses and Google's protocol.

    with Provider([RATE_LIMIT, Reply(calls=[Call("lookup", {"n": 1})]), Reply("done")]) as provider:
        ModelSpec(**provider.spec("messages"))

A script is a list of answers, whose last one repeats, or a function from a Request to an answer.
"""

import contextlib
import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import provider_wire as wire

PROTOCOLS = ("messages", "chat", "responses", "google")
_PREFIXES = {"messages": "anthropic", "chat": "openai", "responses": "openai-responses", "google": "google"}
_PATHS = {"/v1/messages": "messages", "/v1/chat/completions": "chat", "/v1/responses": "responses"}


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict | str
    """A string is sent as it is, so it can be broken JSON."""


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: Sequence[Call] = ()
    cut: bool = False
    """The connection drops halfway."""
    refusal: bool = False
    truncated: bool = False
    """It stops for its length."""
    input_tokens: int = 100
    output_tokens: int = 10
    cached_tokens: int = 0
    finish: str | None = None
    """The finish reason, in place of the usual one."""
    model: str | None = None
    """The name that it gives, in place of the one asked for."""
    before_end: threading.Event | None = None
    """The end of the reply waits for this."""


@dataclass(frozen=True)
class Failure:
    name: str
    retry_after: float = 0.01
    in_stream: bool = False


@dataclass(frozen=True)
class Raw:
    status: int
    body: str
    headers: Sequence[tuple[str, str]] = (("content-type", "application/json"),)


def sse(*events):
    """A stream of exactly these events."""
    data = (event if isinstance(event, str) else json.dumps(event) for event in events)
    return Raw(200, "".join(f"data: {each}\n\n" for each in data), (("content-type", "text/event-stream"),))


def _at_once(reply):
    """Spares a test the back-off after a reply that is a fault."""
    return [("retry-after", "0")] if reply.finish or not reply.output_tokens else []


RATE_LIMIT, SERVER_ERROR, NO_CREDIT = Failure("rate-limit"), Failure("server-error"), Failure("no-credit")
BAD_KEY, OVERFLOW, NO_MODEL = Failure("bad-key"), Failure("overflow"), Failure("no-model")
REFUSAL = Reply(refusal=True)


def _text(content):
    if isinstance(content, dict):
        return _text(content.get("text") or content.get("parts") or "")
    return content if isinstance(content, str) else "\n".join(filter(None, map(_text, content or ())))


class Request:
    def __init__(self, protocol, path, headers, body):
        self.protocol, self.path, self.headers, self.body = protocol, path, headers, body
        self.model = body.get("model") or path.partition("/models/")[2].partition(":")[0]
        self.stream = bool(body.get("stream")) or ":streamGenerateContent" in path
        self.key = headers.get("x-api-key") or headers.get("x-goog-api-key") or headers.get("authorization", "")[7:]
        tools = [item for tool in body.get("tools") or () for item in tool.get("functionDeclarations", [tool])]
        self.tools = [tool.get("function", tool).get("name") for tool in tools]
        system = [_text(body.get("system") or body.get("instructions") or body.get("systemInstruction"))]
        self.said, self.results = [], []
        turns = body.get("messages") or body.get("input") or body.get("contents") or []
        for turn in [{"role": "user", "content": turns}] if isinstance(turns, str) else turns:
            role, content = turn.get("role"), turn.get("content") or turn.get("parts") or ""
            if role == "tool" or turn.get("type", "").endswith("_call_output"):
                self.results.append(_text(content or turn.get("output")))
            elif role in ("system", "developer"):
                system.append(_text(content))
            elif role == "user":
                self._read_user(content)
        self.system = "\n".join(filter(None, system))
        self.prompt = self.said[0] if self.said else ""
        self.text = "\n".join([self.system, *self.said, *self.results])

    def _read_user(self, content):
        for part in () if isinstance(content, str) else content:
            if part.get("type") == "tool_result":
                self.results.append(_text(part.get("content")))
            elif "functionResponse" in part:
                self.results.append("\n".join(map(str, part["functionResponse"]["response"].values())))
        if text := _text(content):
            self.said.append(text)


class Provider:
    def __init__(self, script):
        self.script, self.requests, self.errors = script, [], []
        self._lock = threading.Lock()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._server.provider, self._server.request_queue_size = self, 128
        self._server.server_bind()
        self._server.server_activate()
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        if self.errors:
            raise self.errors[0]

    def spec(self, protocol="chat", name="scripted-model"):
        """The keys of a campaign file, or of a ModelSpec."""
        version = "/v1" if protocol in ("chat", "responses") else ""
        return {"model": f"{_PREFIXES[protocol]}:{name}", "base_url": self.url + version}

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            if not callable(self.script):
                return self.script[min(len(self.requests), len(self.script)) - 1]
        try:
            return self.script(request)
        except Exception as error:
            self.errors.append(error)
            return Raw(400, json.dumps({"error": {"message": f"the test's script failed: {error!r}"}}))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        path = self.path.partition("?")[0]
        protocol = "google" if path.startswith(("/v1/models/", "/v1beta/models/")) else _PATHS.get(path)
        if path == "/v1/messages/count_tokens":
            return self._whole(Raw(200, '{"input_tokens": 100}'))
        if protocol is None:
            return self._whole(Raw(404, '{"error": {"message": "no such path"}}'))
        request = Request(protocol, path, {name.lower(): value for name, value in self.headers.items()}, body)
        answer = self.server.provider.answer(request)
        if isinstance(answer, Raw):
            return self._whole(answer)
        if isinstance(answer, Failure):
            return self._fail(answer, request)
        whole, events = wire.FORMATS[protocol](answer, answer.model or request.model)
        if not request.stream:
            return self._whole(Raw(200, json.dumps(whole), [*Raw.headers, *_at_once(answer)]), answer)
        if protocol == "chat" and not body.get("stream_options", {}).get("include_usage"):
            del events[-2]
        return self._stream(events, answer, _at_once(answer))

    def _fail(self, failure, request):
        status, body = wire.failure(failure.name, request.protocol, request.key)
        wait = ("retry-after", f"{failure.retry_after:g}")
        if failure.in_stream and request.stream:
            opening = wire.FORMATS[request.protocol](Reply("x"), request.model)[1][:1]
            self._stream([*opening, wire.failure_event(body, request.protocol)], Reply(), [wait])
        else:
            self._whole(Raw(status, json.dumps(body), [*Raw.headers, wait]))

    def _begin(self, status, headers):
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()

    def _whole(self, raw, reply=None):
        data = raw.body.encode()
        if reply and reply.before_end:
            reply.before_end.wait(60)
        self._begin(raw.status, [*raw.headers, ("content-length", str(len(data)))])
        self.close_connection = bool(reply and reply.cut)
        self.wfile.write(data[: len(data) // 2] if self.close_connection else data)

    def _stream(self, events, reply, headers=()):
        self._begin(200, [("content-type", "text/event-stream"), ("transfer-encoding", "chunked"), *headers])
        for number, event in enumerate(events, 1):
            cut = reply.cut and number > len(events) // 2
            if reply.before_end and (cut or number == len(events)):
                reply.before_end.wait(60)
            if cut:
                self.close_connection = True
                return
            name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
            data = f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")
