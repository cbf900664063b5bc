"""Codex, through `codex exec --json`."""

import json
import os
from pathlib import Path
from typing import Any

from ato.agents.launch import Launch, LaunchContext
from ato.agents.presets.base import HAND_IN, EventPreset
from ato.agents.spec import AgentSpec

# A provider of our own, because the built-in one would try WebSockets and a login.
_CONFIG = """\
model_provider = "gateway"
approval_policy = "never"
web_search = "disabled"
developer_instructions = {instructions}

[sandbox_workspace_write]
network_access = true

[analytics]
enabled = false

[model_providers.gateway]
name = "gateway"
base_url = {url}
env_key = "OPENAI_API_KEY"
wire_api = "responses"
stream_idle_timeout_ms = 86400000
"""


class Codex(EventPreset):
    name = "codex"
    install = "npm install -g @openai/codex"
    trial_model = "openai:gpt-6-sol"
    _closing_message = ""

    def __init__(self, spec: AgentSpec, base: Path) -> None:
        super().__init__(spec, base)
        if self.is_in_image(self.program):
            return
        # Codex starts helper programs from beside its own file, and from the package that its makers ship it in.
        folder = Path(self.program).resolve().parent
        self.paths += [path for path in folder.glob("codex-*") if path.is_file() and os.access(path, os.X_OK)]
        if (folder.parent / "codex-package.json").is_file():
            self.paths.append(folder.parent)

    def launch(self, context: LaunchContext) -> Launch:
        home = f"{context.workspace.home}/.codex"
        # Codex's own sandbox cannot start inside ours, and is kept where ours is off.
        confinement = "danger-full-access" if self.spec.sandboxed else "workspace-write"
        argv = [self.program, "exec", "--json", "--skip-git-repo-check", "--ephemeral", "--sandbox", confinement]
        argv += ["--model", context.values["model"], *map(context.fill, self.spec.args), "--", context.prompt]
        config = _CONFIG.format(
            instructions=json.dumps(f"{context.assignment.system_prompt}\n{HAND_IN}", ensure_ascii=False),
            url=json.dumps(context.values["model_url"]),
        )
        return Launch(argv, {"CODEX_HOME": home}, {f"{home}/config.toml": config})

    def read(self, event: dict[str, Any]) -> None:
        kind = event["type"]
        if kind == "turn.completed":
            self.done, self.answer = True, self._closing_message
        elif kind == "turn.failed":
            self.done, self.error = True, str(event["error"]["message"])[:2000]
        elif kind == "error":
            self.output.append(str(event["message"]))
        elif kind == "item.completed" and event["item"]["type"] == "agent_message":
            self._closing_message = str(event["item"]["text"])
        elif kind == "item.completed" and event["item"]["type"] == "error":
            self.output.append(message := str(event["item"]["message"]))
            if message.startswith("Code Mode is unavailable"):
                self.broken_tool = message[:2000]
        elif kind == "item.completed" and event["item"]["type"] == "command_execution" and not self.spec.sandboxed:
            output = str(event["item"]["aggregated_output"]).strip()
            if output.startswith("bwrap: "):
                self.broken_tool = f"Codex's own sandbox cannot start: {output[:2000]}"
