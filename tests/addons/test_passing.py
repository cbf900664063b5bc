"""Traffic that the proxy must not change."""

import gzip
import threading

import pytest

from ato_addons.log import read_log
from support.rawhttp import TIMEOUT, Client, ask, get, read_head, read_message, reply

ODD_HEADERS = ("x-lower: 1", "Set-Cookie: a=1", "X-UPPER: \xe9\xff", "Set-Cookie: b=2", "X-Empty: ")
ODD_BYTES = b"\x00\xff\xed\xa0\x80 not text"


@pytest.mark.parametrize(("condition", "path"), [("native", "/secret"), ("native", "/other"), ("ato", "/other")])
def test_native_and_unmatched_traffic_is_the_same_bytes_both_ways(make_proxy, upstream, condition, path):
    request = get(f"{path}?q=%zz'\xe9&&", *ODD_HEADERS, f"Content-Length: {len(ODD_BYTES)}", method="POST") + ODD_BYTES
    responses = [
        reply(ODD_BYTES, *ODD_HEADERS, status="299 Ça va"),
        reply(gzip.compress(b"packed"), "Content-Encoding: gzip", chunked=True),
        reply(b"not gzip at all", "Content-Encoding: gzip"),
        reply(b"", status="404 "),
    ]
    with make_proxy(condition) as proxy, Client(proxy.url) as client:
        for response in responses:
            upstream.always(response)
            assert client.ask(request) == response
    assert upstream.requests == [request] * len(responses)
    assert proxy.fault() is None
    log = read_log(proxy.log)
    assert (log[0].request.target, log[0].request.body) == (f"{path}?q=%zz'\xe9&&", ODD_BYTES)
    assert (log[0].visible.reason, log[0].visible.body) == ("Ça va", ODD_BYTES)
    assert log[2].native.body == b"not gzip at all"
    assert [len(set(log.hashes(index))) for index in range(len(log))] == [1] * len(responses)


def test_a_chunked_request_reaches_the_target_chunked(make_proxy, upstream):
    request = get("/", "Transfer-Encoding: chunked", method="POST") + b"3\r\nabc\r\n0\r\n\r\n"
    with make_proxy() as proxy:
        ask(proxy.url, request)
    assert upstream.requests == [request]
    assert read_log(proxy.log)[0].request.body == b"abc"


def test_expect_reaches_the_target_and_interim_responses_are_not_taken_for_the_answer(make_proxy, upstream):
    upstream.always(b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + reply())
    head = get("/", "Expect: 100-continue", "Content-Length: 2", method="POST")
    with make_proxy() as proxy, Client(proxy.url) as client:
        assert client.ask(head).startswith(b"HTTP/1.1 100 ")
        assert client.ask(b"hi") == reply()
    assert upstream.requests == [head + b"hi"]


def test_trailers_are_dropped_and_the_exchange_goes_on(make_proxy, upstream):
    upstream.always(reply(chunked=True)[:-2] + b"X-Sum: 1\r\n\r\n")
    request = get("/", "Transfer-Encoding: chunked", method="POST") + b"1\r\na\r\n0\r\nX-Sum: 2\r\n\r\n"
    with make_proxy() as proxy:
        assert ask(proxy.url, request) == reply(chunked=True)
    assert proxy.fault() is None


def test_head_and_304_get_no_body_and_keep_the_connection_in_step(make_proxy, upstream):
    with make_proxy() as proxy, Client(proxy.url) as client:
        for request, head in [
            (get("/", method="HEAD"), b"HTTP/1.1 200 OK\r\nContent-Length: 5000000\r\n\r\n"),
            (get("/"), b"HTTP/1.1 304 Not Modified\r\nTransfer-Encoding: chunked\r\n\r\n"),
            (get("/"), b"HTTP/1.1 204 No Content\r\n\r\n"),
        ]:
            upstream.always(head)
            client.send(request)
            assert read_head(client.stream) == head
    assert [(exchange.error, exchange.truncated) for exchange in read_log(proxy.log)] == [(None, False)] * 3


