"""Claude Code, in print mode with its event stream."""

from typing import Any

from ato.agents.base import AgentResult
from ato.agents.launch import Launch, LaunchContext
from ato.agents.presets.base import HAND_IN, EventPreset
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
            if event["type"] == "assistant":
                is_error = bool(event.get("error")) or message.get("model") == "<synthetic>"
                self._read_message(message["content"], is_error)

    def conclude(self, finished: Finished, written: str | None) -> AgentResult:
        if not self.done and finished.code == 0:
            # The final event is sometimes missing from a run that went well.
            self.done, self.answer = True, self._closing_message
        return super().conclude(finished, written)

    def _read_message(self, blocks: list[dict[str, Any]], is_error: bool) -> None:
        texts = [str(block["text"]) for block in blocks if block["type"] == "text"]
        if is_error:
            self.output += texts
        elif texts and blocks[-1]["type"] == "text":
            self._closing_message = texts[-1]
