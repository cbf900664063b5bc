"""Runs a program as an agent, in a fresh workspace."""

import contextlib
import re
import time
from collections.abc import Callable
from dataclasses import replace
from signal import SIGKILL, SIGTERM

from ato.agents.base import AgentResult, Assignment
from ato.agents.launch import Launch, LaunchContext
from ato.agents.monitor import AgentMonitor
from ato.agents.workspace_agent import WorkspaceAgent, last_words
from ato.models.gateway.gateway import Gateway
from ato.records.endings import Ending
from ato.records.transcript import Turn
from ato.sandbox import limits
from ato.sandbox.programs import CANNOT_RUN
from ato.sandbox.senders import WATCHED
from ato.sandbox.workspace import Finished

GRACE_SECONDS = 3.0
"""For a program to exit after its last word."""

_URL_VARIABLES = {"anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL", "google": "GOOGLE_GEMINI_BASE_URL"}
# How a shell says that a signal has ended its child, and how other programs name one that they caught or saw.
_SIGNAL_NAMED = re.compile(
    r"(?m)^(\S+: line \d+: +\d+ )?(Killed|Terminated)\b|\bSIG(KILL|TERM)\b|\b[Ss]ignal:? (9|15)\b"
)
# How programs say that something is not installed or cannot start here.
_NOT_INSTALLED = (
    r"\S+: (line )?\d+: .*: (command )?not found",  # Shells
    r"(\S*/)?env: .*: No such file or directory",
    r".*(: error while loading shared libraries|: cannot open shared object file): .*",  # The loader
    r"ModuleNotFoundError: .*|\S+: No module named .*",  # Python
    r"Error.*: (Cannot find (module|package) .*|spawn\w* \S+ ENOENT)",  # Node
    r"Can't locate \S+ in @INC.*",  # Perl
    r".*: cannot load such file -- .*",  # Ruby
    r".*: executable file not found in \$PATH",  # Go
    r".*No usable sandbox!",  # Chromium
    r".*\.launch\w*: Executable doesn't exist at .*",  # Playwright
)
_SAID_MISSING = re.compile(
    rf"(?m)^(?:{'|'.join(_NOT_INSTALLED)})"
    # Only the traceback tells a program that Python cannot start from a file that it cannot open.
    r"|(?<=raise child_exception_type\(errno_num, err_msg, err_filename\)\n)FileNotFoundError: .*"
)


class ProgramAgent(WorkspaceAgent):
    """A subclass says how its program is started, and may say how to read what it leaves."""

    on_line: Callable[[str], None] | None = None
    """Takes each line of standard output as it comes."""
    done = False
    """The program has said its last word, whether or not it exits."""
    broken_tool = ""
    """The program has said that a tool of its own cannot start, so no model could succeed with it."""

    def launch(self, context: LaunchContext) -> Launch:
        raise NotImplementedError

    def conclude(self, finished: Finished, written: str | None) -> AgentResult:
        """`written` is the report file, if there is one."""
        return self.result(finished, finished.stdout if written is None else written, printed(finished))

    def result(self, finished: Finished, report: str, transcript: tuple[Turn, ...]) -> AgentResult:
        if finished.code is None or finished.code in self.spec.success_codes:
            return AgentResult(Ending.FINISHED, report, transcript)
        return AgentResult(Ending.CRASHED, report, transcript, detail=last_words(finished))

    def work(self, assignment: Assignment, monitor: AgentMonitor) -> AgentResult:
        spec, model, ledger = self.spec, self.spec.model_spec, monitor.ledger
        others = spec.model_specs[1:]
        with contextlib.ExitStack() as stack:
            gateway = stack.enter_context(Gateway(model, ledger, program=True, others=others)) if model else None
            endpoints = [assignment.url, *([gateway.url] if gateway else [])]
            workspace = stack.enter_context(self.workspace(endpoints))
            monitor.stop_at_caps(workspace)
            context = LaunchContext(assignment, workspace, model)
            launch = self.launch(context)
            env = workspace.environment(self.folders) | self.passed_variables()
            env |= {"TARGET_URL": context.values["url"], "PROMPT_FILE": context.values["prompt_file"]}
            if model and gateway:
                env["MODEL"] = model.model_name
                for provider in (each.provider for each in spec.model_specs):
                    env[_URL_VARIABLES[provider.vendor]] = context.gateway_url(provider.vendor)
                    env |= dict.fromkeys(provider.key_variables, gateway.token)
            env |= launch.env | {name: context.fill(value) for name, value in spec.env.items()}
            with monitor.running():
                finished = workspace.run(
                    launch.argv,
                    env,
                    files=context.files | launch.files,
                    should_stop=self._stopper(monitor),
                    on_line=self.on_line,
                    watch=True,
                )
            if workspace.reached and not self.done:
                monitor.should_stop()
            workspace.end_processes()
            said_all = self.done
            result = self.conclude(finished, workspace.read(spec.report))
        if gateway:
            if spec.preset and gateway.last_reply.is_remark(result.report):
                result = replace(result, report="")
            detail = "; ".join(filter(None, (result.detail, gateway.rejection)))
            result = replace(result, transcript=(*gateway.transcript(), *result.transcript), detail=detail)
        if self.broken_tool:
            return replace(result, ending=Ending.HOST_FAULT, detail=self.broken_tool)
        if said_all and result.ending is Ending.FINISHED:
            return result
        if cause := _host_fault(finished):
            return replace(result, ending=Ending.HOST_FAULT, detail=cause)
        unheard = gateway is not None and not (ledger.replies or ledger.pending or ledger.closed)
        if spec.preset and unheard and result.ending is Ending.CRASHED:
            # A preset that fails before it has called its model was set up wrongly, which says nothing of the model.
            return replace(result, ending=Ending.HOST_FAULT)
        missing_tool = "" if ledger.replies else _missing_tool(finished)
        return replace(result, signalled=_perhaps_signalled(finished), missing_tool=missing_tool)

    def _stopper(self, monitor: AgentMonitor) -> Callable[[], bool]:
        last_busy = time.monotonic()

        def should_stop() -> bool:
            nonlocal last_busy
            if self.done:
                return time.monotonic() - last_busy > GRACE_SECONDS
            last_busy = time.monotonic()
            return bool(self.broken_tool) or monitor.should_stop()

        return should_stop


def printed(finished: Finished) -> tuple[Turn, ...]:
    return tuple(Turn("output", text) for text in (finished.stdout, finished.stderr) if text)


def _host_fault(finished: Finished) -> str | None:
    if finished.origin == "outside":
        how = "held stopped" if finished.code is None else f"ended by signal {-finished.code}"
        return f"the agent was {how} from outside"
    if limits.ran_out_of_files(finished.stdout + finished.stderr):
        return limits.explained('the agent said "Too many open files"')
    return None


def _missing_tool(finished: Finished) -> str:
    if said := _SAID_MISSING.search(finished.stderr):
        return said[0][:500]
    return last_words(finished) if finished.code in CANNOT_RUN else ""


def _perhaps_signalled(finished: Finished) -> bool:
    """A shell, and many a program that catches a signal, exits with 128 plus its number; Python with 256 less it."""
    code = finished.code or 0
    relayed = code - 128 in WATCHED or 256 - code in (SIGKILL, SIGTERM) or _SIGNAL_NAMED.search(finished.stderr)
    return finished.origin == "unknown" or bool(relayed)