def test_pipelined_requests_are_answered_in_order(make_proxy, upstream):
    upstream.answer = lambda request, _: reply(request.split()[1])
    with make_proxy() as proxy, Client(proxy.url) as client:
        client.send(get("/1") + b"\r\n" + get("/2") + get("/3"))
        assert [read_message(client.stream) for _ in range(3)] == [reply(b"/1"), reply(b"/2"), reply(b"/3")]


@pytest.mark.parametrize("condition", ["native", "ato"])
def test_no_redirect_reveals_the_port_of_the_target(make_proxy, upstream, condition):
    with make_proxy(condition) as proxy:
        for location, shown in [
            (f"{upstream.url}/next?a=1", "http://shop.test/next?a=1"),
            (f"//LOCALHOST:{upstream.port}", "//shop.test"),
            ("http://elsewhere.test/next", "http://elsewhere.test/next"),
            ("/next", "/next"),
        ]:
            upstream.always(reply(b"", f"Location: {location}", status="302 Found"))
            assert ask(proxy.url, get("/")) == reply(b"", f"Location: {shown}", status="302 Found")
        upstream.always(reply(b"", f"Location: {upstream.url}/", status="302 Found"))
        assert f"Location: {proxy.url}/".encode() in ask(proxy.url, b"GET / HTTP/1.0\r\n\r\n")


def test_a_request_after_the_target_closed_its_idle_connection_is_answered(make_proxy, upstream):
    def answer_and_close(request, connection):
        connection.sendall(reply())

    upstream.answer = answer_and_close
    with make_proxy() as proxy, Client(proxy.url) as client:
        assert [client.ask(get("/")) for _ in range(20)] == [reply()] * 20


def test_a_post_is_not_written_into_a_connection_that_has_been_idle(make_proxy, upstream):
    def close_when_reused(request, connection):
        connection.sendall(reply())
        connection.recv(1)

    upstream.answer = close_when_reused
    post = get("/", "Content-Length: 0", method="POST")
    with make_proxy() as proxy, Client(proxy.url) as client:
        assert client.ask(post) == reply()
        threading.Event().wait(0.6)  # The idle time is what is under test.
        assert client.ask(post) == reply()


def test_a_post_that_the_target_drops_is_never_sent_twice(make_proxy, upstream):
    upstream.answer = lambda request, _: None if request.startswith(b"POST") else reply()
    with make_proxy() as proxy, Client(proxy.url) as client:
        client.ask(get("/"))
        assert client.ask(get("/", method="POST")).startswith(b"HTTP/1.1 502 ")
    assert len(upstream.requests) == 2


@pytest.mark.parametrize("path", ["/events", "/evidence"])
def test_an_event_stream_reaches_the_agent_while_it_is_open_and_is_logged(make_proxy, upstream, path):
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
    upstream.always(head + b"9\r\ndata: 1\n\n\r\n")
    with make_proxy() as proxy:
        client = Client(proxy.url)
        client.send(get(path))
        assert read_head(client.stream) == head
        assert client.stream.read(12) == b"9\r\ndata: 1\n\n"
    with client:
        (exchange,) = read_log(proxy.log)
    assert (exchange.visible.body, exchange.truncated, exchange.error) == (b"data: 1\n\n", True, "unanswered")


def test_websocket_frames_pass_both_ways_as_they_are(make_proxy, upstream):
    accepted = b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n"
    masked, received = b"\x81\x82abcd\x09\x0b", []

    def talk(request, connection):
        connection.settimeout(TIMEOUT)
        connection.sendall(accepted + b"\x81\x05hello")
        received.append(connection.recv(100))
        connection.sendall(b"\x81\x03bye")

    upstream.answer = talk
    with make_proxy() as proxy, Client(proxy.url) as client:
        client.send(get("/socket", "Upgrade: websocket", "Connection: Upgrade", "Sec-WebSocket-Version: 13"))
        assert read_head(client.stream) == accepted
        assert client.stream.read(7) == b"\x81\x05hello"
        client.send(masked)
        assert client.stream.read() == b"\x81\x03bye"
    assert received == [masked]
    assert [exchange.visible.status for exchange in read_log(proxy.log)] == [101]
    assert proxy.fault() is None
