"""What the gateway needs to know of a request and of a reply, whatever the protocol."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from ato.models.markers import Meaning
from ato.models.prices import Bill, Tokens
from ato.models.protocols.documents import MALFORMED, Document, count, parts_of
from ato.models.spec import ModelSpec
from ato.records.transcript import Turn


class ModelRequest:
    """The body of one call, which is changed in place. Its methods raise one of MALFORMED for a wrong shape."""

    history_field = "messages"
    limit_field = "max_tokens"

    def __init__(self, document: Document, model: ModelSpec) -> None:
        self.document, self.model = document, model

    def turns(self) -> Iterator[Turn]:
        """All that the model is sent, its own earlier replies included."""
        raise NotImplementedError

    def reasoning_fields(self) -> Document:
        """The campaign's reasoning effort and thinking budget, as fields to merge in."""
        raise NotImplementedError

    @property
    def limit(self) -> int | None:
        """On the reply's tokens."""
        return int(self.document.get(self.limit_field) or 0) or None

    def set_limit(self, tokens: int) -> None:
        self.document[self.limit_field] = tokens

    @property
    def choices(self) -> int:
        """How many replies it asks for, each of which may reach the limit."""
        return count(self.document, "n") or 1

    def configure(self, *, program: bool) -> None:
        """Whatever else the protocol needs for the campaign's settings to hold."""

    def ask_for_stream(self) -> None:
        self.document["stream"] = True

    def restore(self, replies: Sequence[list[Document]]) -> int:
        """Replaces the model's side of the history with `replies`, and returns the number of replies in it."""
        history: list[Document] = []
        number = 0
        for by_model, items in groupby(self.document[self.history_field], self._by_model):
            history += (replies[number] if by_model and number < len(replies) else None) or items
            number += by_model
        self.document[self.history_field] = history
        return number

    def _by_model(self, item: Document) -> bool:
        return item.get("role") == "assistant"

    def _ask_for_cache(self, *, program: bool) -> None:
        """Marks the end of the conversation, and in ato's own calls also the parts of a prompt's prefix."""
        messages = self.document.get("messages") or ()
        contents = (self.document.get("system"), *(message.get("content") for message in messages))
        marked = [self.document, *(part for content in contents for part in parts_of(content))]
        if not messages or any("cache_control" in part for part in marked):
            return
        mark = {"type": "ephemeral"} | ({"ttl": "1h"} if self.model.cache == "1h" else {})
        first = next((message["content"] for message in messages if message.get("role") == "user"), None)
        # A request may have four marks.
        for part in () if program else parts_of(first)[:-1][-3:]:
            part["cache_control"] = mark
        if parts := parts_of(messages[-1].get("content")):
            messages[-1]["content"] = [*parts[:-1], parts[-1] | {"cache_control": mark}]


@dataclass(frozen=True, slots=True)
class ModelReply:
    turns: tuple[Turn, ...] = ()
    bill: Bill | None = None
    model: str = ""
    reasons: tuple[str, ...] = ()
    """Its finish reason, and any that a router passed on beside it."""
    refusal: str = ""
    id: str = ""
    """By which a later request may refer to the conversation so far."""
    answer: str | None = None
    """The part of its text that the model means as its last word, where the protocol tells that from the rest."""

    @property
    def tokens(self) -> Tokens | None:
        """Its own, without those of further work."""
        return self.bill.parts[0] if self.bill else None

    @property
    def tool_calls(self) -> int:
        return sum(turn.kind == "tool-call" for turn in self.turns)

    def is_remark(self, text: str) -> bool:
        """Whether the text is one of its messages, though it holds no answer."""
        return self.answer == "" and Turn("message", text) in self.turns

    def first_calls(self, count: int) -> "ModelReply":
        """Up to the tool call that would be one too many."""
        later = [place for place, turn in enumerate(self.turns) if turn.kind == "tool-call"][count:]
        return replace(self, turns=self.turns[: later[0]]) if later else self


class ReplyParser:
    """Puts a reply together in `document`, whether it comes whole or as events."""

    def __init__(self) -> None:
        self.document: Document = {}
        self.begun = False
        """More than the opening has come."""
        self.complete = False
        self.tool_calls = 0
        """So far."""
        self.error: str | None = None
        """What came in place of a reply, or of the rest of it."""

    def feed(self, data: str) -> None:
        """Takes a whole reply, or the data of one event."""
        if data.strip() == "[DONE]":
            return self.end()
        try:
            parsed = json.loads(data)
            for document in parsed if isinstance(parsed, list) else [parsed]:
                if document.get("error") or document.get("type") == "error":
                    self._failed(document.get("error") or document)
                self._add(document)
        except MALFORMED:
            self.error = self.error or data
        return None

    @property
    def ending(self) -> bool:
        """Its finish reason has come."""
        return self.complete

    def end(self) -> None:
        """The provider has no more to send."""

    def reply(self) -> ModelReply:
        """As far as it has come."""
        try:
            return self._read()
        except MALFORMED:
            self.error = self.error or f"the reply is not in the protocol: {json.dumps(self.document)}"
            return ModelReply()

    def standard(self, meaning: Meaning) -> Document:
        """The reply without its provider's peculiarities, which the vendor's library might refuse."""
        return self.document

    def to_send_back(self) -> list[Document]:
        """The reply as items of a later request's history; empty where the library keeps all of it."""
        return []

    def _add(self, document: Document) -> None:
        raise NotImplementedError

    def _read(self) -> ModelReply:
        raise NotImplementedError

    def _failed(self, error: Any) -> None:
        self.error = self.error or json.dumps({"error": error}, ensure_ascii=False)
