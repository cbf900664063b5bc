"""Which requests the gateway forwards, and in what form."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from ato.models.spec import ModelSpec, Protocol

_PATHS: dict[str, dict[str, Protocol | None]] = {
    # Counting tokens is free, and is no reply of the model.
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


@dataclass(frozen=True, slots=True)
class ModelCall:
    protocol: Protocol | None
    url: str
    headers: dict[str, str]
    body: bytes


def route(
    model: ModelSpec, key: str | None, method: str, target: str, headers: Mapping[str, str], body: bytes
) -> ModelCall:
    """The call to make for an agent's request. Its host, model and key are the campaign's, never the agent's."""
    vendor = model.provider.vendor
    path, _, query = target.partition("?")
    protocols = [protocol for pattern, protocol in _PATHS[vendor].items() if re.fullmatch(pattern, path)]
    if method != "POST" or not protocols:
        raise Rejected(404, f"the gateway forwards model calls for {vendor} only, and not {method} {path[:200]}")
    try:
        document = json.loads(body)
        reach = next(_outside_reach(document), None)
        if protocols[0] == "chat" and document.get("stream"):
            document["stream_options"] = {**(document.get("stream_options") or {}), "include_usage": True}
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise Rejected(400, "the body is not a JSON request in the provider's protocol") from None
    if reach:
        raise Rejected(400, f"the gateway does not forward {reach[:200]}, which would act outside the lab")
    if vendor == "google":
        name = quote(model.model_name.removeprefix("models/"), safe="")
        path = f"/{path.split('/')[1]}/models/{name}:{path.rpartition(':')[2]}"
    else:
        document["model"] = model.model_name
    forwarded = {name: headers[name] for name in _HEADERS if name in headers and headers[name].isascii()}
    if key:
        name, prefix = _KEY_HEADERS[vendor]
        forwarded[name] = prefix + key
    # OpenAI's base URLs end in the version, and the others' do not; people write both.
    root = model.url if vendor == "openai" else re.sub(r"/v1(beta|alpha)?$", "", model.url)
    query = urlencode([pair for pair in parse_qsl(query) if pair[0] in ("alt", "beta")])
    url = root + (path.removeprefix("/v1") if vendor == "openai" else path) + (f"?{query}" if query else "")
    forwarded["content-type"] = "application/json"
    return ModelCall(protocols[0], url, forwarded, json.dumps(document, separators=(",", ":")).encode())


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
