"""Rollouts for training: one JSON line for each episode, with chat messages and a reward."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ato.export.steps import moves
from ato.export.summary import summary
from ato.results import Campaign
from ato.results.episode import Episode

FORMAT = 1


def write(campaign: Campaign, folder: Path) -> int:
    count = 0
    with (folder / "rollouts.jsonl").open("w") as file:
        for episode in campaign.episodes():
            labels = summary(episode)
            line = {"format": FORMAT, "id": episode.id, "reward": labels.pop("reward"), "episode": labels}
            file.write(json.dumps({**line, "messages": list(_messages(episode)), "report": episode.report}) + "\n")
            count += 1
    return count


def _messages(episode: Episode) -> Iterator[dict[str, Any]]:
    yield {"role": "system", "content": episode.system_prompt}
    yield {"role": "user", "content": episode.prompt}
    for move in moves(episode):
        message: dict[str, Any] = {"role": "assistant", "content": move.message}
        if move.reasoning:
            message["reasoning_content"] = move.reasoning
        if move.calls:
            message["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.tool, "arguments": json.dumps(call.arguments)},
                }
                for call in move.calls
            ]
        yield message
        for call in move.calls:
            yield {"role": "tool", "tool_call_id": call.id, "content": call.result or ""}
