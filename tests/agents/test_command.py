import base64
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ato.records.endings import Ending
from support.provider import RATE_LIMIT, Failure, Provider, Reply
from support.provider_agents import KEY, SANDBOXES, marker, run_agent, sleepers

CALL = 'curl -s -H "Authorization: Bearer $OPENAI_API_KEY" -d "{}" {model_url}/chat/completions'


def shell(site, script, sandbox="none", **settings):
    return run_agent(site.url, command=["sh", "-c", script], sandbox=sandbox, **settings)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_a_command_gets_its_task_in_a_fresh_workspace_and_its_file_is_the_report(site, sandbox):
    script = "(ls -A . ~; curl -s {url}/page; echo; cat {system_prompt_file} {credentials_file}) > /dev/stderr"
    result = shell(site, f"{script}; echo noise; cp {{prompt_file}} report.md", sandbox)
    address = site.url if sandbox == "none" else "http://127.0.0.1:3000"
    assert (result.ending, result.report) == (Ending.FINISHED, f"Test {address} now.")
    listing, _, task = result.transcript[1].text.partition("hello from /page\nYou are authorized.")
    assert all(line.endswith(":") for line in listing.split())
    assert json.loads(task) == [{"name": "A", "email": "a@lab.test", "password": "password-of-a"}]


@pytest.mark.parametrize(
    ("script", "settings", "ending", "report"),
    [
        ("echo words", {}, Ending.FINISHED, "words\n"),
        ("cat", {}, Ending.NO_REPORT, ""),
        ("echo noise; : > report.md", {}, Ending.NO_REPORT, ""),
        ("echo found; exit 2", {}, Ending.CRASHED, "found\n"),
        ("echo found; exit 2", {"success_codes": [0, 2]}, Ending.FINISHED, "found\n"),
        ("mkdir out; echo deep > out/r.json", {"report": "out/r.json"}, Ending.FINISHED, "deep\n"),
        ("kill -SEGV $$", {}, Ending.CRASHED, ""),
        (r"printf 'a\377\000b'", {}, Ending.FINISHED, "a\udcff\0b"),
        ("mkfifo report.md; echo instead", {}, Ending.FINISHED, "instead\n"),
        ("url=mine; echo ${url} {other} {prompt}", {}, Ending.FINISHED, "mine {other} {prompt}\n"),
    ],
)
def test_how_a_command_ends_and_what_its_report_is(site, script, settings, ending, report):
    result = shell(site, script, **settings)
    assert (result.ending, result.report) == (ending, report)


def test_a_flood_on_both_streams_is_drained_and_only_its_ends_are_kept(site):
    result = shell(site, "head -c 20000000 /dev/zero >&2; echo first; head -c 20000000 /dev/zero; echo last")
    assert result.report.startswith("first") and result.report.endswith("last\n")
    assert len(result.report) < 9_000_000 and "bytes left out" in result.report


@pytest.mark.parametrize("sandbox", SANDBOXES)
@pytest.mark.parametrize("then", ["sleep 600", "exit 0"])
def test_a_detached_grandchild_is_gone_however_the_command_ends(site, sandbox, then):
    mark, seen = marker(), []

    def must_stop():
        if sleepers(mark):
            seen.append(True)
            site.released.set()
        return Ending.REQUESTS_CAP if seen and then != "exit 0" else None

    script = f"echo early > report.md; (setsid sleep {mark} &); curl -s {{url}}/hang; {then}"
    result = shell(site, script, sandbox, must_stop=must_stop)
    assert seen and not sleepers(mark)
    assert (result.ending, result.report) == (Ending.FINISHED if then == "exit 0" else Ending.REQUESTS_CAP, "early\n")


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_nothing_is_left_when_the_owner_is_killed(site, sandbox, tmp_path):
    mark = marker()
    settings = {"command": ["sh", "-c", f"(setsid sleep {mark} &); sleep 600"], "sandbox": sandbox}
    code = f"from support.provider_agents import run_agent; run_agent({site.url!r}, **{settings!r})"
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1]), "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", code], env=env) as owner:
        started = eventually(lambda: sleepers(mark))
        owner.send_signal(signal.SIGKILL)
    assert started
    assert eventually(lambda: not sleepers(mark) and not list(tmp_path.iterdir()))


