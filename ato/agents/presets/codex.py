"""Codex, through `codex exec --json`."""

import json
from typing import Any

from ato.agents.launch import Launch, LaunchContext
from ato.agents.presets.base import HAND_IN, EventPreset
from ato.records.transcript import Turn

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
    _closing_message = ""
    _started: frozenset[str] = frozenset()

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
            self.add(Turn("output", str(event["message"])))
        elif kind in ("item.started", "item.completed"):
            self._read_item(event["item"], completed=kind == "item.completed")

    def _read_item(self, item: dict[str, Any], *, completed: bool) -> None:
        kind, name = str(item["type"]), str(item["id"])
        if kind in ("agent_message", "reasoning", "error"):
            if completed and kind == "agent_message":
                self._closing_message = str(item["text"])
                self.add(Turn("message", self._closing_message))
            elif completed:
                self.add(
                    Turn("reasoning", str(item["text"]))
                    if kind == "reasoning"
                    else Turn("output", str(item["message"]))
                )
            return
        outcome = ("id", "type", "status", "aggregated_output", "exit_code", "result", "error")
        if name not in self._started:
            self._started |= {name}
            self.add(Turn("tool-call", json.dumps({key: item[key] for key in item if key not in outcome}), kind, name))
        if completed:
            result = item.get("aggregated_output", item.get("result") or item.get("error") or item.get("status", ""))
            self.add(Turn("tool-result", str(result), kind, name))
