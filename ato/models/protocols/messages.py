"""Anthropic's Messages."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from ato.models.markers import NO_REASON, UNFINISHED, Meaning
from ato.models.prices import Bill, Tokens
from ato.models.protocols.base import ModelReply, ModelRequest, ReplyParser
from ato.models.protocols.billing import bill_of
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


class MessagesRequest(ModelRequest):
    def turns(self) -> Iterator[Turn]:
        yield from offered(self.document.get("tools") or ())
        yield from said("system", text_of(self.document.get("system")))
        for message in self.document.get("messages") or ():
            if message.get("role") == "assistant":
                yield from _model_turns(message.get("content"))
                continue
            for block in parts_of(message.get("content")):
                if block.get("type") == "tool_result":
                    yield Turn("tool-result", text_of(block.get("content")), call_id=block.get("tool_use_id"))
                else:
                    yield from said("system" if message.get("role") == "system" else "user", text_of(block))

    def reasoning_fields(self) -> Document:
        effort, budget = self.model.reasoning_effort, self.model.thinking_budget
        fields: Document = {"output_config": {"effort": effort}} if effort else {}
        if budget:
            fields["thinking"] = {"type": "enabled", "budget_tokens": budget}
        elif budget == 0:
            fields["thinking"] = {"type": "disabled", "budget_tokens": None, "display": None}
        return fields

    def configure(self, *, program: bool) -> None:
        if self.limit and self.limit <= (budget := self.model.thinking_budget or 0):
            self.set_limit(self.limit + budget)
        # A program that speaks this protocol knows of its cache.
        if self.model.asks_for_cache and (self.model.cache or not program):
            self._ask_for_cache(program=program)


class MessagesReply(ReplyParser):
    def __init__(self) -> None:
        super().__init__()
        self._blocks: dict[int, Document] = {}
        self._arguments: dict[int, str] = {}

    def _add(self, document: Document) -> None:
        kind = document["type"]
        if kind in ("message", "message_start"):
            self.document = document if kind == "message" else document["message"]
            self._blocks = dict(enumerate(parts_of(self.document.get("content"))))
            if kind == "message_start" and self.document.get("usage"):
                # The opening's count stands in for the one that comes at the end.
                self.document["usage"]["output_tokens"] = 0
        elif kind == "content_block_start":
            self._blocks[document["index"]] = document["content_block"]
        elif kind == "content_block_delta":
            self._add_delta(document["index"], document["delta"])
        elif kind == "message_delta":
            # A stream's later counts are totals, and may leave out what has not changed.
            usage = document.get("usage") or {}
            counts = {key: value for key, value in usage.items() if value or key == "output_tokens"}
            self.document |= document["delta"] | {"usage": (self.document.get("usage") or {}) | counts}
        self.tool_calls = sum(block.get("type") == "tool_use" for block in self._blocks.values())
        self.begun |= kind not in ("message_start", "ping")
        self.complete |= kind in ("message", "message_stop")

    @property
    def ending(self) -> bool:
        return self.complete or bool(self.document.get("stop_reason"))

    def _add_delta(self, index: int, delta: Document) -> None:
        block = self._blocks.setdefault(index, {"type": "text"})
        if "partial_json" in delta:
            self._arguments[index] = self._arguments.get(index, "") + delta["partial_json"]
        for key in delta.keys() & {"text", "thinking", "signature", "content", "encrypted_content"}:
            block[key] = (block.get(key) or "") + (delta[key] or "") or block.get(key)

    def _read(self) -> ModelReply:
        written = [
            block | {"input": self._arguments[index]} if self._arguments.get(index) else block
            for index, block in self._blocks.items()
        ]
        for index, text in self._arguments.items():
            self._blocks[index]["input"] = json_object(text) or {}
        self.document["content"] = list(self._blocks.values())
        usage = self.document.get("usage") or {}
        return ModelReply(
            turns=tuple(_model_turns(written)),
            bill=_bill(usage),
            model=str(self.document.get("model") or ""),
            reasons=(str(self.document["stop_reason"] or NO_REASON),) if "stop_reason" in self.document else (),
            refusal=_fallback(written, parts_of(usage.get("iterations"))),
            answer="" if self.document.get("stop_reason") in UNFINISHED else None,
        )

    def standard(self, meaning: Meaning) -> Document:
        return {
            "id": "reply",
            "type": "message",
            "role": "assistant",
            "model": "model",
            "content": [block for block in self._blocks.values() if block["type"] in ("text", "thinking", "tool_use")],
            "stop_reason": "max_tokens" if meaning == "truncated" else "end_turn",
            "usage": {"input_tokens": 0, "output_tokens": 0},
        }

    def to_send_back(self) -> list[Document]:
        blocks = [
            block | {"input": json.loads(repeatable(as_json(block.get("input") or {})))} if "input" in block else block
            for block in self._blocks.values()
            if block["type"] != "text" or block.get("text", "").strip()
        ]
        return [{"role": "assistant", "content": blocks}]


def _model_turns(content: Any) -> Iterator[Turn]:
    for block in parts_of(content):
        if block.get("type") == "tool_use":
            yield Turn("tool-call", as_json(block.get("input") or {}), block.get("name"), block.get("id"))
        yield from said("reasoning", block.get("thinking"))
        yield from said("message", block.get("text"))


def _fallback(blocks: Iterable[Document], steps: list[Document]) -> str:
    """Says so if the model declined, and the provider let another answer."""
    names = [step.get("model") for step in steps if step.get("type") == "fallback_message"]
    names += [(block.get("to") or {}).get("model") for block in blocks if block.get("type") == "fallback"]
    return f"{names[0] or 'another model'} answered in place of the model" if names else ""


def _bill(usage: Any) -> Bill | None:
    if not usage:
        return None
    # The usage's own counts cover the steps of the type "message" alone.
    further = [step for step in parts_of(usage.get("iterations")) if step.get("type") != "message"]
    bill = bill_of((_tokens(usage), *map(_tokens, further)), usage)
    return replace(bill, extras=bill.extras - {"compaction"})


def _tokens(usage: Document) -> Tokens:
    read, write = count(usage, "cache_read_input_tokens"), count(usage, "cache_creation_input_tokens")
    lifetimes = usage.get("cache_creation")
    hour = count(lifetimes, "ephemeral_1h_input_tokens") if lifetimes else None
    write = max(write, count(lifetimes, "ephemeral_5m_input_tokens") + (hour or 0))
    return Tokens(count(usage, "input_tokens") + read + write, count(usage, "output_tokens"), read, write, hour)
