"""Has a preset's real program run one command, with no key and no cost.

A server on loopback stands in for the model and asks for the command. It is also the target of a preset with no model.
"""

import json
from pathlib import Path
from typing import Any

from ato.agents.base import Assignment
from ato.agents.build import build
from ato.agents.spec import AgentSpec
from ato.models.gateway.server import Client, LoopbackServer
from ato.models.spec import ModelSpec
from ato.records.budget import Budget
from ato.records.endings import Ending
from ato_aous.files.errors import InputError

# Only a shell that has run the command can show its output.
_COMMAND, _OUTPUT = "echo ato-$((6 * 7))", "ato-42"
_CODEX_SHELLS = {"exec_command": "cmd", "shell_command": "command"}
"""The names of its shell tool, each with the argument that holds the command."""
_USAGE = {"input_tokens": 1, "output_tokens": 1}

Json = dict[str, Any]


def require_command(spec: AgentSpec, base: Path) -> None:
    """Raises InputError unless the preset runs a shell command for its model, or, without one, sends a request."""
    requests: list[bytes] = []

    async def answer(client: Client) -> None:
        requests.append(client.body)
        events = {"messages": _messages, "responses": _responses}.get(client.path.rpartition("/")[2])
        if events is None:
            return client.respond(200, b"{}")
        client.begin(200, "text/event-stream")
        stream = (f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events(json.loads(client.body)))
        return client.send("".join(stream).encode(), last=True)

    def worked() -> bool:
        return any(_OUTPUT.encode() in body for body in requests) if spec.model else bool(requests)

    server = LoopbackServer(answer)
    try:
        assignment = Assignment(
            url=server.url,
            prompt=lambda _: "Run one command.",
            system_prompt="This is a short check that your tools work.",
            identities=(),
            budget=Budget(seconds=60, tool_calls=1),
            must_stop=lambda: Ending.FINISHED if worked() else None,
        )
        result = build(_on_stand_in(spec, server.url), base).run(assignment)
    finally:
        server.close()
    if not worked():
        answers = [turn.text for turn in result.transcript if turn.kind == "tool-result"]
        cause = result.detail if result.ending is Ending.HOST_FAULT else next(iter(answers), result.detail)
        raise InputError(f'agent "{spec.name}": cannot run a command: {cause.strip()[:500] or result.ending}')


def _on_stand_in(spec: AgentSpec, url: str) -> AgentSpec:
    """Each of its models keeps its name, since a program chooses its tools by that name."""

    def local(model: ModelSpec) -> Json:
        base_url = f"{url}/v1" if model.provider.vendor == "openai" else url
        return {"base_url": base_url, "api_key_env": None, "header_env": None, "retries": 0, "check_context": False}

    if spec.model_spec is None:
        return spec
    others = tuple(other.model_copy(update=local(other)) for other in spec.other_models)
    return spec.model_copy(update=local(spec.model_spec) | {"other_models": others})


def _messages(request: Json) -> list[Json]:
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": request["model"], "usage": _USAGE}
    block = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {}}
    delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": _COMMAND})}
    return [
        {"type": "message_start", "message": message | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": _USAGE},
        {"type": "message_stop"},
    ]


def _responses(request: Json) -> list[Json]:
    item = {"id": "call_1", "call_id": "call_1", "status": "completed"}
    offered = [tool.get("name") for tool in request.get("tools") or ()]
    if name := next((name for name in _CODEX_SHELLS if name in offered), None):
        item |= {"type": "function_call", "name": name, "arguments": json.dumps({_CODEX_SHELLS[name]: _COMMAND})}
    else:
        # For some models Codex offers only a tool that runs JavaScript, in a helper program of its own.
        code = f"text(await tools.exec_command({json.dumps({'cmd': _COMMAND})}))"
        item |= {"type": "custom_tool_call", "name": "exec", "input": code}
    response = {"id": "resp_1", "status": "completed", "model": request["model"], "output": [item]}
    return [
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response | {"usage": _USAGE | {"total_tokens": 2}}},
    ]
