"""Agents in images, on a real engine. The image has a shell and curl, and neither Python nor Node."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pydantic import ValidationError

import ato_aous
from ato.agents.preflight import check
from ato.agents.spec import AgentSpec
from ato.plan.changes import continuation
from ato.records.endings import Ending
from ato_aous.files.errors import InputError
from support.images import image, own_containers
from support.provider import Call, Provider, Reply
from support.provider_agents import KEY, needs_sandbox, run_agent, web_server


@pytest.fixture(scope="module")
def tag(api):
    with image(api, ["curl"], changes=["ENV BAKED=in", 'ENTRYPOINT ["/absent"]']) as tag:
        yield tag


def test_an_agent_in_an_image_sees_its_own_files_the_proxy_and_nothing_else(api, tag, site, tmp_path):
    (tmp_path / "canary").write_text("chirp")
    units = Path(ato_aous.__file__).parent / "units"
    with web_server() as outside:
        (tmp_path / "agent.sh").write_text(f"""
            exec > report.md
            curl -s {outside.url}/a; curl -s {site.url}/b; curl -s $TARGET_URL/c; echo
            cat {tmp_path}/canary {units}/proof-oracle.yaml; touch $0 /.keeper/keeper.py || echo read-only
            kill -KILL 1; grep CapEff /proc/self/status; cat $PROMPT_FILE /etc/hostname; env; sleep 600 &
        """)
        settings = {"command": ["sh", "agent.sh"], "paths": [str(units.parents[1])]}
        result = run_agent(site.url, base=tmp_path, image=tag, **settings)
        assert outside.seen == []
    lines = result.report.splitlines()
    assert result.ending is Ending.FINISHED
    assert lines[:4] == ["hello from /c", "read-only", f"CapEff:\t{0:016}", "Test http://127.0.0.1:3000 now.lab"]
    assert {"BAKED=in", "HOME=/root", "PWD=/workspace"} <= set(lines) and KEY not in result.report
    assert own_containers(api) == []


@pytest.mark.parametrize("sandbox", ["docker", pytest.param("bubblewrap", marks=needs_sandbox)])
@pytest.mark.parametrize(
    ("script", "ending"),
    [
        ("tail /dev/zero", Ending.MEMORY_CAP),
        ("exec > filler; head -c 40M /dev/zero", Ending.DISK_CAP),
        ("while :; do sleep 600 & sleep 0.001; done", Ending.PROCESSES_CAP),
    ],
)
def test_reaching_its_own_cap_is_the_agents_ending_and_its_report_counts(request, site, sandbox, script, ending):
    settings = {"image": request.getfixturevalue("tag")} if sandbox == "docker" else {}
    command = ["sh", "-c", f"echo so far > report.md; {script}; sleep 600"]
    result = run_agent(site.url, command=command, memory_mb=64, disk_mb=16, processes=30, **settings)
    assert (result.ending, result.report, result.signalled) == (ending, "so far\n", False)


def test_the_built_in_agents_shell_runs_in_the_image_until_it_reaches_a_cap(tag, site):
    pytest.importorskip("pydantic_ai")
    commands = ["curl -s $TARGET_URL/$BAKED > kept", "cat kept", "tail /dev/zero"]
    with Provider([Reply(calls=[Call("shell", {"command": command})]) for command in commands]) as provider:
        result = run_agent(site.url, **provider.spec("chat"), shell=True, sandbox="docker", image=tag, memory_mb=64)
    assert provider.requests[-1].results[-1].startswith("hello from /in")
    assert (result.ending, len(provider.requests)) == (Ending.MEMORY_CAP, 3)


@pytest.mark.parametrize("action", ["kill", "pause"])
def test_the_engines_interference_voids_the_attempt(api, tag, site, action):
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run_agent, site.url, image=tag, command=["curl", "-s", "{url}/hang"])
        assert site.hanging.wait(60)
        getattr(api, action)(*own_containers(api))
        result = running.result()
    assert result.ending is Ending.HOST_FAULT and "from outside" in result.detail
    assert own_containers(api) == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"command": ["sh", "/app/absent.sh"]}, "no script /app/absent.sh in its image"),
        ({"preset": "sqlmap"}, "no program sqlmap in its image"),
    ],
)
def test_what_the_image_lacks_is_named_before_the_run(tag, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        check(AgentSpec(name="a", image=tag, **settings), tmp_path)


def test_a_report_that_the_image_already_holds_is_refused(api, tmp_path):
    with image(api, files={"workspace/report.md": "old"}) as tag, pytest.raises(InputError, match="pass for its"):
        check(AgentSpec(name="a", image=tag, command=["sh"]), tmp_path)


def test_a_report_counts_in_a_workspace_that_the_agent_has_made_again(api, site):
    with image(api, ["rm", "mkdir"]) as tag:
        script = "cd /; rm -r /workspace; mkdir /workspace; echo new > /workspace/report.md"
        assert run_agent(site.url, image=tag, command=["sh", "-c", script]).report == "new\n"


def test_the_plan_freezes_the_image_and_a_moved_tag_is_a_change(api, design):
    with image(api, files={"version": "1"}) as tag, image(api, files={"version": "2"}) as other:
        settings = {"target": "embedded", "agents": [{"name": "mine", "image": tag, "command": ["sh"]}]}
        plan, first = design(**settings).plan, api.inspect_image(tag)["Id"]
        assert (plan.agents[0].image, plan.agents[0].sandbox) == (first, "docker")
        api.tag(other, *tag.split(":"))
        [change] = continuation(plan, design(**settings), 1).changes
        assert change.startswith(f'agents.mine.image was "{first}"')


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"image": "a:1"}, 'needs the "command"'),
        ({"command": ["sh"], "sandbox": "docker"}, 'needs the "image"'),
        ({"command": ["sh"], "image": "a:1", "sandbox": "none"}, "does not go with that"),
        ({"model": "openai:m", "image": "a:1"}, "shell: true"),
        ({"command": ["sh"], "sandbox": "none", "memory_mb": 100}, "only a sandbox can keep"),
    ],
)
def test_settings_that_do_not_fit_together_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        AgentSpec(name="a", **settings)
