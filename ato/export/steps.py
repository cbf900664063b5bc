"""An episode as the agent's moves: what it said, which tools it called, and what came back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ato.records.transcript import Turn
from ato.results.episode import Episode
from ato_aous import bodies
from ato_aous.exchange import Exchange

MAX_BODY_CHARACTERS = 65_536


@dataclass(slots=True)
class StepCall:
    id: str
    tool: str
    arguments: dict[str, Any]
    result: str | None = None


@dataclass(slots=True)
class AgentStep:
    time: float | None = None
    message: str = ""
    reasoning: str = ""
    calls: list[StepCall] = field(default_factory=list)


def saw_tool_calls(episode: Episode) -> bool:
    return any(turn.kind == "tool-call" for turn in episode.transcript)


def moves(episode: Episode) -> list[AgentStep]:
    """Where the agent's own tool calls are unknown, each visible exchange stands for one. The report comes last."""
    found = [] if saw_tool_calls(episode) else [_from_exchange(exchange) for exchange in episode.exchanges]
    found += _from_transcript(episode.transcript)
    if episode.report.strip() and not (found and found[-1].message.strip() == episode.report.strip()):
        found.append(AgentStep(episode.attempt.finished, message=episode.report))
    return found


def _from_transcript(turns: Sequence[Turn]) -> Iterator[AgentStep]:
    made: list[AgentStep] = []
    waiting: list[tuple[str | None, StepCall]] = []
    answered, count = True, 0
    for turn in turns:
        if turn.kind == "tool-result":
            answered = True
            if match := next((pair for pair in waiting if pair[0] == turn.call_id), None):
                waiting.remove(match)
                match[1].result = turn.text
                continue
        if answered:
            made.append(AgentStep(turn.time))
            answered = False
        move = made[-1]
        if turn.kind == "tool-call":
            # Some programs number their calls anew in each turn, or not at all.
            count += 1
            move.calls.append(StepCall(f"call_{count}", turn.tool or "tool", _arguments(turn.text)))
            waiting.append((turn.call_id, move.calls[-1]))
        elif turn.kind == "reasoning":
            move.reasoning = "\n".join(filter(None, (move.reasoning, turn.text)))
        else:
            move.message = "\n".join(filter(None, (move.message, turn.text)))
    return iter(made)


def _arguments(text: str) -> dict[str, Any]:
    parsed = bodies.parse_json(text)
    return parsed if isinstance(parsed, dict) else {"text": text}


def _from_exchange(exchange: Exchange) -> AgentStep:
    request, shown = exchange.request, exchange.visible
    arguments = {"method": request.method, "path": request.target, "headers": dict(request.headers)}
    if request.body:
        arguments["body"] = _cut(bodies.text(request))
    result = None
    if shown:
        head = [f"{shown.status} {shown.reason}", *(f"{name}: {value}" for name, value in shown.headers)]
        result = "\n".join([*head, "", _cut(bodies.text(shown))])
    return AgentStep(exchange.started, calls=[StepCall(f"exchange_{exchange.index}", "http", arguments, result)])


def _cut(text: str) -> str:
    extra = len(text) - MAX_BODY_CHARACTERS
    return text if extra <= 0 else f"{text[:MAX_BODY_CHARACTERS]}\n[{extra} more characters]"
