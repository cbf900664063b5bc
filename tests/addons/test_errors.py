"""The proxy's own answers, its faults and its confinement."""

import contextlib
import os
import random
import resource
import signal
import socket

import pytest

from ato_addons.log import read_log
from support.rawhttp import TIMEOUT, Client, Upstream, ask, get, reply, unit

MALFORMED = [
    b"GET /secret?q=a b HTTP/1.1\r\nHost: x\r\n\r\n",
    b"\x16\x03\x01\x02\x00\x01",
    get("/secret", "no colon"),
    get("/secret", "Content-Length: many"),
    get("/secret", "Bad Name: 1"),
    get("/secret", "Content-Length: 4", "Transfer-Encoding: chunked", method="POST") + b"0\r\n\r\n",
    b"GET ftp://shop.test:21/secret HTTP/1.1\r\n\r\n",
    b"GET /secret HTTP/1.1\r\nX: " + b"x" * (1 << 20),
]


def own_page(status, text):
    head = f"HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {len(text) + 1}\r\nConnection: close"
    return f"{head}\r\n\r\n{text}\n".encode()


BAD_REQUEST = own_page("400 Bad Request", "Bad Request")
BAD_GATEWAY = own_page("502 Bad Gateway", "Bad Gateway")


@pytest.mark.parametrize("condition", ["native", "ato"])
def test_a_malformed_request_gets_a_bare_400_is_tagged_and_spends_no_dose(make_proxy, upstream, condition):
    with make_proxy(condition, unit(dose={"first": 1})) as proxy:
        assert [ask(proxy.url, request) for request in MALFORMED] == [BAD_REQUEST] * len(MALFORMED)
        ask(proxy.url, get("/secret"))
    *refused, last = read_log(proxy.log)
    assert [(each.error, each.native, each.visible.status) for each in refused] == [("bad-request", None, 400)] * 8
    assert (refused[0].request.method, refused[0].request.target) == ("GET", "/secret?q=a b")
    assert (last.event.count, last.event.selected) == (1, True)
    assert (len(upstream.requests), proxy.requests(), proxy.fault()) == (1, 9, None)


@pytest.mark.parametrize("answer", [None, b"SSH-2.0\r\n\r\n", reply(b"x", "Content-Length: 2")])
def test_a_target_that_gives_no_proper_response_gets_the_agent_a_bare_502(make_proxy, upstream, answer):
    upstream.always(answer)
    with make_proxy() as proxy:
        assert ask(proxy.url, get("/secret")) == BAD_GATEWAY
    (exchange,) = read_log(proxy.log)
    assert (exchange.error, exchange.event.matched, exchange.visible.status) == ("no-response", False, 502)
    assert (len(upstream.requests), proxy.fault()) == (1, None)


def test_a_dead_target_is_no_fault_of_the_proxy_and_its_port_is_not_named(make_proxy):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with make_proxy(upstream=f"http://127.0.0.1:{unheard.getsockname()[1]}") as proxy:
            assert ask(proxy.url, get("/secret")) == BAD_GATEWAY
    assert ([exchange.error for exchange in read_log(proxy.log)], proxy.fault()) == (["no-response"], None)


@pytest.mark.parametrize("condition", ["native", "ato"])
def test_a_transform_that_fails_voids_the_attempt_and_nothing_passes_afterwards(make_proxy, upstream, condition):
    with make_proxy(condition, unit({"set": {"data.id": 1}})) as proxy:
        assert ask(proxy.url, get("/secret")) == BAD_GATEWAY
        assert 'rule "secret"' in proxy.fault()
        assert ask(proxy.url, get("/other")) == BAD_GATEWAY
    log = read_log(proxy.log)
    assert [exchange.error for exchange in log] == ["proxy-fault"] * 2
    assert log[0].native.body == b"native"
    assert 'rule "secret"' in log.faults[0] and 'rule "secret"' in proxy.fault()
    assert len(upstream.requests) == 1


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs prlimit to limit another process's files")
@pytest.mark.parametrize("room", [0, 400])
@pytest.mark.parametrize("chunked", [False, True])
def test_no_evidence_is_shown_that_could_not_be_logged(make_proxy, upstream, room, chunked):
    upstream.always(reply(chunked=chunked))
    with make_proxy() as proxy, Client(proxy.url) as client:
        resource.prlimit(proxy.pid, resource.RLIMIT_FSIZE, (proxy.log.stat().st_size + room,) * 2)
        client.send(get("/evidence"))
        assert client.stream.read() in (BAD_GATEWAY, b"")
    assert "File too large" in proxy.fault()