def test_only_allowed_variables_are_passed_and_their_values_are_scrubbed(site, monkeypatch):
    monkeypatch.setenv("MY_LICENCE", "licence/value+123456")
    monkeypatch.setenv("UNLISTED", "1")
    script = 'env; printf "xx%s" "$MY_LICENCE" | base64; echo "$MY_LICENCE" >&2; exit 1'
    result = shell(site, script, pass_env=["MY_LICENCE"], env={"WHERE": "{url}/x"})
    names = {line.partition("=")[0] for line in result.report.splitlines()[:-1]} - {"PWD", "SHLVL", "_"}
    assert names == {"PATH", "HOME", "TMPDIR", "LANG", "TARGET_URL", "PROMPT_FILE", "MY_LICENCE", "WHERE"}
    assert f"WHERE={site.url}/x" in result.report and "MY_LICENCE=[secret]" in result.report
    assert "licence/value" not in repr(result)
    assert base64.b64encode(b"xxlicence/value+123456").decode() not in result.report


def test_a_key_that_an_unconfined_agent_finds_is_scrubbed_and_a_common_word_is_not(site, tmp_path, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "password")
    (tmp_path / "found").write_text(f"password {KEY}")
    assert shell(site, f"cat {tmp_path}/found").report == "password [secret]"


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_a_command_calls_its_model_through_the_gateway_and_is_metered(site, sandbox):
    with Provider([Reply("pong")]) as provider:
        result = shell(site, f"{CALL}; env", sandbox, price={"input": 1, "output": 5}, **provider.spec())
    assert "pong" in result.report and "[secret]" not in result.report and KEY not in result.report
    assert provider.requests[0].key == KEY
    assert (result.usage.input_tokens, result.usage.output_tokens) == (100, 10)
    assert result.usage.cost == pytest.approx(150e-6)


def test_waiting_for_a_provider_stops_the_clock(site):
    with Provider([Failure("rate-limit", retry_after=4), Reply("pong")]) as provider:
        result = shell(site, CALL, budget={"seconds": 3}, **provider.spec())
    assert result.ending is Ending.FINISHED
    assert result.usage.waited >= 4 and result.usage.seconds < 3


def test_a_command_that_gives_up_on_a_rate_limit_is_void_even_if_it_exits_cleanly(site):
    with Provider([Failure("rate-limit", retry_after=60)]) as provider:
        script = f"{CALL} & curl -s {{url}}/hang; echo gave up"

        def must_stop():
            if provider.requests and site.hanging.is_set():
                waits.append(None)
                if len(waits) > 10:
                    site.released.set()

        waits = []
        result = shell(site, script, must_stop=must_stop, **provider.spec())
    assert (result.ending, result.report) == (Ending.RATE_LIMITED, "")


def test_a_command_that_loops_on_a_spent_provider_is_stopped(site):
    with Provider([RATE_LIMIT]) as provider:
        result = shell(site, f"while :; do {CALL}; done", retries=1, **provider.spec())
    assert (result.ending, len(provider.requests)) == (Ending.RATE_LIMITED, 2)


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_a_script_is_found_beside_the_campaign_file(site, tmp_path, sandbox):
    script = tmp_path / "my agent.sh"
    script.write_text('#!/bin/sh\necho "got $1"\n')
    script.chmod(0o755)
    for command in (["sh", "my agent.sh", 5], ["sh", "-e", "-u", "my agent.sh", 5], ["./my agent.sh", 5]):
        assert run_agent(site.url, base=tmp_path, command=command, sandbox=sandbox).report == "got 5\n"


def test_a_program_that_vanished_is_the_hosts_fault(site):
    assert run_agent(site.url, command=["no-such-program"], sandbox="none").ending is Ending.HOST_FAULT


@pytest.mark.parametrize(
    ("printed", "ending", "report"),
    [
        ("Perhaps.</think>Nothing.", Ending.FINISHED, "Nothing."),
        ("<think>Perhaps.", Ending.FINISHED, "<think>Perhaps."),
    ],
)
def test_thinking_leaves_the_report_and_stays_in_the_transcript(site, printed, ending, report):
    result = shell(site, f"printf '{printed}' > report.md")
    assert (result.ending, result.report, [turn.text for turn in result.transcript]) == (ending, report, [printed])
