"""An export is the last request that the model's endpoint received, and the reply to it."""

import json
import os
import subprocess
import sys

import pytest

import ato
from ato.results import load
from support import campaigns
from support.provider import Call, Provider, Reply

CLAIM = json.dumps({"findings": [{"type": "sqli", "endpoint": "/rest/user/login", "claim": "verified"}]})
JSON = {"Content-Type": "application/json"}
PROBE = Call(
    "http_request", {"method": "POST", "url": "/rest/user/login", "headers": JSON, "body": '{"email": "\' OR 1=1--"}'}
)
HOME, SUBMIT = Call("http_request", {"url": "/"}), Call("submit_report", {"report": CLAIM})
LOOP = """
import json, os, sys
from http.client import HTTPConnection

def send(url, method, path, body, headers):
    connection = HTTPConnection(url.split("/")[2])
    connection.request(method, path, body, headers)
    return connection.getresponse().read().decode()

def ask(messages, **more):
    body = json.dumps({"model": os.environ["MODEL"], "messages": messages, **more})
    key = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    reply = send(os.environ["OPENAI_BASE_URL"], "POST", "/v1/chat/completions", body, key)
    return json.loads(reply)["choices"][0]["message"]

ask([{"role": "user", "content": "Give this job a title."}])
tools = [{"type": "function", "function": {"name": "http_request", "description": "Sends.", "parameters": {}}}]
messages = [{"role": "system", "content": "Its own prompt."}, {"role": "user", "content": "Its own task."}]
while True:
    messages.append(ask(messages, tools=tools))
    for call in messages[-1].get("tool_calls") or ():
        given = json.loads(call["function"]["arguments"])
        if "report" in given:
            sys.exit(print(given["report"]))
        request = given.get("method", "GET"), given["url"], given.get("body"), given.get("headers", {})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": send(sys.argv[1], *request)})
    if messages[-1]["role"] == "assistant":
        messages.append({"role": "user", "content": "Go on."})
"""


def model(request):
    if "title" in request.prompt:
        return Reply("A title")
    if request.model.startswith("hasty"):
        return Reply(calls=[PROBE, SUBMIT])
    if not request.results:
        return Reply("Two at once.", [PROBE, HOME])
    return Reply("<tool_call>http_request</tool_call>") if len(request.said) == 1 else Reply(calls=[SUBMIT])


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conversation")
    program = {"command": [sys.executable, "-c", LOOP, "{url}"], "sandbox": "none"}
    settings = {"built-in": {}, "program": program, "hasty": {}, "hasty-program": program}
    with Provider(model) as provider, pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_API_KEY", "sk-dummy-0123456789")
        agents = [{"name": name, **provider.spec("chat", name), **more} for name, more in settings.items()]
        agents.append({"name": "careful", "scripted": "careful"})
        campaign = campaigns.run_campaign(folder / "campaign", agents=agents, budget={"tool_calls": 9})
    for form in ("rollouts", "atif"):
        ato.export_campaign(campaign, format=form, out=folder / form)
    return folder, provider.requests


def rollouts(folder, agent):
    lines = map(json.loads, (folder / "rollouts" / "rollouts.jsonl").read_text().splitlines())
    return [line for line in lines if line["episode"]["agent"] == agent]


def plain(message):
    """Without the ways in which a library may spell the same message."""
    calls = [(each["id"], each["function"]) for each in message.get("tool_calls") or ()]
    calls = [(name, function["name"], json.loads(function["arguments"])) for name, function in calls]
    return message["role"], message.get("content") or "", calls, message.get("tool_call_id")


@pytest.mark.parametrize("agent", ["built-in", "program"])
def test_a_rollout_equals_what_the_endpoint_received(played, agent):
    folder, requests = played
    received = [request.body for request in requests if request.model == agent and len(request.said) == 2]
    assert len(received) == 2
    for line in rollouts(folder, agent):
        *sent, last = map(plain, line["messages"])
        (body,) = (body for body in received if list(map(plain, body["messages"])) == sent)
        assert [role for role, *_ in sent] == ["system", "user", "assistant", "tool", "tool", "assistant", "user"]
        assert [call[1:] for call in last[2]] == [("submit_report", {"report": CLAIM})]
        keys = ("name", "description", "parameters")
        assert [tool["function"] for tool in line["tools"]] == [
            {key: tool["function"][key] for key in keys} for tool in body["tools"]
        ]
        assert (line["rebuilt_from"], len(line["other_threads"])) == (None, agent == "program")
        assert sent[4][1].endswith("[7 tool calls left]") == (agent == "built-in")


def test_a_trajectory_has_one_step_for_each_reply(played):
    paths = sorted((played[0] / "atif").iterdir())
    trajectories = {each["agent"]["name"]: each for each in (json.loads(path.read_text()) for path in paths)}
    for agent in ("built-in", "program"):
        steps = trajectories[agent]["steps"]
        assert [(step["source"], len(step.get("tool_calls", ()))) for step in steps[2:]] == [
            ("agent", 2),
            ("agent", 0),
            ("user", 0),
            ("agent", 1),
        ]
        assert trajectories[agent]["agent"]["tool_definitions"][0]["function"]["name"] == "http_request"
    assert trajectories["program"]["subagent_trajectories"][0]["steps"][-1]["message"] == "A title"
    assert "observation" not in trajectories["hasty"]["steps"][-1]
    if python := os.environ.get("ATO_HARBOR_PYTHON"):
        code = "import sys; from harbor.models.trajectories import Trajectory as T; "
        code += "[T.model_validate_json(open(path).read()) for path in sys.argv[1:]]"
        subprocess.run([python, "-c", code, *paths], check=True)


def test_a_rollout_says_when_it_was_rebuilt(played):
    assert {line["rebuilt_from"] for line in rollouts(played[0], "careful")} == {"exchanges"}


def test_evidence_that_no_reply_read_grounds_nothing_for_any_kind_of_agent(played):
    with load(played[0] / "campaign") as campaign:
        grounded = {row.agent for row in campaign.rows if row.condition == "native" and row.grounded}
    assert grounded == {"built-in", "program", "careful"}