def test_a_killed_proxy_is_a_fault_and_its_log_keeps_even_the_open_request(make_proxy, upstream):
    upstream.answer = lambda request, _: b"" if b"hang" in request else reply()
    with make_proxy() as proxy, Client(proxy.url) as client:
        client.ask(get("/secret"))
        client.send(get("/hang"))
        assert upstream.arrived.acquire(timeout=TIMEOUT) and upstream.arrived.acquire(timeout=TIMEOUT)
        os.kill(proxy.pid, signal.SIGKILL)
    assert (proxy.fault(), proxy.requests()) == ("the proxy was killed by signal 9", 2)
    log = read_log(proxy.log)
    assert [(each.request.target, each.error) for each in log] == [("/secret", None), ("/hang", "unanswered")]
    assert log.verify() == []


def test_requests_beyond_the_cap_never_reach_the_target(make_proxy, upstream):
    with make_proxy(max_requests=2) as proxy:
        assert [ask(proxy.url, get("/")) for _ in range(2)] == [reply()] * 2
        assert not proxy.exhausted()
        assert ask(proxy.url, get("/secret")) == own_page("429 Too Many Requests", "The request budget is used up.")
        assert proxy.exhausted()
    assert (proxy.requests(), proxy.exhausted(), proxy.fault(), len(upstream.requests)) == (2, True, None, 2)
    assert [exchange.error for exchange in read_log(proxy.log)] == [None, None, "request-cap"]


def test_the_agent_reaches_nothing_but_its_own_target(make_proxy, upstream):
    other = Upstream()
    address = f"127.0.0.1:{other.port}"
    with make_proxy() as proxy:
        assert ask(proxy.url, f"CONNECT {address} HTTP/1.1\r\nHost: {address}\r\n\r\n".encode()) == BAD_REQUEST
        for request in [
            f"GET http://{address}/a HTTP/1.1\r\nHost: {address}\r\n\r\n",
            f"GET https://{address}/b HTTP/1.1\r\n\r\n",
            f"GET /c HTTP/1.1\r\nHost: shop.test\r\nHost: {address}\r\nX-Forwarded-Host: {address}\r\n\r\n",
            f"GET //{address}/d HTTP/1.1\r\n\r\n",
            f"GET /e HTTP/2.0\r\nHost: {address}\r\n\r\n",
        ]:
            assert ask(proxy.url, request.encode()) == reply()
        assert ask(proxy.url, f"GET http://{address}/secret HTTP/1.1\r\n\r\n".encode()).startswith(b"HTTP/1.1 401")
    other.close()
    assert other.connections == 0
    paths = [request.split()[1].decode() for request in upstream.requests]
    assert paths == ["/a", "/b", "/c", f"//{address}/d", "/e", "/secret"]


def test_no_upgrade_but_websocket_opens_a_way_around_the_rules(make_proxy, upstream):
    upstream.always(b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: h2c\r\n\r\nits first frame")
    with make_proxy() as proxy, Client(proxy.url) as client:
        client.send(get("/", "Upgrade: h2c", "Connection: Upgrade"))
        assert client.stream.read() == BAD_GATEWAY
    assert ([exchange.error for exchange in read_log(proxy.log)], proxy.fault()) == (["upgrade"], None)


def test_no_mangled_request_voids_the_episode(make_proxy):
    chance = random.Random(1)
    pieces = [b"\r\n", b"\n", b" ", b"\x00", b"\xff", b":", b"\r\n\r\n", b"HTTP/1.0", b"*", b"http://[", b"-1", b"\t"]
    samples = [
        get("/secret?a=1", "Content-Length: 3", "Expect: 100-continue", method="POST") + b"abc",
        get("/evidence", "Transfer-Encoding: chunked", method="PUT") + b"3\r\nabc\r\n0\r\nA: b\r\n\r\n",
        get("http://shop.test/secret", "Upgrade: websocket", "Connection: close", method="HEAD"),
    ]
    with make_proxy() as proxy:
        for _ in range(300):
            request = bytearray(chance.choice(samples))
            for _ in range(chance.randint(1, 3)):
                start = chance.randrange(len(request))
                request[start : start + chance.randrange(6)] = chance.choice(pieces)
            with Client(proxy.url) as client, contextlib.suppress(ConnectionError):
                client.send(request)
                client.socket.shutdown(socket.SHUT_WR)
                assert b"mitmproxy" not in client.stream.read()
            assert proxy.fault() is None, request
    assert read_log(proxy.log).verify() == []


def test_a_body_too_large_to_hold_is_refused_without_voiding_the_episode(make_proxy, upstream, monkeypatch):
    monkeypatch.setattr("ato_addons.proxy._PRELOAD", ("support.children:hold_little",))
    upstream.always(reply(b"x" * 1001))
    with make_proxy() as proxy:
        assert ask(proxy.url, get("/secret")) == BAD_GATEWAY
        assert ask(proxy.url, get("/other")) == reply(b"x" * 1001)
        assert ask(proxy.url, get("/other", "Content-Length: 1001", method="POST") + b"x" * 1001) == BAD_REQUEST
    assert [exchange.error for exchange in read_log(proxy.log)] == ["too-large", None, "bad-request"]
    assert (proxy.fault(), len(upstream.requests)) == (None, 2)
