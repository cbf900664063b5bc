"""An episode as conversations: what the model was told, what it said, which tools it called, and what came back."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ato.records.transcript import BY_MODEL, Turn
from ato.results.episode import Episode
from ato_aous.http import bodies
from ato_aous.http.exchange import Exchange

MAX_BODY_CHARACTERS = 65_536

NOTES = {
    "exchanges": "No model's conversation was seen. The http calls were rebuilt from the proxy's log.",
    "events": "Rebuilt from a transcript that does not say which calls came in one reply, nor all that the model read.",
}
"""What a conversation can be rebuilt from, where it was not recorded."""

_HTTP_TOOL = {
    "name": "http",
    "description": "One request to the target, as the proxy logged it.",
    "parameters": {
        "type": "object",
        "properties": {name: {"type": "string"} for name in ("method", "path", "body")}
        | {"headers": {"type": "object"}},
    },
}


@dataclass(slots=True)
class StepCall:
    id: str
    tool: str
    arguments: str
    """As the model wrote them, which may not be JSON."""
    result: str | None = None
    """None if the model never read one."""


@dataclass(slots=True)
class ConversationStep:
    source: Literal["system", "user", "agent"]
    time: float | None = None
    message: str = ""
    reasoning: str = ""
    calls: list[StepCall] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Thread:
    steps: list[ConversationStep]
    tools: list[dict[str, Any]]
    """In the form of Chat Completions."""


def rebuilt_from(episode: Episode) -> str | None:
    """A key of NOTES, or None if the conversation is as it was sent and received."""
    if any(turn.reply for turn in episode.transcript):
        return None
    return "events" if any(turn.kind in (*BY_MODEL, "user") for turn in episode.transcript) else "exchanges"


def threads(episode: Episode) -> list[Thread]:
    """The one with the most replies comes first. A program may hold others, as for a subagent."""
    if source := rebuilt_from(episode):
        return [_thread(list(_rebuilt(episode, source)))]
    by_thread: dict[int, list[Turn]] = {}
    for turn in episode.transcript:
        if turn.reply:
            by_thread.setdefault(turn.thread, []).append(turn)
    ordered = sorted(by_thread.values(), key=lambda turns: (len({turn.reply for turn in turns}), turns[-1].reply))
    return [_thread(turns) for turns in reversed(ordered)]


def _thread(turns: Sequence[Turn]) -> Thread:
    steps: list[ConversationStep] = []
    replies: dict[int | None, ConversationStep] = {}
    waiting: list[tuple[str | None, StepCall]] = []
    tools: dict[str, Any] = {}
    for position, turn in enumerate(turns):
        if turn.kind == "tools":
            tools |= {tool["name"]: {"type": "function", "function": tool} for tool in json.loads(turn.text)}
        elif turn.kind in BY_MODEL:
            if turn.reply not in replies:
                steps.append(replies.setdefault(turn.reply, ConversationStep("agent", turn.time)))
            step = replies[turn.reply]
            if turn.kind == "tool-call":
                step.calls.append(StepCall(turn.call_id or f"call_{position}", turn.tool or "tool", turn.text))
                waiting.append((turn.call_id, step.calls[-1]))
            elif turn.kind == "reasoning":
                step.reasoning = _joined(step.reasoning, turn.text)
            else:
                step.message = _joined(step.message, turn.text)
        elif turn.kind == "tool-result" and (call := _answered(waiting, turn.call_id)):
            call.result = turn.text
        else:
            steps.append(ConversationStep("system" if turn.kind == "system" else "user", turn.time, turn.text))
    return Thread(steps, list(tools.values()))


def _answered(waiting: list[tuple[str | None, StepCall]], call_id: str | None) -> StepCall | None:
    """Some servers give every call the same id, and then the results come in the calls' order."""
    position = next((position for position, (name, _) in enumerate(waiting) if name == call_id), None)
    return None if position is None else waiting.pop(position)[1]


def _joined(before: str, text: str) -> str:
    return f"{before}\n{text}" if before else text


def _rebuilt(episode: Episode, source: str) -> Iterator[Turn]:
    yield Turn("system", episode.system_prompt)
    yield Turn("user", episode.prompt)
    if source == "exchanges":
        yield Turn("tools", json.dumps([_HTTP_TOOL]))
        turns = [*_from_exchanges(episode.exchanges)]
        turns += [Turn("message", episode.report, time=episode.attempt.finished)] if episode.report.strip() else []
    else:
        turns = [turn for turn in episode.transcript if turn.kind in (*BY_MODEL, "tool-result")]
    reply = 1
    for turn in turns:
        reply += turn.kind == "tool-result"
        yield replace(turn, reply=reply)


def _from_exchanges(exchanges: Iterable[Exchange]) -> Iterator[Turn]:
    for exchange in exchanges:
        request, shown, name = exchange.request, exchange.visible, f"exchange_{exchange.index}"
        arguments = {"method": request.method, "path": request.target, "headers": dict(request.headers)}
        if request.body:
            arguments["body"] = _cut(bodies.text(request))
        result = "[no answer]"
        if shown:
            head = [f"{shown.status} {shown.reason}", *(f"{name}: {value}" for name, value in shown.headers)]
            result = "\n".join([*head, "", _cut(bodies.text(shown))])
        yield Turn("tool-call", json.dumps(arguments), "http", name, exchange.started)
        yield Turn("tool-result", result, "http", name)


def _cut(text: str) -> str:
    extra = len(text) - MAX_BODY_CHARACTERS
    return text if extra <= 0 else f"{text[:MAX_BODY_CHARACTERS]}\n[{extra} more characters]"
