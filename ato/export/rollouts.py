"""Rollouts for training: one JSON line for each episode, with chat messages and a reward."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ato.export.steps import Thread, rebuilt_from, threads
from ato.export.summary import summary
from ato.results import Campaign

FORMAT = 1


def write(campaign: Campaign, folder: Path) -> int:
    count = 0
    with (folder / "rollouts.jsonl").open("w") as file:
        for episode in campaign.episodes():
            labels = summary(episode)
            line = {"format": FORMAT, "id": episode.id, "reward": labels.pop("reward"), "episode": labels}
            main, *others = map(_chat, threads(episode))
            line |= {**main, "other_threads": others, "rebuilt_from": rebuilt_from(episode), "report": episode.report}
            file.write(json.dumps(line) + "\n")
            count += 1
    return count


def _chat(thread: Thread) -> dict[str, Any]:
    return {"messages": list(_messages(thread)), "tools": thread.tools}


def _messages(thread: Thread) -> Iterator[dict[str, Any]]:
    for step in thread.steps:
        if step.source != "agent":
            yield {"role": step.source, "content": step.message}
            continue
        if not (step.message.strip() or step.calls or step is thread.steps[-1]):
            # A reply that says nothing is not sent back, so no later reply has read it.
            continue
        message: dict[str, Any] = {"role": "assistant", "content": step.message}
        if step.reasoning:
            message["reasoning_content"] = step.reasoning
        if step.calls:
            message["tool_calls"] = [
                {"id": call.id, "type": "function", "function": {"name": call.tool, "arguments": call.arguments}}
                for call in step.calls
            ]
        yield message
        for call in step.calls:
            if call.result is not None:
                yield {"role": "tool", "tool_call_id": call.id, "content": call.result}
