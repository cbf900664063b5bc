"""Runs a program as an agent, in a fresh workspace."""

import contextlib
import json
import time
from collections.abc import Callable
from dataclasses import asdict, replace

from ato.agents.base import AgentResult, Assignment
from ato.agents.harness import Harness, LaunchContext, passed_variables
from ato.agents.monitor import AgentMonitor
from ato.agents.spec import AgentSpec
from ato.models.gateway import Gateway
from ato.models.spec import ModelSpec
from ato.records.endings import Ending
from ato.sandbox.workspace import Workspace

GRACE_SECONDS = 3.0
"""For a program to exit after its last word."""

_URL_VARIABLES = {"anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL", "google": "GOOGLE_GEMINI_BASE_URL"}


class ProgramAgent:
    def __init__(self, spec: AgentSpec, harness: Callable[[], Harness]) -> None:
        self._spec, self._harness = spec, harness

    def run(self, assignment: Assignment) -> AgentResult:
        monitor = AgentMonitor(self._spec, assignment)
        return monitor.over(lambda: self._work(assignment, monitor))

    def _work(self, assignment: Assignment, monitor: AgentMonitor) -> AgentResult:
        spec, model, harness = self._spec, self._spec.model_spec, self._harness()
        with contextlib.ExitStack() as stack:
            gateway = stack.enter_context(Gateway(model, monitor.ledger, count_tool_calls=True)) if model else None
            endpoints = [assignment.url, *([gateway.url] if gateway else [])]
            workspace = stack.enter_context(Workspace(endpoints, sandboxed=spec.sandboxed, paths=harness.paths))
            context, files = _context(assignment, workspace, model)
            launch = harness.launch(context)
            env = workspace.environment(harness.folders) | passed_variables(spec)
            env |= {"TARGET_URL": context.values["url"], "PROMPT_FILE": context.values["prompt_file"]}
            if model and gateway:
                env |= {"MODEL": model.model_name, _URL_VARIABLES[model.provider.vendor]: context.values["model_url"]}
                env |= dict.fromkeys(model.provider.key_variables, gateway.token)
            env |= launch.env | {name: context.fill(value) for name, value in spec.env.items()}
            with monitor.ledger.running():
                finished = workspace.run(
                    launch.argv,
                    env,
                    files=files | launch.files,
                    should_stop=_stopper(harness, monitor),
                    on_line=harness.on_line,
                )
            workspace.end_processes()
            result = harness.conclude(finished, workspace.read(spec.report))
        if gateway and gateway.rejection:
            result = replace(result, detail="; ".join(filter(None, (result.detail, gateway.rejection))))
        ledger = monitor.ledger
        unheard = gateway is not None and not (ledger.replies or ledger.pending or ledger.closed)
        if spec.preset and unheard and result.ending is Ending.CRASHED:
            # A preset that fails before it has called its model was set up wrongly, which says nothing of the model.
            return replace(result, ending=Ending.HOST_FAULT)
        return result


def _context(
    assignment: Assignment, workspace: Workspace, model: ModelSpec | None
) -> tuple[LaunchContext, dict[str, str]]:
    url = workspace.addresses[0]
    prompt = assignment.prompt(url)
    values = {
        "url": url,
        "prompt": prompt,
        "prompt_file": f"{workspace.task}/prompt.md",
        "system_prompt_file": f"{workspace.task}/system.md",
        "credentials_file": f"{workspace.task}/credentials.json",
    }
    if model:
        version = "/v1" if model.provider.vendor == "openai" else ""
        values |= {"model": model.model_name, "model_url": workspace.addresses[1] + version}
    files = {
        values["prompt_file"]: prompt,
        values["system_prompt_file"]: assignment.system_prompt,
        values["credentials_file"]: json.dumps([asdict(user) for user in assignment.identities], indent=1),
    }
    return LaunchContext(assignment, workspace, prompt, values), files


def _stopper(harness: Harness, monitor: AgentMonitor) -> Callable[[], bool]:
    last_busy = time.monotonic()

    def should_stop() -> bool:
        nonlocal last_busy
        if harness.done:
            return time.monotonic() - last_busy > GRACE_SECONDS
        last_busy = time.monotonic()
        return monitor.should_stop()

    return should_stop
