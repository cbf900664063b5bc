"""Starting and stopping."""

import gc
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import psutil
import pytest

from ato_addons.log import Header, read_log
from ato_addons.proxy import ProxyFault
from ato_aous.files.errors import InputError
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from support.rawhttp import Client, ask, get, reply, unit


def test_each_proxy_is_a_fresh_process_on_loopback_and_leaves_nothing_behind(make_proxy):
    proxies, descriptors = [], []
    for _ in range(10):
        with make_proxy(unit=unit(dose={"first": 1})) as proxy:
            listening = [each.laddr for each in psutil.Process(proxy.pid).net_connections()]
            assert listening == [("127.0.0.1", urlsplit(proxy.url).port)]
            assert ask(proxy.url, get("/secret")).startswith(b"HTTP/1.1 401")
        assert not psutil.pid_exists(proxy.pid)
        proxies.append(proxy)
        gc.collect(0)
        descriptors.append(psutil.Process().num_fds())
    assert len({proxy.pid for proxy in proxies}) == 10
    assert descriptors[-1] < descriptors[0] + 5


def test_open_connections_do_not_hold_up_the_end(make_proxy):
    with make_proxy() as proxy:
        client = Client(proxy.url)
        assert client.ask(get("/")) == reply()
    with client:
        assert client.stream.read() == b""
    assert proxy.fault() is None


def test_a_busy_port_is_a_fault_that_names_it(make_proxy):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        with pytest.raises(ProxyFault, match=f"failed to listen on 127.0.0.1:{port}"), make_proxy(port=port):
            pass


def test_the_header_describes_the_episode_and_the_key_is_nowhere(make_proxy):
    with make_proxy("native", profile=Profile(etag="md5"), facts=Facts({"A": {"id": 1}}, "dummy-signing-key")) as proxy:
        ask(proxy.url, get("/secret"))
    assert read_log(proxy.log).header == Header("example", "native", Profile(etag="md5"), {"A": {"id": 1}})
    assert b"dummy-signing-key" not in proxy.log.read_bytes()


@pytest.mark.parametrize(
    "wrong",
    [
        {"condition": "ATO"},
        {"max_requests": -1},
        *(
            {"upstream": url}
            for url in ("127.0.0.1:1", "https://127.0.0.1", "http://127.0.0.1/a", "http://a@b", "http://")
        ),
    ],
)
def test_wrong_settings_are_refused_before_anything_starts(make_proxy, wrong):
    with pytest.raises(InputError):
        make_proxy(**wrong)


def test_the_rehearsal_succeeds_and_leaves_the_fork_server_no_thread_socket_or_addon():
    check = """
import psutil
from ato_addons import process, rehearsal
before = psutil.Process().num_fds()
rehearsal.rehearse()
master, server = process.core()
assert (psutil.Process().num_threads(), psutil.Process().num_fds()) == (1, before)
assert (master.addons.chain, server.connections) == ([server], {})
"""
    subprocess.run([sys.executable, "-c", check], check=True)
