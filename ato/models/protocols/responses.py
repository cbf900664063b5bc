"""OpenAI's Responses."""

from collections.abc import Iterable, Iterator

from ato.models.markers import Meaning
from ato.models.protocols.base import ModelReply, ModelRequest, ReplyParser
from ato.models.protocols.billing import openai_bill
from ato.models.protocols.documents import Document, as_json, offered, parts_of, repeatable, said, text_of
from ato.records.transcript import Turn


class ResponsesRequest(ModelRequest):
    history_field = "input"
    limit_field = "max_output_tokens"

    def turns(self) -> Iterator[Turn]:
        given = self.document.get("input") or []
        items = [{"role": "user", "content": given}] if isinstance(given, str) else given
        yield from offered(_tools([self.document, *items]))
        yield from said("system", text_of(self.document.get("instructions")))
        for item in items:
            if self._by_model(item):
                yield from _model_turns(item)
            elif _kind(item).endswith("_output"):
                text = text_of(item["output"]) if "output" in item else as_json(item.get("tools"))
                yield Turn("tool-result", text, call_id=item.get("call_id"))
            elif _kind(item) == "message":
                yield from said("user" if item.get("role") == "user" else "system", text_of(item.get("content")))

    def reasoning_fields(self) -> Document:
        return {"reasoning": {"effort": effort}} if (effort := self.model.reasoning_effort) else {}

    def _by_model(self, item: Document) -> bool:
        return item.get("role") == "assistant" or _kind(item) == "reasoning" or _is_call(item)


class ResponsesReply(ReplyParser):
    def __init__(self) -> None:
        super().__init__()
        self._items: dict[object, Document] = {}

    def _add(self, document: Document) -> None:
        kind = document.get("type") or ""
        self.begun |= kind not in ("response.created", "response.in_progress", "response.queued")
        if kind.startswith("response.output_item."):
            self._items[document.get("output_index", document["item"].get("id", len(self._items)))] = document["item"]
        response = document.get("response", {}) if kind else document
        self.document |= response
        # Some servers leave the items out of the last event, having sent each before.
        self._items = dict(enumerate(response.get("output") or ())) or self._items
        if response.get("error") or kind == "response.failed":
            self._failed(response.get("error") or kind)
        self.tool_calls = sum(map(_is_call, self._items.values()))
        self.complete |= kind in ("response.completed", "response.incomplete") or (not kind and "output" in document)

    def _read(self) -> ModelReply:
        items = self.document["output"] = list(self._items.values())
        parts = (part for item in items if _kind(item) == "message" for part in parts_of(item.get("content")))
        reason = (self.document.get("incomplete_details") or {}).get("reason") or self.document.get("status")
        final = (turn for item in items if item.get("phase") != "commentary" for turn in _model_turns(item))
        usage = self.document.get("usage")
        return ModelReply(
            turns=tuple(turn for item in items for turn in _model_turns(item)),
            bill=openai_bill(usage, self.document.get("service_tier"), "input_tokens", "output_tokens"),
            model=str(self.document.get("model") or ""),
            reasons=(str(reason),) if reason else (),
            refusal=next((part.get("refusal") or "refusal" for part in parts if part.get("type") == "refusal"), ""),
            id=str(self.document.get("id") or ""),
            answer="\n".join(turn.text for turn in final if turn.kind == "message"),
        )

    def standard(self, meaning: Meaning) -> Document:
        details = {"reason": "max_output_tokens"} if meaning == "truncated" else None
        status = {"status": "incomplete" if details else "completed", "incomplete_details": details}
        # Some servers leave out a text's annotations.
        output = [
            item | {"content": [part | {"annotations": []} for part in parts_of(item.get("content"))]}
            if _kind(item) == "message"
            else item
            for item in self.document["output"]
        ]
        return {"id": "reply", "object": "response", "created_at": 1, "model": "model", **status, "output": output}

    def to_send_back(self) -> list[Document]:
        return [
            item | {"arguments": repeatable(as_json(item["arguments"]))} if "arguments" in item else item
            for item in self._items.values()
        ]


def _kind(item: Document) -> str:
    return str(item.get("type") or "message")


def _is_call(item: Document) -> bool:
    return _kind(item).endswith("_call")


def _tools(holders: Iterable[Document]) -> Iterator[Document]:
    """Items of the input can bring tools too, and a namespace holds several."""
    for holder in holders:
        for tool in holder.get("tools") or ():
            yield from _tools([tool]) if "tools" in tool else [tool]


def _model_turns(item: Document) -> Iterator[Turn]:
    if _is_call(item):
        # A custom tool takes plain text, and the built-in ones an object of their own.
        given = {key: item[key] for key in ("input", "action", "operation") if key in item}
        name = item.get("name") or _kind(item).removesuffix("_call")
        yield Turn("tool-call", as_json(item.get("arguments") or given), name, item.get("call_id"))
    elif _kind(item) == "reasoning":
        yield from said("reasoning", text_of(item.get("content") or item.get("summary")))
    elif _kind(item) == "message" and item.get("role", "assistant") == "assistant":
        yield from said("message", "".join(part.get("text") or "" for part in parts_of(item.get("content"))))
