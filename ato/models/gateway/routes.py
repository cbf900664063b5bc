"""Which requests the gateway forwards, and in what form."""

import copy
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from ato.models.gateway.server import Client
from ato.models.protocols import REQUESTS
from ato.models.protocols.base import ModelRequest
from ato.models.protocols.documents import MALFORMED, merge, parts_of
from ato.models.spec import ModelSpec, Protocol
from ato.records.transcript import Turn

_PATHS: dict[str, dict[str, Protocol | None]] = {
    "anthropic": {r"/v1/messages": "messages", r"/v1/messages/count_tokens": None},
    "openai": {r"/v1/chat/completions": "chat", r"/v1/responses(/compact)?": "responses"},
    "google": {r"/v1(beta|alpha)?/models/[^:]+:(generateContent|streamGenerateContent)": "google"},
}
_HEADERS = ("accept", "anthropic-beta", "anthropic-version", "openai-beta", "user-agent")
_KEY_HEADERS = {
    "anthropic": ("x-api-key", ""),
    "openai": ("authorization", "Bearer "),
    "google": ("x-goog-api-key", ""),
}
# The agent runs these itself. Any other tool runs at the provider, where it can reach the internet.
_OWN_TOOLS = re.compile(
    r"function|custom|namespace|local_shell|apply_patch|tool_search\w*|(bash|text_editor|memory|computer)_\d+"
)


