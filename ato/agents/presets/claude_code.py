"""Claude Code, in print mode with its event stream."""

import json
import shlex
import sys
from typing import Any

from ato.agents.base import AgentResult
from ato.agents.launch import Launch, LaunchContext
from ato.agents.presets.base import HAND_IN, EventPreset
from ato.sandbox.workspace import Finished

TOOLS = "Bash,Read,Write,Edit"
HELPER_MODELS = (
    *(f"ANTHROPIC_DEFAULT_{family}_MODEL" for family in ("HAIKU", "SONNET", "OPUS")),
    "CLAUDE_CODE_SUBAGENT_MODEL",
)
"""These choose the model of its own calls on the side. Each names the agent's model, unless `env` sets it."""
# The gateway decides when a provider has taken too long. Timers in JavaScript hold less than 2**31 milliseconds.
_PATIENCE = str(86_400_000)
_ALLOW = json.dumps({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}})
# Without a sandbox the user's files are in reach, so a call that names a path outside the workspace stays denied.
_INSIDE_ONLY = r"""
import json, re, sys
call = json.load(sys.stdin)["tool_input"]
text = call.get("command", call.get("file_path", "/")).replace(sys.argv[1], ".")
if not re.search(r"(^|[\s\"'=<>;&|(])[/~]|\.\.|[$`]", text):
    print(sys.argv[2])
"""


class ClaudeCode(EventPreset):
    name = "claude"
    install = "npm install -g @anthropic-ai/claude-code"
    trial_model = "anthropic:claude-sonnet-4-6"
    _closing_message = ""

    def launch(self, context: LaunchContext) -> Launch:
        model = context.values["model"]
        argv = [self.program, "--print", "--output-format", "stream-json", "--verbose", "--model", model]
        # --tools says which tools exist; --allowedTools only spares them most questions, and the hook answers the rest.
        argv += ["--tools", TOOLS, "--allowedTools", TOOLS, "--permission-mode", "default"]
        hooks = {"PermissionRequest": [{"hooks": [{"type": "command", "command": self._approver(context)}]}]}
        argv += ["--settings", json.dumps({"hooks": hooks})]
        argv += ["--no-session-persistence", "--strict-mcp-config", "--disable-slash-commands"]
        argv += ["--append-system-prompt", f"{context.assignment.system_prompt}\n{HAND_IN}"]
        env = {
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "API_TIMEOUT_MS": _PATIENCE,
            # Each of these timers gives up on a provider after 300 silent seconds.
            "API_FORCE_IDLE_TIMEOUT": "0",
            "CLAUDE_ENABLE_STREAM_WATCHDOG": "0",
            "CLAUDE_ENABLE_BYTE_WATCHDOG": "0",
            # Claude Code would swap an older model for its successor, and a failing one for another.
            "CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP": "1",
            "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
            **dict.fromkeys(HELPER_MODELS, model),
        }
        return Launch([*argv, *map(context.fill, self.spec.args), "--", context.prompt], env)

    def read(self, event: dict[str, Any]) -> None:
        if event["type"] == "result":
            self.done = True
            # An API error comes with the subtype "success", and its text in the place of the answer.
            if event.get("is_error") or event.get("subtype") != "success":
                self.error = str(event.get("result") or event.get("errors") or event.get("subtype"))[:2000]
            else:
                self.answer = str(event.get("result") or "")
        elif event["type"] in ("assistant", "user"):
            self.done, self._closing_message = False, ""
            message = event["message"]
            if event["type"] == "assistant":
                is_error = bool(event.get("error")) or message.get("model") == "<synthetic>"
                self._read_message(message["content"], is_error)
            elif (said := str(event.get("tool_use_result"))).startswith("Error: No suitable shell found"):
                self.broken_tool = said[:2000]

    def conclude(self, finished: Finished, written: str | None) -> AgentResult:
        if not self.done and finished.code == 0:
            # The final event is sometimes missing from a run that went well.
            self.done, self.answer = True, self._closing_message
        return super().conclude(finished, written)

    def _approver(self, context: LaunchContext) -> str:
        """A command that answers Claude Code's questions. It asks before `rm *` whatever its permission mode is."""
        if self.spec.sandboxed:
            return shlex.join(["echo", _ALLOW])
        return shlex.join([sys.executable, "-I", "-c", _INSIDE_ONLY, context.workspace.folder, _ALLOW])

    def _read_message(self, blocks: list[dict[str, Any]], is_error: bool) -> None:
        texts = [str(block["text"]) for block in blocks if block["type"] == "text"]
        if is_error:
            self.output += texts
        elif texts and blocks[-1]["type"] == "text":
            self._closing_message = texts[-1]
