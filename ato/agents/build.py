"""Makes the agent that a campaign's entry describes."""

from pathlib import Path

from ato.agents.base import Agent
from ato.agents.command import CommandHarness
from ato.agents.function import Function
from ato.agents.harness import Harness
from ato.agents.presets.claude_code import ClaudeCode
from ato.agents.presets.codex import Codex
from ato.agents.presets.sqlmap import Sqlmap
from ato.agents.program import ProgramAgent
from ato.agents.spec import AgentSpec
from ato.models.tools import require_extra

_HARNESSES: dict[str, type[Harness]] = {
    "command": CommandHarness,
    "function": Function,
    "claude-code": ClaudeCode,
    "codex": Codex,
    "sqlmap": Sqlmap,
}


def harness(spec: AgentSpec, base: Path) -> Harness:
    return _HARNESSES[spec.preset or spec.kind](spec, base)


def build(spec: AgentSpec, base: Path) -> Agent:
    """`base` is the campaign file's folder. Scripted agents need their unit, so the episode builds those."""
    if spec.is_scripted:
        raise ValueError(f"{spec.name} is scripted")
    if spec.kind == "model" and spec.model_spec:
        require_extra(spec.model_spec)
        from ato.agents.model import ModelAgent

        return ModelAgent(spec, base)
    return ProgramAgent(spec, lambda: harness(spec, base))
