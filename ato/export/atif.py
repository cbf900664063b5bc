"""Trajectories in the Agent Trajectory Interchange Format, one file for each episode."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ato.export.steps import NOTES, ConversationStep, StepCall, Thread, rebuilt_from, threads
from ato.export.summary import file_stem, summary
from ato.redaction import PublicRedactor
from ato.results import Campaign
from ato.results.episode import Episode
from ato_aous.http import bodies

_PATHS = PublicRedactor(())
"""A local server's model may be named by a path in someone's home."""


def write(campaign: Campaign, folder: Path) -> int:
    count = 0
    for episode in campaign.episodes():
        (folder / f"{file_stem(episode)}.json").write_text(json.dumps(trajectory(episode), indent=1) + "\n")
        count += 1
    return count


def trajectory(episode: Episode) -> dict[str, Any]:
    plan, usage, source = episode.store.plan, episode.attempt.usage, rebuilt_from(episode)
    main, *others = threads(episode)
    embedded = [{"trajectory_id": f"thread-{n}", **_thread(episode, thread)} for n, thread in enumerate(others, 1)]
    return _given(
        **_thread(episode, main),
        session_id=f"{plan.digest[:12]}-{episode.id}",
        subagent_trajectories=embedded or None,
        notes=source and NOTES[source],
        final_metrics=_given(
            total_prompt_tokens=usage.input_tokens,
            total_completion_tokens=usage.output_tokens,
            total_cost_usd=usage.cost,
            total_steps=len(main.steps),
        ),
        extra={"ato": summary(episode), "report": episode.report, "rebuilt_from": source},
    )


def _thread(episode: Episode, thread: Thread) -> dict[str, Any]:
    plan, agent = episode.store.plan, episode.agent
    model = agent.model and _PATHS.text(agent.model)
    version = plan.provenance.get(agent.name, {}).get("version", plan.version)
    return {
        "schema_version": "ATIF-v1.8",
        "agent": _given(name=agent.name, version=version, model_name=model, tool_definitions=thread.tools or None),
        "steps": [{"step_id": number, **_step(step)} for number, step in enumerate(thread.steps, 1)],
    }


def _step(step: ConversationStep) -> dict[str, Any]:
    results = [{"source_call_id": call.id, "content": call.result} for call in step.calls if call.result is not None]
    return _given(
        source=step.source,
        timestamp=datetime.fromtimestamp(step.time, UTC).isoformat() if step.time else None,
        message=step.message,
        reasoning_content=step.reasoning or None,
        tool_calls=[_call(call) for call in step.calls] or None,
        observation={"results": results} if results else None,
    )


def _call(call: StepCall) -> dict[str, Any]:
    """The format has arguments as an object, so those that are not one go under `text`."""
    parsed = bodies.parse_json(call.arguments)
    arguments = parsed if isinstance(parsed, dict) else {"text": call.arguments}
    return {"tool_call_id": call.id, "function_name": call.tool, "arguments": arguments}


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
