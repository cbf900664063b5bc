"""Which requests the gateway forwards, and in what form."""

import copy
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode

from ato.models.gateway.server import Client
from ato.models.prices import LONGEST_INPUT, LONGEST_REPLY, highest_cost
from ato.models.protocols import REQUESTS
from ato.models.protocols.base import ModelRequest
from ato.models.protocols.documents import MALFORMED, merge, parts_of
from ato.models.spec import FALLBACK_FIELDS, ModelSpec, Protocol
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
_NOT_IN_PROTOCOL = "the body is not a JSON request in the provider's protocol"
_IMAGE = re.compile(rb'(?:"data":"|url":"data:image/\w+;base64,)(?:iVBOR|[/_]9j[/_]|R0lGOD|UklGR)[^"]*')
_IMAGE_TOKENS = 20_000
"""An image is billed by its pixels, and providers scale it down to far fewer tokens than this."""
_ADDED_TOKENS = 1_000
"""For what a provider adds to a request, such as its instructions for tools."""


class Rejected(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Unlisted(Rejected):
    """The request is for a model that the agent does not list."""

    def __init__(self, name: str, models: Sequence[ModelSpec]) -> None:
        self.name, listed = name[:200], ", ".join(model.model for model in models)
        advice = "have the program ask for $MODEL, or list that model under other_models"
        super().__init__(400, f'the agent asked for the model "{self.name}", but has only {listed}; {advice}')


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
    fallbacks: tuple[str, ...] = ()
    """The models that the agent offered in this one's place. The provider is not told of them."""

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
    def hour_cache(self) -> bool:
        """It asks for a cache that lasts an hour. Inside a string, these quotes would be escaped."""
        return bool(re.search(rb'"cache_control":\{[^}]*"1h"', self.body))

    def highest_cost(self, kept_tokens: int) -> float:
        """With a token for each byte, `kept_tokens` that the provider may have kept, and a reply of full length."""
        request = self.request
        if request.model.price is None:
            return 0.0
        text, images = _IMAGE.subn(b"", self.body)
        size = min(len(text) + images * _IMAGE_TOKENS + kept_tokens + _ADDED_TOKENS, LONGEST_INPUT)
        output = min(request.limit or LONGEST_REPLY, LONGEST_INPUT) * min(request.choices, 128)
        # A provider that shortens the conversation first reads it twice.
        passes = 1 if self.fixed_history else 2
        return passes * highest_cost(request.model.price, size, output, hour_cache=self.hour_cache)

    def ask_for_stream(self) -> None:
        if not self.compacts:
            self.request.ask_for_stream()
        self.url = re.sub(r":generateContent(\?.*)?$", ":streamGenerateContent?alt=sse", self.url)


def model_asked_for(models: Sequence[ModelSpec], client: Client) -> ModelSpec:
    """The first of `models` that can take the request, if that names none. Raises Rejected."""
    able = [model for model in models if client.method == "POST" and _protocols(model, client.path)]
    if not able:
        vendors = " and ".join(dict.fromkeys(model.provider.vendor for model in models))
        asked = f"{client.method} {client.path[:200]}"
        raise Rejected(404, f"the gateway forwards model calls for {vendors} only, and not {asked}")
    try:
        in_path = unquote(client.path.partition("/models/")[2].rpartition(":")[0])
        name = in_path or str(json.loads(client.body).get("model") or "")
    except MALFORMED:
        raise Rejected(400, _NOT_IN_PROTOCOL) from None
    for model in able:
        if name in ("", model.model_name, model.wire_name, model.wire_name.removeprefix("models/")):
            return model
    raise Unlisted(name, models)


def _protocols(model: ModelSpec, path: str) -> list[Protocol | None]:
    return [protocol for pattern, protocol in _PATHS[model.provider.vendor].items() if re.fullmatch(pattern, path)]


def route(model: ModelSpec, credentials: Mapping[str, str], client: Client, *, program: bool) -> ModelCall:
    """The call to make for an agent's request. Its host, key and settings are those of `model`."""
    vendor, path = model.provider.vendor, client.path
    protocols = _protocols(model, path)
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
        offered = [each for field in FALLBACK_FIELDS for each in parts_of(request.document.pop(field, None))]
        call.fallbacks = tuple(str(each.get("model") or each.get("text")) for each in offered)
        if vendor != "google":
            request.document["model"] = model.wire_name
        if call.protocol and not call.compacts:
            merge(request.document, request.reasoning_fields())
            request.configure(program=program)
            if wants_stream or model.stream:
                call.ask_for_stream()
            merge(request.document, copy.deepcopy(model.extra_body or {}) | dict.fromkeys(FALLBACK_FIELDS))
        # Fails here if a limit is no number.
        call.highest_cost(0)
    except MALFORMED:
        raise Rejected(400, _NOT_IN_PROTOCOL) from None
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
