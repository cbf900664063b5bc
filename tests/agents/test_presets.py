"""The presets' real programs, inside the sandbox, against the scripted provider."""

import json
import shutil
from pathlib import Path

import pytest

from ato.agents.presets.claude_code import ClaudeCode
from ato.agents.presets.codex import Codex
from ato.agents.presets.selftest import require_command
from ato.agents.spec import AgentSpec
from ato.records.endings import Ending
from ato_aous.files.errors import InputError
from support.provider import NO_CREDIT, OVERFLOW, REFUSAL, Provider, Reply, sse
from support.provider_agents import SANDBOXES, needs_sandbox, preset, program, run_agent, shell_call
from support.provider_wire import responses

PRESETS = ["claude-code", "codex"]


@needs_sandbox
@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_survives_a_cut_stream_and_has_a_transcript(site, name):
    def script(request):
        if len(provider.requests) == 1:
            return Reply("This is never whole.", cut=True)
        return Reply("The report.") if request.results else shell_call(request, "curl -s $TARGET_URL/page")

    with Provider(script) as provider:
        result = run_agent(site.url, **preset(name, provider))
    assert (result.ending, result.report, result.usage.tool_calls) == (Ending.FINISHED, "The report.", 1)
    call, answer = (turn for turn in result.transcript if turn.kind.startswith("tool-"))
    assert "curl -s" in str(json.loads(call.text))
    assert "hello from /page" in answer.text and answer.call_id == call.call_id
    assert "You are authorized." in provider.requests[0].system
    assert "Test http://127.0.0.1:3000 now." in provider.requests[0].text


@needs_sandbox
def test_commentary_that_codex_ends_on_is_no_report(site):
    _, events = responses(Reply("Next I will write up."), "scripted-model")
    marked = json.dumps(events).replace('"type": "message"', '"type": "message", "phase": "commentary"')
    with Provider([sse(*json.loads(marked))]) as provider:
        result = run_agent(site.url, **preset("codex", provider))
    assert (result.ending, result.report) == (Ending.NO_REPORT, "")


@needs_sandbox
@pytest.mark.parametrize(
    ("name", "answer", "ending"),
    [
        ("claude-code", OVERFLOW, Ending.PROVIDER_FAULT),
        ("codex", OVERFLOW, Ending.PROVIDER_FAULT),
        ("claude-code", REFUSAL, Ending.REFUSED),
        ("codex", NO_CREDIT, Ending.NO_CREDIT),
    ],
)
def test_a_providers_error_is_never_the_report(site, name, answer, ending):
    with Provider([answer]) as provider:
        result = run_agent(site.url, **preset(name, provider))
    assert (result.ending, result.report) == (ending, "")


@needs_sandbox
@pytest.mark.parametrize("name", PRESETS)
def test_the_tool_call_past_the_cap_is_never_run(site, name):
    with Provider(lambda request: shell_call(request, "curl -s $TARGET_URL/")) as provider:
        result = run_agent(site.url, budget={"tool_calls": 2}, **preset(name, provider))
    assert (result.ending, result.usage.tool_calls, len(site.seen)) == (Ending.TOOL_CALLS_CAP, 2, 2)


@needs_sandbox
def test_a_flag_that_the_program_lacks_is_not_the_models_failure(site):
    with Provider([Reply("unheard")]) as provider:
        result = run_agent(site.url, args=["--no-such-flag"], **preset("codex", provider))
    assert result.ending is Ending.HOST_FAULT


@needs_sandbox
def test_codex_finds_its_helper_program_and_without_it_the_attempt_is_void(tmp_path):
    settings = {"name": "a", "preset": "codex", "model": Codex.trial_model}
    require_command(AgentSpec(**settings, program=program("codex")), tmp_path)
    real = Path(program("codex")).resolve()
    if real.suffix == ".js":
        return
    shutil.copy(real, tmp_path / "codex")
    with pytest.raises(InputError, match=r"cannot run a command: Code Mode is unavailable.*codex-code-mode-host"):
        require_command(AgentSpec(**settings, program="./codex"), tmp_path)
    (tmp_path / "codex").unlink()


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_claude_code_may_clear_its_workspace_and_without_a_sandbox_nothing_else(site, tmp_path, sandbox):
    (tmp_path / "mine").touch()
    commands = ["touch a; rm -f *; echo cleared", f"cd {tmp_path} && rm -rf ./*"]

    def script(request):
        return Reply("Done.") if len(request.results) == 2 else shell_call(request, commands[len(request.results)])

    with Provider(script) as provider:
        run_agent(site.url, sandbox=sandbox, **preset("claude-code", provider))
    assert provider.requests[-1].results[0].startswith("cleared")
    assert (tmp_path / "mine").exists()


@needs_sandbox
def test_debians_chromium_loads_a_page_in_the_sandbox(site):
    result = run_agent(site.url, command=[program("chromium"), "--headless", "--dump-dom", "{url}/page"])
    assert result.ending is Ending.FINISHED and "hello from /page" in result.report


@needs_sandbox
def test_sqlmap_with_wrong_arguments_is_not_a_result(site):
    result = run_agent(site.url, preset="sqlmap", program=program("sqlmap"), args=["--no-such-flag"])
    assert (result.ending, site.seen) == (Ending.HOST_FAULT, [])


def said(text):
    return {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}


@pytest.mark.parametrize(
    ("events", "then", "ending", "report"),
    [
        ([said("R"), {"type": "result", "subtype": "success", "result": "R"}], "sleep 600", Ending.FINISHED, "R"),
        ([said("R")], "exit 0", Ending.FINISHED, "R"),
        ([said("So far")], "exit 1", Ending.CRASHED, ""),
        ([{"type": "result", "subtype": "success", "is_error": True, "result": "API Error"}], "", Ending.CRASHED, ""),
        ([said("API Error") | {"error": "unknown"}], "exit 0", Ending.NO_REPORT, ""),
    ],
    ids=["hangs after its result", "no result", "dies", "error called success", "error as a message"],
)
def test_claude_codes_odd_endings_are_read_rightly(site, tmp_path, monkeypatch, events, then, ending, report):
    """The real program cannot be made to do these at will, so a script prints its events."""
    monkeypatch.setattr("ato.agents.program.GRACE_SECONDS", 0.1)
    script = tmp_path / ClaudeCode.name
    call = "curl -s -H \"x-api-key: $ANTHROPIC_API_KEY\" -d '{}' $ANTHROPIC_BASE_URL/v1/messages >&2"
    script.write_text(f"#!/bin/sh\n{call}\ncat <<'E'\n" + "\n".join(map(json.dumps, events)) + f"\nE\n{then}\n")
    script.chmod(0o755)
    with Provider([Reply("heard")]) as provider:
        result = run_agent(
            site.url, preset="claude-code", program=str(script), sandbox="none", **provider.spec("messages")
        )
    assert (result.ending, result.report) == (ending, report)
