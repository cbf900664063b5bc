"""OpenAI's Chat Completions, and the many variations of it."""

import secrets
from collections.abc import Iterator

from ato.models.markers import LISTED_REASONS, NO_REASON, Meaning
from ato.models.protocols.base import ModelReply, ModelRequest, ReplyParser
from ato.models.protocols.billing import openai_bill
from ato.models.protocols.documents import (
    Document,
    as_json,
    count,
    json_object,
    offered,
    parts_of,
    repeatable,
    said,
    text_of,
)
from ato.records.transcript import Turn

_LIMITS = ("max_completion_tokens", "max_tokens")
_IN_PIECES = ("content", "refusal", "reasoning", "reasoning_content", "arguments", "text", "summary", "thinking")
"""The strings that a stream sends bit by bit. Any other value comes whole, and may be repeated."""


class ChatRequest(ModelRequest):
    def turns(self) -> Iterator[Turn]:
        tools = self.document.get("tools") or self.document.get("functions") or ()
        yield from offered(tool.get("function") or tool.get("custom") or tool for tool in tools)
        for message in self.document.get("messages") or ():
            role, text = message.get("role"), text_of(message.get("content"))
            if role == "assistant":
                yield from _model_turns(message)
            elif role in ("tool", "function"):
                yield Turn("tool-result", text, message.get("name"), message.get("tool_call_id"))
            else:
                yield from said("system" if role in ("system", "developer") else "user", text)

    def reasoning_fields(self) -> Document:
        return {"reasoning_effort": effort} if (effort := self.model.reasoning_effort) else {}

    @property
    def limit(self) -> int | None:
        return count(self.document, *_LIMITS) or None

    def set_limit(self, tokens: int) -> None:
        for field in _LIMITS:
            self.document.pop(field, None)
        self.document[self.model.chat_limit_field] = tokens

    def configure(self, *, program: bool) -> None:
        if self.limit and (self.model.max_tokens_field or not program):
            self.set_limit(self.limit)
        if self.model.asks_for_cache:
            self._ask_for_cache(program=program)

    def ask_for_stream(self) -> None:
        super().ask_for_stream()
        self.document["stream_options"] = {**(self.document.get("stream_options") or {}), "include_usage": True}