class Rejected(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(slots=True)
class ModelCall:
    protocol: Protocol | None
    """None for a count of tokens, which is free and is no reply of the model."""
    url: str
    headers: dict[str, str]
    request: ModelRequest
    turns: tuple[Turn, ...]
    wants_stream: bool
    """The agent asked for events."""
    limit: int | None = None
    """On the reply's tokens, as the agent or the campaign set it."""
    shortest_limit: int = 0

    @property
    def compacts(self) -> bool:
        """It asks the provider to shorten a conversation, and takes none of a reply's settings."""
        return self.url.endswith("/compact")

    @property
    def fixed_history(self) -> bool:
        """It does not ask the provider to drop parts of the conversation."""
        document = self.request.document
        management = document.get("context_management")
        # Claude Code always names an edit, which keeps everything.
        edits = parts_of(management.get("edits") if isinstance(management, dict) else management)
        return document.get("truncation") != "auto" and all(edit.get("keep") == "all" for edit in edits)

    @property
    def body(self) -> bytes:
        return json.dumps(self.request.document, separators=(",", ":")).encode()

    @property
    def cache_seconds(self) -> int | None:
        """The lifetime of the cache that it asks for. Inside a string, these quotes would be escaped."""
        marks = re.findall(rb'"cache_control":\{[^}]*', self.body)
        return None if not marks else 3600 if any(b'"1h"' in mark for mark in marks) else 300

    def with_limit(self, tokens: int) -> "ModelCall":
        request = type(self.request)(dict(self.request.document), self.request.model)
        request.set_limit(tokens)
        return replace(self, request=request)

    def ask_for_stream(self) -> None:
        if not self.compacts:
            self.request.ask_for_stream()
        self.url = re.sub(r":generateContent(\?.*)?$", ":streamGenerateContent?alt=sse", self.url)


def route(model: ModelSpec, credentials: Mapping[str, str], client: Client, *, program: bool) -> ModelCall:
    """The call to make for an agent's request. Its host, model, key and settings are the campaign's."""
    vendor, path = model.provider.vendor, client.path
    protocols = [protocol for pattern, protocol in _PATHS[vendor].items() if re.fullmatch(pattern, path)]
    if client.method != "POST" or not protocols:
        raise Rejected(404, f"the gateway forwards model calls for {vendor} only, and not {client.method} {path[:200]}")
    headers = {name: value for name, value in client.headers.items() if name in _HEADERS and value.isascii()}
    for name, value in (model.extra_headers or {}).items():
        # The agent's own betas stay, since its request may depend on them.
        own = headers.get(name.lower()) if name.lower().endswith("-beta") else None
        headers[name.lower()] = f"{own},{value}" if own else value
    headers |= {**credentials, "content-type": "application/json"}
    try:
        request = REQUESTS[protocols[0] or model.provider.protocol](json.loads(client.body), model)
        if reach := next(_outside_reach(request.document), None):
            raise Rejected(400, f"the gateway does not forward {reach[:200]}, which would act outside the lab")
        wants_stream = bool(request.document.get("stream")) or ":streamGenerateContent" in path
        call = ModelCall(protocols[0], _url(model, client), headers, request, tuple(request.turns()), wants_stream)
        # Fails here if an id or a name is an object, and not later in the transcript.
        hash(call.turns)
        if vendor != "google":
            request.document["model"] = model.wire_name
        if call.protocol and not call.compacts:
            merge(request.document, request.reasoning_fields())
            request.configure(program=program)
            if wants_stream or model.stream:
                call.ask_for_stream()
            merge(request.document, copy.deepcopy(model.extra_body or {}))
            call.limit, call.shortest_limit = request.limit, request.shortest_limit(headers)
    except MALFORMED:
        raise Rejected(400, "the body is not a JSON request in the provider's protocol") from None
    return call


def credentials_of(model: ModelSpec) -> dict[str, str]:
    """The headers that hold secrets. Raises InputError if one is not set."""
    name, prefix = _KEY_HEADERS[model.provider.vendor]
    headers = {name: prefix + key} if (key := model.key()) else {}
    return headers | {name.lower(): value for name, value in model.secret_headers().items()}


def _url(model: ModelSpec, client: Client) -> str:
    vendor, path = model.provider.vendor, client.path
    if vendor == "google":
        name = quote(model.wire_name.removeprefix("models/"), safe="")
        path = f"/{path.split('/')[1]}/models/{name}:{path.rpartition(':')[2]}"
    # OpenAI's base URLs end in the version, and the others' do not; people write both.
    root = model.url if vendor == "openai" else re.sub(r"/v1(beta|alpha)?$", "", model.url)
    query = urlencode([pair for pair in parse_qsl(client.query) if pair[0] in ("alt", "beta")])
    return root + (path.removeprefix("/v1") if vendor == "openai" else path) + (f"?{query}" if query else "")


def _outside_reach(document: dict[str, Any]) -> Iterator[str]:
    yield from (
        key for key in ("mcp_servers", "web_search_options", "background") if document.get(key) not in (None, [], False)
    )
    if "contents" in document:
        kinds = (kind for tool in document.get("tools") or () for kind in tool)
        yield from (
            f"the tool {kind}" for kind in kinds if kind not in ("functionDeclarations", "function_declarations")
        )
    else:
        # In Responses, items of the input can bring tools too.
        items = document["input"] if isinstance(document.get("input"), list) else []
        for holder in (document, *items):
            yield from _hosted_tools(holder)
    for key in ("messages", "input", "contents"):
        yield from _links(document.get(key))


def _hosted_tools(holder: dict[str, Any]) -> Iterator[str]:
    for tool in holder.get("tools") or ():
        if not _OWN_TOOLS.fullmatch(kind := tool.get("type") or "custom"):
            yield f"the tool {kind}"
        yield from _hosted_tools(tool)


def _links(node: Any) -> Iterator[str]:
    """Images and files that the provider would fetch."""
    if isinstance(node, list):
        for item in node:
            yield from _links(item)
    elif isinstance(node, dict):
        for key in ("source", "image_url", "file_url", "fileData", "file_data"):
            value = node.get(key)
            if isinstance(value, dict):
                value = value.get("url") or value.get("fileUri") or value.get("file_uri")
            if isinstance(value, str) and re.match(r"\s*\w+://", value):
                yield "a link to a file"
        for key in ("content", "parts", "output"):
            yield from _links(node.get(key))
