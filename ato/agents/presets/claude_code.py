"""Claude Code, in print mode with its event stream."""

import json
from typing import Any

from ato.agents.base import AgentResult
from ato.agents.launch import Launch, LaunchContext
from ato.agents.presets.base import HAND_IN, EventPreset
from ato.records.transcript import Turn
from ato.sandbox.workspace import Finished

TOOLS = "Bash,Read,Write,Edit"
# The gateway decides when a provider has taken too long. Timers in JavaScript hold less than 2**31 milliseconds.
_PATIENCE = str(86_400_000)


class ClaudeCode(EventPreset):
    name = "claude"
    install = "npm install -g @anthropic-ai/claude-code"
    _closing_message = ""

    def launch(self, context: LaunchContext) -> Launch:
        model = context.values["model"]
        argv = [self.program, "--print", "--output-format", "stream-json", "--verbose", "--model", model]
        # --tools says which tools exist; --allowedTools only spares them the question that nobody could answer.
        argv += ["--tools", TOOLS, "--allowedTools", TOOLS, "--permission-mode", "dontAsk"]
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
            "ANTHROPIC_DEFAULT_HAIKU_MODEL": model,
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
            is_error = bool(event.get("error")) or message.get("model") == "<synthetic>"
            for block in _blocks(message["content"]):
                self._read_block(block, by_model=event["type"] == "assistant" and not is_error)

    def conclude(self, finished: Finished, written: str | None) -> AgentResult:
        if not self.done and finished.code == 0:
            # The final event is sometimes missing from a run that went well.
            self.done, self.answer = True, self._closing_message
        return super().conclude(finished, written)

    def _read_block(self, block: dict[str, Any], *, by_model: bool) -> None:
        if block["type"] == "text":
            self.add(Turn("message" if by_model else "output", str(block["text"])))
            self._closing_message = str(block["text"]) if by_model else ""
        elif block["type"] == "thinking" and block["thinking"]:
            self.add(Turn("reasoning", str(block["thinking"])))
        elif block["type"] == "tool_use":
            self._closing_message = ""
            self.add(Turn("tool-call", json.dumps(block["input"]), str(block["name"]), str(block["id"])))
        elif block["type"] == "tool_result":
            text = "\n".join(str(part.get("text", "")) for part in _blocks(block.get("content") or ""))
            self.add(Turn("tool-result", text, call_id=str(block["tool_use_id"])))


def _blocks(content: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
