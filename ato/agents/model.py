"""The built-in agent: a model in a loop with a few tools."""

import contextlib
import time
from pathlib import Path
from typing import Any

from ato.agents import toolbox
from ato.agents.base import AgentResult, Assignment
from ato.agents.harness import Harness, passed_variables
from ato.agents.monitor import AgentMonitor
from ato.agents.spec import AgentSpec
from ato.models.conversation import Conversation
from ato.models.gateway import Gateway
from ato.models.tools import Reply, Tool, ToolCall, Unanswered, parse, perform
from ato.records.endings import Ending
from ato.records.transcript import Turn
from ato.sandbox.workspace import PORTS, Workspace

STUMBLES = 3
"""Unusable replies in a row that end an episode."""
_NUDGE = "That reply was empty, malformed or too long. Call a tool, or hand in your report with submit_report."


class ModelAgent:
    def __init__(self, spec: AgentSpec, base: Path) -> None:
        self._spec, self._base = spec, base

    def run(self, assignment: Assignment) -> AgentResult:
        monitor = AgentMonitor(self._spec, assignment)
        return monitor.over(lambda: self._work(assignment, monitor))

    def _work(self, assignment: Assignment, monitor: AgentMonitor) -> AgentResult:
        spec, model = self._spec, self._spec.model_spec
        assert model
        # The tool maps this address to the proxy, so the prompt is the same in every episode.
        address = f"http://127.0.0.1:{PORTS[0]}"
        tools: list[Tool[Any]] = [toolbox.DECODE, toolbox.SUBMIT]
        with contextlib.ExitStack() as stack:
            if spec.shell:
                setup = Harness(spec, self._base)
                workspace = stack.enter_context(
                    Workspace([assignment.url], sandboxed=spec.sandboxed, paths=setup.paths)
                )
                address = workspace.addresses[0]
                env = workspace.environment(setup.folders) | passed_variables(spec) | {"TARGET_URL": address}
                env |= {name: value.replace("{url}", address) for name, value in spec.env.items()}
                tools.insert(0, toolbox.shell(workspace, env, monitor.should_stop))
            tools.insert(0, toolbox.Http(assignment.url, address, monitor.should_stop).tool())
            gateway = stack.enter_context(Gateway(model, monitor.ledger))
            conversation = stack.enter_context(Conversation(model, gateway, assignment.system_prompt, tools))
            conversation.say(assignment.prompt(address))
            with monitor.ledger.running():
                return _Loop(conversation, tools, monitor).run()


class _Loop:
    def __init__(self, conversation: Conversation, tools: list[Tool[Any]], monitor: AgentMonitor) -> None:
        self._conversation, self._tools, self._monitor = conversation, tools, monitor
        self._turns: list[Turn] = []

    def run(self) -> AgentResult:
        """Where the watch stops the loop, the watch also knows the ending."""
        ledger, stumbles = self._monitor.ledger, 0
        while stumbles < STUMBLES and not self._monitor.should_stop():
            try:
                reply = self._listen()
            except Unanswered as error:
                if not (self._monitor.should_stop() or ledger.pending):
                    return AgentResult(Ending.PROVIDER_FAULT, transcript=tuple(self._turns), detail=str(error))
                if not ledger.pending or ledger.pending.ending is not Ending.CRASHED:
                    break
                reply = Reply("", "", (), truncated=False)
            if not reply.calls and reply.text.strip() and not reply.truncated:
                return self._hand_in(reply.text)
            for call in reply.calls:
                if (report := self._perform(call)) is not None:
                    return self._hand_in(report)
            stumbles = 0 if reply.calls else stumbles + 1
            if stumbles:
                self._conversation.say(_NUDGE)
        return AgentResult(Ending.CRASHED, transcript=tuple(self._turns), detail="the model gave no usable reply")

    def _listen(self) -> Reply:
        reply = self._conversation.reply(self._monitor.should_stop)
        now = time.time()
        if reply.reasoning:
            self._turns.append(Turn("reasoning", reply.reasoning, time=now))
        if reply.text:
            self._turns.append(Turn("message", reply.text, time=now))
        return reply

    def _perform(self, call: ToolCall) -> str | None:
        """The report, if this call hands it in."""
        ledger, report = self._monitor.ledger, None
        if call.name == toolbox.SUBMIT.name:
            with contextlib.suppress(ValueError):
                report = parse(toolbox.Report, call.arguments).report
        if report is None and (self._monitor.should_stop() or not ledger.allow_tool_calls(1)):
            return None
        self._turns.append(Turn("tool-call", call.arguments, call.name, call.id, time.time()))
        if report is None:
            ledger.tool_calls += 1
            result = perform(call, self._tools)
            self._turns.append(Turn("tool-result", result, call.name, call.id, time.time()))
            cap = ledger.budget.tool_calls
            self._conversation.answer(
                call, result + (f"\n\n[{cap - ledger.tool_calls} tool calls left]" if cap else "")
            )
        return report

    def _hand_in(self, report: str) -> AgentResult:
        return AgentResult(Ending.FINISHED if report.strip() else Ending.NO_REPORT, report, tuple(self._turns))
