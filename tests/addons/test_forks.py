import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from ato_addons import forks
from support import children

DESCRIBE = "support.children:describe"
OWNER = """
import os, sys, time
sys.path[:] = sys.argv[1:]
from ato_addons import forks
child = forks.spawn("support.children:breed")
grandchild = child.wait_ready()
if not os.fork():
    sys.stdin.read()  # A fork of the owner that outlives it.
    os._exit(0)
print(child.pid, grandchild, os.getsid(child.pid), flush=True)
time.sleep(600)
"""


def ends(pid):
    deadline = time.monotonic() + 60
    try:
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.01)
    except psutil.NoSuchProcess:
        pass
    return True


def test_each_child_starts_from_the_warm_state_and_sees_nothing_of_another():
    for payload in ("first", "second"):
        with forks.spawn(DESCRIBE, payload, preload=["support.children:warm_up"]) as child:
            assert child.wait_ready()["marks"] == ["warm", payload]


def test_a_child_gets_no_secret_and_is_outside_the_terminals_session(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-secret")
    with forks.spawn(DESCRIBE, preload=["json"]) as child:
        seen = child.wait_ready()
        assert psutil.Process(seen["server"]).num_threads() == 1
    assert "dummy-secret" not in str(seen["environment"])
    assert seen["session"] != os.getsid(0)


def test_the_exit_status_is_the_code_or_minus_the_signal():
    with forks.spawn("support.children:leave", 3) as child:
        assert child.wait(60) == child.poll() == child.kill() == 3
    for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT):
        with forks.spawn(DESCRIBE) as child:
            child.wait_ready()
            assert child.poll() is None
            os.kill(child.pid, number)
            child.wait(60)
        assert child.poll() == -number


@pytest.mark.parametrize(
    ("entry", "timeout", "message"),
    [
        ("support.children:fail", 60, "ValueError: no luck"),
        ("support.children:hang", 0.01, "not ready after 0.01 s"),
        ("no_such_module:main", 60, "No module named 'no_such_module'"),
    ],
)
def test_a_child_that_never_gets_ready_says_why_and_is_gone(entry, timeout, message):
    with forks.spawn(entry, "no luck") as child:
        with pytest.raises(forks.ChildError, match=message):
            child.wait_ready(timeout)
        assert child.poll() is not None


def test_threads_spawn_at_once_and_their_children_outlive_them():
    with ThreadPoolExecutor(8) as pool:
        spawned = list(pool.map(lambda number: forks.spawn(DESCRIBE, number), range(24)))
    assert [child.wait_ready()["marks"] for child in spawned] == [[number] for number in range(24)]
    assert [child.poll() for child in spawned] == [None] * 24
    for child in spawned:
        child.close()


def test_a_daemonic_process_can_spawn():
    context = multiprocessing.get_context("spawn")
    results = context.Queue()
    worker = context.Process(target=children.spawn_and_report, args=(results,), daemon=True)
    worker.start()
    assert results.get(timeout=60) == ["nested"]
    worker.join()


def test_server_child_and_grandchild_die_with_an_owner_that_is_killed():
    command = [sys.executable, "-c", OWNER, *sys.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        pids = [int(pid) for pid in owner.stdout.readline().split()]
        owner.kill()
        assert [ends(pid) for pid in pids] == [True] * 3


@pytest.mark.parametrize("preload", [["csv"], ["support.children:forget_prctl"]])
def test_children_die_with_their_server_and_the_next_gets_a_new_one(preload):
    with forks.spawn(DESCRIBE, preload=preload) as child:
        server = child.wait_ready()["server"]
        os.kill(server, signal.SIGKILL)
        assert child.wait(60) == -signal.SIGKILL
        assert ends(child.pid)
    with forks.spawn(DESCRIBE, preload=preload) as child:
        assert child.wait_ready()["server"] != server


def test_a_child_that_is_dropped_is_killed():
    child = forks.spawn(DESCRIBE)
    pid = child.pid
    del child
    assert ends(pid)


def test_a_process_uses_the_server_that_it_adopts_until_that_one_dies():
    adopter = """
import os, signal, socket, sys
sys.path[:] = sys.argv[3:]
from ato_addons import forks
forks.adopt(socket.socket(fileno=int(sys.argv[1])), sys.argv[2], preload=["json"])
for _ in range(2):
    with forks.spawn(sys.argv[2], preload=["json"]) as child:
        server = child.wait_ready()["server"]
        print(server)
        os.kill(server, signal.SIGKILL)
        child.wait()
"""
    with forks.spawn(DESCRIBE, preload=["json"]) as child:
        ours = child.wait_ready()["server"]
    with forks.share(DESCRIBE, preload=["json"]) as shared:
        command = [sys.executable, "-c", adopter, str(shared.fileno()), DESCRIBE, *sys.path]
        first, second = map(int, subprocess.check_output(command, pass_fds=[shared.fileno()]).split())
    assert first == ours != second
