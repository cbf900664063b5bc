"""Signals go only to descendants of the test's own process."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from ato.records.endings import Ending
from ato.sandbox import bubblewrap
from support.provider_agents import marker, needs_sandbox, run_agent

HOLD = """
import http.client, sys
held = [http.client.HTTPConnection(sys.argv[1][7:], timeout=60) for _ in range(int(sys.argv[2]))]
for connection in held:
    connection.connect()
for connection in held[::-20]:
    connection.request("GET", "/")
    assert connection.getresponse().read() == b"hello from /"
print(len(held))
"""


def own_sleeper(mark):
    for _ in range(6000):
        for process in psutil.Process().children(recursive=True):
            try:
                if process.cmdline() == ["sleep", mark]:
                    return process
            except psutil.Error:
                continue
        time.sleep(0.01)
    raise AssertionError("the agent did not start")


def disturbed(site, script, number, times_out=False):
    """Signals the script's `sleep`. A stopped one then meets its time limit."""
    mark, sent = marker(), []

    def must_stop():
        return Ending.SECONDS_CAP if sent and times_out else None

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run_agent, site.url, command=["sh", "-c", script.format(mark)], must_stop=must_stop)
        victim = own_sleeper(mark)
        victim.send_signal(number)
        while times_out and victim.status() != psutil.STATUS_STOPPED:
            time.sleep(0.01)
        sent.append(number)
        return running.result()


def in_own_process(site, prelude="", **settings):
    code = (
        f"import resource; from support.provider_agents import run_agent; {prelude or 'pass'}\n"
        f"result = run_agent({site.url!r}, **{settings!r})\n"
        "import json; print(json.dumps([result.ending, result.report, result.detail]))"
    )
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[1]), *sys.path[1:]])}
    return subprocess.Popen([sys.executable, "-c", code], env=env, stdout=subprocess.PIPE)


@needs_sandbox
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP])
def test_a_signal_from_outside_voids_the_attempt(site, monkeypatch, number):
    monkeypatch.setattr("ato.sandbox.workspace.STOPPED_SECONDS", 0.1)
    result = disturbed(site, "exec sleep {}", number)
    assert (result.ending, result.signalled) == (Ending.HOST_FAULT, False) and "from outside" in result.detail


@needs_sandbox
@pytest.mark.parametrize(
    ("script", "ending", "signalled"),
    [
        ("kill -KILL $$", Ending.CRASHED, False),
        ("sh -c 'kill -KILL 0'; sleep 600", Ending.CRASHED, False),
        ("kill -SEGV $$", Ending.CRASHED, False),
        ("kill -STOP $$", Ending.SECONDS_CAP, False),
        ("kill -TERM $$", Ending.CRASHED, True),
        ("sleep 600 & kill $!; wait; echo report", Ending.FINISHED, False),
    ],
)
def test_an_agents_own_signal_does_not_void_its_episode(site, script, ending, signalled):
    budget = {"seconds": 1} if ending is Ending.SECONDS_CAP else None
    result = run_agent(site.url, command=["sh", "-c", script], budget=budget)
    assert (result.ending, result.signalled) == (ending, signalled)


@needs_sandbox
@pytest.mark.parametrize(
    ("script", "number", "ending"),
    [
        ("sleep {}; exit $?", signal.SIGKILL, Ending.CRASHED),
        ("exec 2>&-; sleep {}; exit $((384 - $?))", signal.SIGKILL, Ending.CRASHED),
        ("exec 3>&2 2>&-; sleep {}; echo Got SIGTERM, leaving >&3; exit 1", signal.SIGTERM, Ending.CRASHED),
        ("sleep {}; true", signal.SIGTERM, Ending.NO_REPORT),
        ("sleep {}; true", signal.SIGSTOP, Ending.SECONDS_CAP),
    ],
)
def test_a_signal_to_one_of_its_children_flags_the_episode(site, script, number, ending):
    result = disturbed(site, script, number, times_out=ending is Ending.SECONDS_CAP)
    assert (result.ending, result.signalled) == (ending, True)


@pytest.mark.parametrize(
    ("command", "missing"),
    [
        ([sys.executable, "-S", "-c", "import subprocess; subprocess.run(['absent'])"], True),
        ([sys.executable, "-S", "-m", "absent"], True),
        ([sys.executable, "-S", "-c", "import ctypes; ctypes.CDLL('libabsent.so')"], True),
        (["sh", "-c", "env absent || exit 1"], True),
        ([sys.executable, "-S", "-c", "open('absent')"], False),
    ],
)
def test_a_missing_program_or_library_is_told_from_the_agents_own_crash(site, command, missing):
    assert ("absent" in run_agent(site.url, command=command, sandbox="none").missing_tool) is missing


def test_a_run_frozen_past_its_budget_is_void(site):
    mark = marker()
    with in_own_process(site, command=["sh", "-c", f"sleep {mark}"], sandbox="none", budget={"seconds": 3}) as owner:
        own_sleeper(mark)
        owner.send_signal(signal.SIGSTOP)
        time.sleep(3.1)
        owner.send_signal(signal.SIGCONT)
        ending, _, detail = json.load(owner.stdout)
    assert ending == Ending.HOST_FAULT and "frozen" in detail


@needs_sandbox
@pytest.mark.skipif(0 <= resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 4096, reason="ulimit -Hn is below 4096")
def test_a_sandboxed_agent_holds_1000_connections(site):
    result = run_agent(site.url, command=[str(bubblewrap.python()), "-c", HOLD, "{url}", "1000"])
    assert (result.ending, result.report) == (Ending.FINISHED, "1000\n")


@pytest.mark.parametrize(
    ("sandbox", "hard", "connections", "ending"),
    [
        ("none", 512, 100, Ending.FINISHED),
        ("none", 64, 100, Ending.HOST_FAULT),
        pytest.param("bubblewrap", 64, 100, Ending.HOST_FAULT, marks=needs_sandbox),
    ],
)
def test_a_low_limit_on_open_files_is_raised_or_else_named(site, sandbox, hard, connections, ending):
    command = [sys.executable, "-c", HOLD, "{url}", str(connections)]
    prelude = f"resource.setrlimit(resource.RLIMIT_NOFILE, (64, {hard}))"
    with in_own_process(site, prelude, command=command, sandbox=sandbox) as owner:
        ended, report, detail = json.load(owner.stdout)
    assert ended == ending
    assert report == "100\n" if ending is Ending.FINISHED else "allows 64 open files, so raise ulimit -n" in detail