class ChatReply(ReplyParser):
    def __init__(self) -> None:
        super().__init__()
        self._message: Document = {"role": "assistant", "content": None}
        self._choice: Document = {"index": 0, "message": self._message, "finish_reason": None}
        self._calls_by_index: dict[object, Document] = {}
        self._whole = False
        self._null_reason = False

    def _add(self, document: Document) -> None:
        if (document.get("base_resp") or {}).get("status_code"):
            self._failed(document["base_resp"])
        self.document |= {key: value for key, value in document.items() if value}
        self.document |= {"object": "chat.completion", "choices": [self._choice]}
        for choice in document.get("choices") or ():
            if choice.get("index"):
                continue
            if choice.get("error"):
                self._failed(choice["error"])
            self._choice |= {key: value for key, value in choice.items() if value and key not in ("delta", "message")}
            if isinstance(choice.get("delta"), dict) and (choice["delta"] or not choice.get("message")):
                self._add_delta(choice["delta"])
            elif isinstance(choice.get("message"), dict):
                self._message |= choice["message"]
                self._whole, self._null_reason = True, not choice.get("finish_reason", True)
        self.tool_calls = len(self._message.get("tool_calls") or ()) or int(bool(self._message.get("function_call")))

    def _add_delta(self, delta: Document) -> None:
        self.begun |= any(value for key, value in delta.items() if key != "role")
        _extend(self._message, {key: value for key, value in delta.items() if key != "tool_calls"})
        for position, piece in enumerate(delta.get("tool_calls") or ()):
            index = piece.get("index", position)
            if index not in self._calls_by_index or _is_another(self._calls_by_index[index], piece):
                self._calls_by_index[index] = {}
                self._message.setdefault("tool_calls", []).append(self._calls_by_index[index])
            call = self._calls_by_index[index]
            _extend(call, {key: value for key, value in piece.items() if not (key == "id" and call.get("id"))})

    @property
    def ending(self) -> bool:
        return bool(self._choice["finish_reason"])

    def end(self) -> None:
        # The usage comes in an event of its own, after the one that gives the reason for finishing.
        self.complete = self._whole or bool(self._choice["finish_reason"])

    def _read(self) -> ModelReply:
        choice = self._choice
        # LiteLLM says "stop" for a reason that it does not know. OpenRouter passes on every provider's own words.
        rewritten = (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
        native = str(choice.get("native_finish_reason")).lower()
        own = choice["finish_reason"] or (self._null_reason and NO_REASON)
        reasons = (own, rewritten, native in LISTED_REASONS and native)
        usage = self.document.get("usage") or choice.get("usage")
        return ModelReply(
            turns=tuple(_model_turns(self._message)),
            bill=openai_bill(usage, self.document.get("service_tier"), "prompt_tokens", "completion_tokens"),
            model=str(self.document.get("model") or ""),
            reasons=tuple(str(reason) for reason in reasons if reason),
            refusal=str(self._message.get("refusal") or ""),
        )

    def standard(self, meaning: Meaning) -> Document:
        calls = self._message.get("tool_calls") or ()
        for call in calls:
            if not call.get("id") or sum(other.get("id") == call["id"] for other in calls) > 1:
                # Mistral takes nine letters and digits, and nothing else.
                call["id"] = secrets.token_hex(5)[:9]
        turns = list(_model_turns(self._message))
        message = {
            "role": "assistant",
            "content": "\n".join(turn.text for turn in turns if turn.kind == "message"),
            "reasoning_content": "\n".join(turn.text for turn in turns if turn.kind == "reasoning"),
            "tool_calls": [
                {"id": turn.call_id, "type": "function", "function": {"name": turn.tool, "arguments": turn.text}}
                for turn in turns
                if turn.call_id
            ],
        }
        choice = {"index": 0, "message": message, "finish_reason": "length" if meaning == "truncated" else "stop"}
        return {"id": "reply", "object": "chat.completion", "created": 1, "model": "model", "choices": [choice]}

    def to_send_back(self) -> list[Document]:
        message = {key: value for key, value in self._message.items() if value not in (None, [], {})}
        message.pop("annotations", None)
        if calls := message.get("tool_calls"):
            message["tool_calls"] = list(map(_call_to_send_back, calls))
        return [{"content": None, **message, "role": "assistant"}]


def _call_to_send_back(call: Document) -> Document:
    turn = _call(call)
    function = (call.get("function") or {}) | {"name": turn.tool, "arguments": repeatable(turn.text)}
    kept = {key: value for key, value in call.items() if key != "index" and value is not None}
    return kept | {"id": turn.call_id, "type": "function", "function": function}


def _is_another(call: Document, piece: Document) -> bool:
    """Ollama and Gemini can give several calls the same index."""
    function, known = piece.get("function") or {}, call.get("function") or {}
    if not (function.get("name") and known.get("name")):
        return False
    if piece.get("id") and call.get("id") and piece["id"] != call["id"]:
        return True
    return bool(function.get("arguments")) and json_object(as_json(known.get("arguments", ""))) is not None


def _extend(whole: Document, delta: Document) -> None:
    for key, value in delta.items():
        known = whole.get(key)
        if isinstance(value, dict):
            whole[key] = known if isinstance(known, dict) else {}
            _extend(whole[key], value)
        elif isinstance(value, list) or (value and isinstance(known, list)):
            whole[key] = _extend_parts(parts_of(known), parts_of(value))
        elif key in _IN_PIECES and isinstance(value, str) and isinstance(known, str):
            whole[key] = known + value
        elif value or (known is None and value is not None):
            whole[key] = value


def _extend_parts(parts: list[Document], pieces: list[Document]) -> list[Document]:
    """As in Mistral's content and OpenRouter's reasoning_details. An encrypted or signed part is never added to."""
    for piece in pieces:
        last = parts[-1] if parts else {}
        same = last.get("type") and all(last.get(key) == piece.get(key) for key in ("type", "index"))
        if same and any(key in last for key in _IN_PIECES) and not last.get("signature"):
            _extend(last, piece)
        else:
            parts.append(piece)
    return parts


def _model_turns(message: Document) -> Iterator[Turn]:
    details = (part.get("text") or part.get("summary") or "" for part in parts_of(message.get("reasoning_details")))
    yield from said("reasoning", message.get("reasoning_content") or message.get("reasoning") or "".join(details))
    parts = parts_of(message.get("content"))
    yield from said("reasoning", "".join(text_of(part["thinking"]) for part in parts if "thinking" in part))
    yield from said("message", "".join(str(part.get("text") or "") for part in parts))
    legacy = [{"function": message["function_call"]}] if message.get("function_call") else []
    yield from map(_call, message.get("tool_calls") or legacy)


def _call(call: Document) -> Turn:
    function = call.get("function") or call.get("custom") or {}
    arguments = as_json(function.get("arguments") or function.get("input") or {})
    return Turn("tool-call", arguments, str(function.get("name") or ""), str(call.get("id") or "") or None)
