"""The built-in agent's turns: a reply, its tool calls, their results, and so on until a report."""

import contextlib
import time
from dataclasses import replace
from typing import Any

from ato.agents import toolbox
from ato.agents.base import AgentResult
from ato.agents.http_tool import HttpSession
from ato.agents.monitor import AgentMonitor
from ato.agents.replies import holds_findings, is_remark, is_tool_call
from ato.labels.form import form_problem
from ato.models.client.conversation import Conversation
from ato.models.client.tools import Reply, Tool, ToolCall, Unanswered, parse, perform
from ato.models.protocols.documents import sendable
from ato.records.endings import Ending
from ato.records.thinking import without_thinking
from ato.records.transcript import Excerpt, Kind, Turn

STUMBLES = 3
"""Unusable replies in a row that end an episode."""
RETURNS = 3
"""How often `submit_report` returns a report for its form. The next one is taken as it is."""
_NUDGE = "That reply was empty, malformed or too long. Call a tool, or hand in your report with submit_report."
_TEXT_CALL_NUDGE = (
    "That tool call came as plain text, so it was not run. Make it as a real tool call, "
    "or hand in your report with submit_report."
)
_RETURNED = "The report was not accepted, since {}. Correct that, and hand in the whole report with submit_report."
_NO_REPORT = "That reply is no report, since {}. Go on with the test, or hand in the whole report with submit_report."


class ModelLoop:
    def __init__(
        self, conversation: Conversation, tools: list[Tool[Any]], http: HttpSession, monitor: AgentMonitor
    ) -> None:
        self._conversation, self._tools, self._http, self._monitor = conversation, tools, http, monitor
        self._turns: list[Turn] = []
        self._replies = self._read = self._returns = 0
        self._wants_findings = True
        """A prompt of the user's own may ask for prose alone."""
        self._returned = ""
        """The report that was last returned for its form. It stands if no better one comes."""
        self._prose = ""
        """The longest plain reply since the last tool call that may have been meant as the report."""

    def run(self, prompt: str) -> AgentResult:
        """Where the monitor stops the loop, the monitor also knows the ending."""
        ledger, stumbles = self._monitor.ledger, 0
        self._wants_findings = holds_findings(prompt)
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
            if reply.calls:
                stumbles, self._prose = 0, ""
            elif (nudge := self._objection(reply)) is None:
                return self._result(Ending.FINISHED, reply.answer)
            else:
                stumbles += 1
                self._say(nudge)
        kept = self._returned or self._prose
        if kept and stumbles == STUMBLES:
            return self._result(Ending.FINISHED, kept)
        return self._result(Ending.CRASHED, kept, detail="the model gave no usable reply")

    def _objection(self, reply: Reply) -> str | None:
        """Why a reply without calls is not the report."""
        text = without_thinking(reply.text)
        if reply.truncated or not text.strip():
            return _NUDGE
        if is_tool_call(text, [tool.name for tool in self._tools]):
            return _TEXT_CALL_NUDGE
        if is_remark(without_thinking(reply.answer)):
            return _NO_REPORT.format("it is only markup or a remark on the way")
        if not (self._wants_findings and (problem := form_problem(reply.answer))):
            return None
        self._prose = max(reply.answer, self._prose, key=len)
        return _NO_REPORT.format(problem)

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
                return self._hand_in(call, parse(toolbox.Report, call.arguments).report)
        if self._monitor.should_stop() or not ledger.allow_tool_calls(1):
            return None
        ledger.tool_calls += 1
        self._http.excerpt = None
        result = perform(call, self._tools)
        if cap := ledger.budget.tool_calls:
            result += f"\n\n[{cap - ledger.tool_calls} tool calls left]"
        self._answer(call, result, self._http.excerpt)
        return None

    def _hand_in(self, call: ToolCall, report: str) -> str | None:
        if not (self._wants_findings and (problem := form_problem(report))):
            return report
        if not is_remark(without_thinking(report)):
            self._returned = report
        if self._returns == RETURNS:
            return self._returned
        self._returns += 1
        self._answer(call, f"Error: {_RETURNED.format(problem)}")
        return None

    def _answer(self, call: ToolCall, result: str, excerpt: Excerpt | None = None) -> None:
        self._conversation.answer(call, result)
        self._turns.append(Turn("tool-result", sendable(result), call.name, call.id, time.time(), excerpt=excerpt))

    def _result(self, ending: Ending, report: str = "", detail: str = "") -> AgentResult:
        return AgentResult(ending, report, tuple(self._turns), detail=detail)
