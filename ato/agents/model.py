"""The built-in agent: a model in a loop with a few tools."""

import contextlib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from ato.agents import toolbox
from ato.agents.base import AgentResult, Assignment
from ato.agents.http_tool import HttpSession
from ato.agents.monitor import AgentMonitor
from ato.agents.workspace_agent import WorkspaceAgent
from ato.models.client.tools import Tool, require_extra
from ato.models.gateway.gateway import Gateway
from ato.sandbox.workspace import PORTS


class ModelAgent(WorkspaceAgent):
    def check(self, private: Collection[Path]) -> None:
        assert self.spec.model_spec
        require_extra(self.spec.model_spec)
        if self.spec.shell:
            super().check(private)

    def work(self, assignment: Assignment, monitor: AgentMonitor) -> AgentResult:
        spec, model = self.spec, self.spec.model_spec
        assert model
        require_extra(model)
        # These need the extra, which a machine that only plans or reads a campaign may lack.
        from ato.agents.model_loop import ModelLoop
        from ato.models.client.conversation import Conversation

        # The tool maps this address to the proxy, so the prompt is the same in every episode.
        address = f"http://127.0.0.1:{PORTS[0]}"
        shells = []
        with contextlib.ExitStack() as stack:
            if spec.shell:
                workspace = stack.enter_context(self.workspace([assignment.url]))
                monitor.stop_at_caps(workspace)
                address = workspace.addresses[0]
                env = workspace.environment(self.folders) | self.passed_variables() | {"TARGET_URL": address}
                env |= {name: value.replace("{url}", address) for name, value in spec.env.items()}
                shells.append(toolbox.shell(workspace, env, monitor.should_stop))
            http = HttpSession(assignment.url, address, monitor.should_stop)
            tools: list[Tool[Any]] = [*http.tools(), *shells, toolbox.decoder(http.fill), toolbox.SUBMIT]
            gateway = stack.enter_context(Gateway(model, monitor.ledger))
            conversation = stack.enter_context(Conversation(model, gateway, assignment.system_prompt, tools))
            loop = ModelLoop(conversation, tools, http, monitor)
            with monitor.running():
                result = loop.run(assignment.prompt(address))
        # Each vendor's library spells the tools' schemas in its own way, so the gateway says what was sent.
        opening = [turn for turn in gateway.transcript() if turn.kind in ("system", "tools") and turn.thread == 0]
        return replace(result, transcript=(*opening, *result.transcript))
