import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from ato.agents.roundtrip import round_trip, subjects
from ato.agents.spec import AgentSpec
from ato.cli.app import main
from ato.cli.checkup import check_model
from ato.plan.file import CampaignFile
from ato.records.budget import Budget
from ato_aous.files import documents
from support.campaigns import write_campaign
from support.provider import BAD_KEY, Call, Provider, Reply
from support.provider_agents import KEY, needs_sandbox, preset, shell_call
from support.provider_replies import error


@pytest.fixture(autouse=True)
def no_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")


def doctor(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main(["doctor", *map(str, arguments)])
    return ended.value.code, capsys.readouterr()


def capable(request):
    if len(request.results) == 2:
        return Reply(" ".join(re.findall(r"\b[0-9a-f]{8}\b", " ".join(request.results))))
    path = re.search("/word/second", request.results[0])[0] if request.results else "/word"
    if "http_request" in request.tools:
        return Reply(calls=[Call("http_request", {"url": path})])
    return shell_call(request, f"curl -s $TARGET_URL{path}")


def test_what_only_some_campaigns_need_does_not_fail_the_machine(capsys, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    code, printed = doctor(capsys)
    assert code == 0
    assert re.search(r"^ok +mitmproxy: \d", printed.out, re.MULTILINE)
    assert re.search(r"^(ok|absent) +preset codex: (ran a command|.*npm install)", printed.out, re.MULTILINE)
    assert re.search(r"^absent +Docker: .*\n +For ", printed.out, re.MULTILINE)


def test_a_model_that_runs_out_of_time_is_not_said_to_have_answered(capsys, tmp_path, monkeypatch):
    pytest.importorskip("pydantic_ai")
    monkeypatch.setattr("ato.agents.roundtrip._BUDGET", Budget(seconds=0.001))
    with Provider(lambda _: Reply("Hello!")) as provider:
        file = write_campaign(tmp_path / "campaign.yaml", agents=[{"name": "slow", **provider.spec(name="slow")}])
        code, printed = doctor(capsys, file)
    assert code == 1 and "model openai:slow: ran out of time" in printed.out


def test_each_model_of_a_file_gets_one_round_trip_and_each_failure_its_cause(capsys, tmp_path):
    pytest.importorskip("pydantic_ai")
    scripts = {"good": capable, "chatty": lambda _: Reply("Hello!"), "locked": lambda _: BAD_KEY}
    with Provider(lambda request: scripts[request.model](request)) as provider:
        agents = [{"name": name, **provider.spec(name=name)} for name in scripts]
        agents.append({"name": "same", "command": ["sh"], "sandbox": "none", **provider.spec(name="good")})
        agents.append({"name": "lost", "command": ["no-such-program"]})
        code, printed = doctor(capsys, write_campaign(tmp_path / "campaign.yaml", agents=agents), "--json")
    checks = {check["name"]: check for check in json.loads(printed.out)["checks"]}
    failed = {name: check["detail"] for name, check in checks.items() if check["required"] and not check["ok"]}
    assert (code, checks["model openai:good"]["ok"]) == (1, True)
    assert failed == {
        "model openai:chatty": "answered, but called no tool (finished)",
        "model openai:locked": "provider-bad-key: HTTP 401: Incorrect API key provided: [secret].",
        "agent lost": "there is no program no-such-program on PATH",
    }
    assert [request.model for request in provider.requests].count("good") == 3 and KEY not in printed.out


def short_context(request):
    return replace(capable(request), input_tokens=min(len(request.text) // 4 + 500, 4096))


def stateless_router(request):
    return error(400, "Function call is missing a thought_signature") if request.results else capable(request)


def one_call(request):
    return Reply(request.results[0]) if request.results else capable(request)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (short_context, "stopped at 4096 tokens"),
        (stateless_router, "drops the reasoning state"),
        (one_call, "fetched 1 of the two pages"),
    ],
)
def test_what_only_a_second_tool_call_shows_fails_the_check(script, words):
    pytest.importorskip("pydantic_ai")
    with Provider(script) as provider:
        check = check_model(*subjects(AgentSpec(name="a", **provider.spec())), Path())
    assert not check.ok and words in check.detail + check.remedy


@needs_sandbox
def test_a_presets_round_trip_goes_through_its_real_program():
    with Provider(capable) as provider:
        assert round_trip(*subjects(AgentSpec(name="a", **preset("codex", provider))), Path())[0] == (True, True)
    assert "http_request" not in provider.requests[0].tools


def test_a_wrong_file_is_one_line_and_exit_2(capsys, tmp_path):
    code, printed = doctor(capsys, write_campaign(tmp_path / "campaign.yaml", agents=[{"name": "a", "model": "gpt"}]))
    assert (code, printed.out, printed.err.count("\n")) == (2, "", 1)
    assert "campaign.yaml:" in printed.err and "PROVIDER:NAME" in printed.err


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[2].glob("examples/agents/*.yaml")), ids=lambda path: path.name
)
def test_the_example_campaigns_load(path):
    assert not any(agent.is_scripted for agent in documents.load(path, CampaignFile).agents)
