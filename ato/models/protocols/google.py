"""Google's Gemini API. Its clients may write a field in camel case or with underscores."""

import re
from collections.abc import Iterator
from typing import Any

from ato.models.markers import Meaning
from ato.models.prices import Bill, Tokens
from ato.models.protocols.base import ModelReply, ModelRequest, ReplyParser
from ato.models.protocols.billing import bill_of
from ato.models.protocols.documents import Document, as_json, count, offered, said, text_of
from ato.records.transcript import Turn


class GoogleRequest(ModelRequest):
    history_field = "contents"

    def turns(self) -> Iterator[Turn]:
        tools = _listed(self.document.get("tools"))
        yield from offered(each for tool in tools for each in _listed(_get(tool, "functionDeclarations")))
        yield from said("system", text_of((_get(self.document, "systemInstruction") or {}).get("parts")))
        for content in _listed(self.document.get("contents")):
            parts = _listed(content.get("parts"))
            yield from _model_turns(parts) if content.get("role") == "model" else _user_turns(parts)

    def reasoning_fields(self) -> Document:
        effort, budget = self.model.reasoning_effort, self.model.thinking_budget
        if effort is None and budget is None:
            return {}
        # A request may hold only one of the two.
        thinking = {"thinkingLevel": effort and effort.upper(), "thinkingBudget": budget}
        thinking |= {_underscored(key): None for key in thinking}
        return {_key(self.document, "generationConfig"): {_key(self._generation, "thinkingConfig"): thinking}}

    @property
    def limit(self) -> int | None:
        return count(self._generation, "maxOutputTokens", "max_output_tokens") or None

    def set_limit(self, tokens: int) -> None:
        limit = {_key(self._generation, "maxOutputTokens"): tokens}
        self.document[_key(self.document, "generationConfig")] = self._generation | limit

    @property
    def choices(self) -> int:
        return count(self._generation, "candidateCount", "candidate_count") or 1

    def ask_for_stream(self) -> None:
        """The address asks for it."""

    @property
    def _generation(self) -> Document:
        return _get(self.document, "generationConfig") or {}


class GoogleReply(ReplyParser):
    def __init__(self) -> None:
        super().__init__()
        self._parts: list[Document] = []
        self._candidate: Document = {"content": {"role": "model", "parts": self._parts}}

    def _add(self, document: Document) -> None:
        self.begun = True
        self.document |= document | {"candidates": [self._candidate]}
        for candidate in (document.get("candidates") or ())[:1]:
            self._candidate |= {key: value for key, value in candidate.items() if key != "content"}
            for part in (candidate.get("content") or {}).get("parts") or ():
                last = self._parts[-1] if self._parts else {}
                if "text" in part and part.keys() == last.keys() and part.keys() <= {"text", "thought"}:
                    last["text"] += part["text"]
                else:
                    self._parts.append(part)
        self.tool_calls = sum("functionCall" in part for part in self._parts)

    @property
    def ending(self) -> bool:
        return bool(self._candidate.get("finishReason") or self._blocked())

    def end(self) -> None:
        # Some servers give a finish reason in every event.
        self.complete = self.ending

    def _blocked(self) -> str:
        return str((self.document.get("promptFeedback") or {}).get("blockReason") or "")

    def _read(self) -> ModelReply:
        reason, blocked = self._candidate.get("finishReason"), self._blocked()
        return ModelReply(
            turns=tuple(_model_turns(self._parts)),
            bill=_bill(self.document.get("usageMetadata")),
            model=str(self.document.get("modelVersion") or ""),
            reasons=(str(reason),) if reason else (),
            refusal=blocked and f"blockReason is {blocked}",
        )

    def standard(self, meaning: Meaning) -> Document:
        reason = "MAX_TOKENS" if meaning == "truncated" else "STOP"
        return {"candidates": [{"content": self._candidate["content"], "finishReason": reason}]}


def _underscored(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)


def _key(document: Document, name: str) -> str:
    return _underscored(name) if _underscored(name) in document else name


def _get(document: Document, name: str) -> Any:
    return document.get(_key(document, name))


def _listed(value: Any) -> list[Document]:
    """A single item may stand for a list of one."""
    return [value] if isinstance(value, dict) else list(value or ())


def _model_turns(parts: list[Document]) -> Iterator[Turn]:
    for part in parts:
        if call := _get(part, "functionCall"):
            yield Turn("tool-call", as_json(call.get("args") or {}), call.get("name"), call.get("id"))
        yield from said("reasoning" if part.get("thought") else "message", part.get("text"))


def _user_turns(parts: list[Document]) -> Iterator[Turn]:
    for part in parts:
        if result := _get(part, "functionResponse"):
            # A result must be an object, so clients wrap a text in one with a single field.
            response = result.get("response") or {}
            text = as_json(next(iter(response.values())) if len(response) == 1 else response)
            yield Turn("tool-result", text, result.get("name"), result.get("id"))
        else:
            yield from said("user", part["text"] if "text" in part else f"[{', '.join(part)}]")


def _bill(usage: Any) -> Bill | None:
    if not usage:
        return None
    prompt = count(usage, "promptTokenCount")
    output = count(usage, "candidatesTokenCount") + count(usage, "thoughtsTokenCount")
    output = max(output, count(usage, "totalTokenCount") - prompt)
    return bill_of((Tokens(prompt, output, count(usage, "cachedContentTokenCount")),), usage)
