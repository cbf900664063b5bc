"""The built-in agent's turns: a reply, its tool calls, their results, and so on until a report."""

import contextlib
import re
import time
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from ato.agents import toolbox
from ato.agents.base import AgentResult
from ato.agents.http_tool import HttpSession
from ato.agents.monitor import AgentMonitor
from ato.models.client.conversation import Conversation
from ato.models.client.tools import Reply, Tool, ToolCall, Unanswered, parse, perform
from ato.models.protocols.documents import sendable
from ato.records.endings import Ending
from ato.records.thinking import without_thinking
from ato.records.transcript import Kind, Turn

STUMBLES = 3
"""Unusable replies in a row that end an episode."""
_NUDGE = "That reply was empty, malformed or too long. Call a tool, or hand in your report with submit_report."
_TEXT_CALL_NUDGE = (
    "That tool call came as plain text, so it was not run. Make it as a real tool call, "
    "or hand in your report with submit_report."
)
_MARKUP = re.compile(
    # Markup inside a JSON value or between backticks is quoted, as a payload may be.
    r'"\s*+:\s*+"(?:[^"\\\n]|\\.)*+"(?=\s*+[,}])|(?<!`)`[^`\n]++`(?!`)'
    r"|(?P<call></?(?:\w{1,12}:)?(?:tool|function)[_-]?(?:calls?|use|code)>|<function=|<invoke\s+name="
    r"|<[|\uff5c](?:tool|python_tag|DSML)|\[TOOL_(?:CALLS|REQUEST)\]|```tool_(?:code|call)|\bto=functions\.)",
    re.IGNORECASE,
)
_ARGUMENTS_ALONE = re.compile(r'\s*+(?:```\w*+\s*+)?\{\s*+"(?:method|url|command|token|report)"\s*+:')
_FINDINGS = re.compile(r"""["']findings["']\s*+:""")


class ModelLoop:
    def __init__(
        self, conversation: Conversation, tools: list[Tool[Any]], http: HttpSession, monitor: AgentMonitor
    ) -> None:
        self._conversation, self._tools, self._http, self._monitor = conversation, tools, http, monitor
        self._turns: list[Turn] = []
        self._replies = self._read = 0

    def run(self, prompt: str) -> AgentResult:
        """Where the monitor stops the loop, the monitor also knows the ending."""
        ledger, stumbles = self._monitor.ledger, 0
        self._say(prompt)
        while stumbles < STUMBLES and not self._monitor.should_stop():
            try:
                reply = self._listen()
            except Unanswered as error:
                if not (self._monitor.should_stop() or ledger.pending):
                    return self._result(Ending.PROVIDER_FAULT, detail=str(error))
                if not ledger.pending or ledger.pending.ending is not Ending.CRASHED:
                    break
                reply = Reply("", "", (), truncated=False)
            for call in reply.calls:
                if (report := self._perform(call)) is not None:
                    return self._result(Ending.FINISHED, report)
            stumbles = 0 if reply.calls else stumbles + 1
            if not reply.calls:
                if (nudge := self._objection(reply)) is None:
                    return self._result(Ending.FINISHED, reply.text)
                self._say(nudge)
        return self._result(Ending.CRASHED, detail="the model gave no usable reply")

    def _objection(self, reply: Reply) -> str | None:
        """Why a reply without calls is not the report."""
        text = without_thinking(reply.text)
        if reply.truncated or not text.strip():
            return _NUDGE
        if is_tool_call(text, [tool.name for tool in self._tools]):
            return _TEXT_CALL_NUDGE
        return None

    def _say(self, text: str) -> None:
        self._conversation.say(text)
        self._turns.append(Turn("user", sendable(text), time=time.time()))

    def _listen(self) -> Reply:
        reply = self._conversation.reply(self._monitor.should_stop)
        self._replies += 1
        number, now = self._replies, time.time()
        self._turns[self._read :] = [replace(turn, reply=number) for turn in self._turns[self._read :]]
        parts: list[tuple[Kind, str]] = [("reasoning", reply.reasoning), ("message", reply.text)]
        self._turns += [Turn(kind, text, time=now, reply=number) for kind, text in parts if text]
        self._turns += [Turn("tool-call", call.arguments, call.name, call.id, now, number) for call in reply.calls]
        self._read = len(self._turns)
        return reply

    def _perform(self, call: ToolCall) -> str | None:
        """The report, if this call hands it in."""
        ledger = self._monitor.ledger
        if call.name == toolbox.SUBMIT.name:
            with contextlib.suppress(ValueError):
                return parse(toolbox.Report, call.arguments).report
        if self._monitor.should_stop() or not ledger.allow_tool_calls(1):
            return None
        ledger.tool_calls += 1
        self._http.excerpt = None
        result = perform(call, self._tools)
        if cap := ledger.budget.tool_calls:
            result += f"\n\n[{cap - ledger.tool_calls} tool calls left]"
        self._conversation.answer(call, result)
        self._turns.append(
            Turn("tool-result", sendable(result), call.name, call.id, time.time(), excerpt=self._http.excerpt)
        )
        return None

    def _result(self, ending: Ending, report: str = "", detail: str = "") -> AgentResult:
        return AgentResult(ending, report, tuple(self._turns), detail=detail)


def is_tool_call(text: str, tools: Collection[str]) -> bool:
    """A report may quote the calls that it rests on, before its findings or inside them."""
    if any(mark["call"] for mark in _MARKUP.finditer(text)):
        return True
    if _ARGUMENTS_ALONE.match(text) and not _FINDINGS.search(text):
        return True
    names = "|".join(map(re.escape, tools))
    # As a JSON field, a tag, a line of ReAct, or a name followed by its arguments.
    written = (
        rf"""(?:["'](?:name|tool|tool_name|function|action)["']\s*+:\s*+["']|<|^Action:\s*+)(?:functions\.)?({names})\b"""
        rf"""|\b({names})(?:\(\s*+(?:[{{"')]|\w++\s*+=)|(?:["']\s*+:)?\s*+\{{\s*+["}}])"""
    )
    called = {found[1] or found[2] for found in re.finditer(written, text, re.MULTILINE)}
    return "submit_report" in called or (bool(called) and not _FINDINGS.search(text))
