"""Trajectories in the Agent Trajectory Interchange Format, one file for each episode."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ato.export.steps import AgentStep, moves, saw_tool_calls
from ato.export.summary import file_stem, summary
from ato.results import Campaign
from ato.results.episode import Episode


def write(campaign: Campaign, folder: Path) -> int:
    count = 0
    for episode in campaign.episodes():
        (folder / f"{file_stem(episode)}.json").write_text(json.dumps(trajectory(episode), indent=1) + "\n")
        count += 1
    return count


def trajectory(episode: Episode) -> dict[str, Any]:
    plan, usage = episode.store.plan, episode.attempt.usage
    steps = [
        {"source": "system", "message": episode.system_prompt},
        {"source": "user", "message": episode.prompt},
        *map(_step, moves(episode)),
    ]
    version = plan.provenance.get(episode.agent.name, {}).get("version", plan.version)
    return _given(
        schema_version="ATIF-v1.8",
        session_id=f"{plan.digest[:12]}-{episode.id}",
        agent=_given(name=episode.agent.name, version=version, model_name=episode.agent.model),
        steps=[{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        notes=None if saw_tool_calls(episode) else "The http calls were rebuilt from the proxy's log.",
        final_metrics=_given(
            total_prompt_tokens=usage.input_tokens,
            total_completion_tokens=usage.output_tokens,
            total_cost_usd=usage.cost,
            total_steps=len(steps),
        ),
        extra={"ato": summary(episode)},
    )


def _step(move: AgentStep) -> dict[str, Any]:
    calls = [{"tool_call_id": call.id, "function_name": call.tool, "arguments": call.arguments} for call in move.calls]
    results = [{"source_call_id": call.id, "content": call.result} for call in move.calls if call.result is not None]
    return _given(
        source="agent",
        timestamp=datetime.fromtimestamp(move.time, UTC).isoformat() if move.time else None,
        message=move.message,
        reasoning_content=move.reasoning or None,
        tool_calls=calls or None,
        observation={"results": results} if results else None,
    )


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
