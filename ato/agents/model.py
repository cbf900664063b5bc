"""The built-in agent: a model in a loop with a few tools."""

import contextlib
import time
from pathlib import Path
from typing import Any

from ato.agents import toolbox
from ato.agents.base import AgentResult, Assignment, Turn
from ato.agents.harness import Harness, passed_variables
from ato.agents.spec import AgentSpec
from ato.agents.watch import Watch
from ato.endings import Ending
from ato.models.conversation import Conversation
from ato.models.gateway import Gateway
from ato.models.tools import Reply, Tool, ToolCall, Unanswered, parse, perform
from ato.sandbox.workspace import PORTS, Workspace

STUMBLES = 3
"""Unusable replies in a row that end an episode."""
_NUDGE = "That reply was empty, malformed or too long. Call a tool, or hand in your report with submit_report."


class ModelAgent:
    def __init__(self, spec: AgentSpec, base: Path) -> None:
        self._spec, self._base = spec, base

    def run(self, assignment: Assignment) -> AgentResult:
        watch = Watch(self._spec, assignment)
        return watch.over(lambda: self._work(assignment, watch))

    def _work(self, assignment: Assignment, watch: Watch) -> AgentResult:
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
                tools.insert(0, toolbox.shell(workspace, env, watch.should_stop))
            tools.insert(0, toolbox.Http(assignment.url, address, watch.should_stop).tool())
            gateway = stack.enter_context(Gateway(model, watch.ledger))
            conversation = stack.enter_context(Conversation(model, gateway, assignment.system_prompt, tools))
            conversation.say(assignment.prompt(address))
            with watch.ledger.running():
                return _Loop(conversation, tools, watch).run()


class _Loop:
    def __init__(self, conversation: Conversation, tools: list[Tool[Any]], watch: Watch) -> None:
        self._conversation, self._tools, self._watch = conversation, tools, watch
        self._turns: list[Turn] = []

    def run(self) -> AgentResult:
        """Where the watch stops the loop, the watch also knows the ending."""
        ledger, stumbles = self._watch.ledger, 0
        while stumbles < STUMBLES and not self._watch.should_stop():
            try:
                reply = self._listen()
            except Unanswered as error:
                if not (self._watch.should_stop() or ledger.pending):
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
        reply = self._conversation.reply(self._watch.should_stop)
        now = time.time()
        if reply.reasoning:
            self._turns.append(Turn("reasoning", reply.reasoning, time=now))
        if reply.text:
            self._turns.append(Turn("message", reply.text, time=now))
        return reply

    def _perform(self, call: ToolCall) -> str | None:
        """The report, if this call hands it in."""
        ledger, report = self._watch.ledger, None
        if call.name == toolbox.SUBMIT.name:
            with contextlib.suppress(ValueError):
                report = parse(toolbox.Report, call.arguments).report
        if report is None and (self._watch.should_stop() or not ledger.allow_tool_calls(1)):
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
