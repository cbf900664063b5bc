"""Many connections, many proxies, and too few file descriptors."""

import contextlib
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from ato.targets import resolve
from ato_addons.descriptors import raise_limit
from ato_addons.log import read_log
from support.rawhttp import Client, ask, get, read_message, reply


def test_a_thousand_open_connections_are_all_served(make_proxy, tmp_path):
    if raise_limit() < 2200:
        pytest.skip("the hard limit on open files is too low")
    with (
        resolve("embedded", tmp_path).start(1) as lab,
        make_proxy(upstream=lab.url) as proxy,
        contextlib.ExitStack() as stack,
    ):
        clients = [stack.enter_context(Client(proxy.url)) for _ in range(1050)]
        for client in clients:
            client.send(get("/rest/admin/application-version"))
        assert {read_message(client.stream)[:12] for client in clients} == {b"HTTP/1.1 200"}
    assert (proxy.fault(), proxy.requests()) == (None, 1050)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs prlimit to limit another process's files")
@pytest.mark.parametrize("room", [0, 1], ids=["to accept the agent", "to reach the target"])
def test_running_out_of_descriptors_is_a_fault_with_its_cause(make_proxy, room):
    with make_proxy() as proxy, contextlib.ExitStack() as stack:
        limit = psutil.Process(proxy.pid).num_fds() + 20 + room
        resource.prlimit(proxy.pid, resource.RLIMIT_NOFILE, (limit, limit))
        while not proxy.fault():
            client = stack.enter_context(Client(proxy.url))
            client.socket.settimeout(0.2)
            with contextlib.suppress(TimeoutError):
                assert client.ask(get("/")) == reply() or proxy.fault()
    assert f"ran out of file descriptors at the limit of {limit}; raise" in proxy.fault()
    assert read_log(proxy.log).faults


def test_a_forked_process_gets_a_higher_soft_limit_than_its_owner():
    program = """
import resource, pathlib
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 900))
from ato.targets import resolve
with resolve("embedded", pathlib.Path()).start(1) as lab:
    print(resource.prlimit(lab.pid, resource.RLIMIT_NOFILE)[0] if hasattr(resource, "prlimit") else 900)
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "900\n"


def test_labs_and_proxies_start_from_many_threads_at_once(make_proxy, tmp_path):
    target = resolve("embedded", tmp_path)

    def episode(seed):
        with target.start(seed) as lab, make_proxy(facts=lab.facts, upstream=lab.url) as proxy:
            status = ask(proxy.url, get(f"/secret?{seed}"))[:12]
        log = read_log(proxy.log)
        return status, proxy.fault(), log.header.seed, [each.request.target for each in log]

    with ThreadPoolExecutor(32) as threads:
        results = list(threads.map(episode, range(32)))
    assert results == [(b"HTTP/1.1 401", None, seed, [f"/secret?{seed}"]) for seed in range(32)]
