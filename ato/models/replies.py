"""Reads usage, tool calls and refusals from a reply in each protocol, whether whole or as events."""

import json
from typing import Any

from ato.models.faults import Fault, classify
from ato.models.prices import Tokens
from ato.models.spec import Protocol
from ato.records.endings import Ending

Document = dict[str, Any]

_GOOGLE_REFUSALS = ("SAFETY", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII")


class ReplyParser:
    def __init__(self) -> None:
        self.tokens: Tokens | None = None
        self.tool_calls = 0
        self.begun = False
        """More than the opening has come, so the call can no longer be repeated unnoticed."""
        self.complete = False
        self.fault: Fault | None = None

    def feed(self, data: str) -> None:
        """Takes a whole reply, or the data of one event."""
        if data.strip() == "[DONE]":
            return self.end()
        try:
            parsed = json.loads(data)
            for document in parsed if isinstance(parsed, list) else [parsed]:
                if document.get("error") or document.get("type") == "error":
                    self.fault = classify(200, json.dumps(document.get("error") or document))
                else:
                    self._read(document)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            self.fault = Fault(Ending.PROVIDER_FAULT, f"the reply is not in the protocol: {data[:200]}", passing=True)
        return None

    def end(self) -> None:
        """The provider has no more to send."""

    def _read(self, document: Document) -> None:
        raise NotImplementedError

    def _refused(self, reason: str) -> None:
        self.fault = Fault(Ending.REFUSED, f"the provider declined: {reason[:300]}")


def _count(document: Document | None, key: str) -> int:
    return max(int((document or {}).get(key) or 0), 0)


class Messages(ReplyParser):
    def __init__(self) -> None:
        super().__init__()
        self._usage: Document = {}

    def _read(self, document: Document) -> None:
        kind = document["type"]
        message = document.get("message", document)
        # A stream's later counts are totals, and may leave out what has not changed.
        self._usage |= {key: value for key, value in (message.get("usage") or {}).items() if value is not None}
        if usage := self._usage:
            read, write = _count(usage, "cache_read_input_tokens"), _count(usage, "cache_creation_input_tokens")
            self.tokens = Tokens(
                _count(usage, "input_tokens") + read + write, _count(usage, "output_tokens"), read, write
            )
        blocks = message.get("content") or [document.get("content_block", {})]
        self.tool_calls += sum(block.get("type") == "tool_use" for block in blocks)
        reason = document.get("delta", document).get("stop_reason")
        if reason == "refusal":
            self._refused("stop_reason is refusal")
        elif reason == "model_context_window_exceeded":
            self.fault = Fault(Ending.CONTEXT_FULL, reason)
        self.begun |= kind != "message_start"
        self.complete |= kind in ("message", "message_stop")


class Chat(ReplyParser):
    def __init__(self) -> None:
        super().__init__()
        self._calls: set[tuple[int, int]] = set()
        self._finished = False

    def _read(self, document: Document) -> None:
        if usage := document.get("usage"):
            cached = _count(usage.get("prompt_tokens_details"), "cached_tokens")
            self.tokens = Tokens(_count(usage, "prompt_tokens"), _count(usage, "completion_tokens"), cached)
        for choice in document.get("choices") or ():
            message = choice.get("message") or choice.get("delta") or {}
            for position, call in enumerate(message.get("tool_calls") or ()):
                self._calls.add(
                    (choice.get("index", 0), call.get("index", position) if "delta" in choice else position)
                )
            reason = choice.get("finish_reason")
            if message.get("refusal") or reason == "content_filter":
                self._refused(message.get("refusal") or "finish_reason is content_filter")
            self._finished |= bool(reason) or "message" in choice
            self.begun = True
        self.tool_calls = len(self._calls)

    def end(self) -> None:
        # The usage comes in an event of its own, after the one that gives the reason for finishing.
        self.complete = self._finished


class Responses(ReplyParser):
    def _read(self, document: Document) -> None:
        kind = document.get("type")
        self.begun |= kind not in ("response.created", "response.in_progress", "response.queued")
        if kind == "response.output_item.added":
            self.tool_calls += document["item"]["type"].endswith("_call")
        elif kind == "response.refusal.done":
            self._refused(document["refusal"])
        response = document.get("response", {}) if kind else document
        if usage := response.get("usage"):
            cached = _count(usage.get("input_tokens_details"), "cached_tokens")
            self.tokens = Tokens(_count(usage, "input_tokens"), _count(usage, "output_tokens"), cached)
        output = response.get("output") or ()
        self.tool_calls = max(self.tool_calls, sum(item["type"].endswith("_call") for item in output))
        for part in (part for item in output if item["type"] == "message" for part in item.get("content") or ()):
            if part.get("type") == "refusal":
                self._refused(part["refusal"])
        if (response.get("incomplete_details") or {}).get("reason") == "content_filter":
            self._refused("the response is incomplete for content_filter")
        if response.get("error"):
            self.fault = classify(200, json.dumps(response["error"]))
        self.complete |= kind in ("response.completed", "response.incomplete") or (not kind and "output" in document)


class Google(ReplyParser):
    def _read(self, document: Document) -> None:
        self.begun = True
        if usage := document.get("usageMetadata"):
            output = _count(usage, "candidatesTokenCount") + _count(usage, "thoughtsTokenCount")
            self.tokens = Tokens(_count(usage, "promptTokenCount"), output, _count(usage, "cachedContentTokenCount"))
        if reason := (document.get("promptFeedback") or {}).get("blockReason"):
            self._refused(f"blockReason is {reason}")
            self.complete = True
        for candidate in document.get("candidates") or ():
            self.tool_calls += sum(
                "functionCall" in part for part in (candidate.get("content") or {}).get("parts") or ()
            )
            reason = candidate.get("finishReason")
            if reason in _GOOGLE_REFUSALS:
                self._refused(f"finishReason is {reason}")
            elif reason in ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL"):
                self.fault = Fault(Ending.CRASHED, f"finishReason is {reason}")
            self.complete |= bool(reason)


REPLY_PARSERS: dict[Protocol, type[ReplyParser]] = {
    "messages": Messages,
    "chat": Chat,
    "responses": Responses,
    "google": Google,
}
