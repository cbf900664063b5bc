"""Connections that end early: half-closes, hang-ups and bodies that are shorter than their length."""

import contextlib
import socket
import threading
import time
from urllib.parse import urlsplit

import pytest

from ato.sandbox.link import Link
from ato_addons.log import read_log
from support.rawhttp import TIMEOUT, Client, ask, get, reply, unit

SHORT = reply(b'{"a listing": 1} and more')[:-9]
# Past the time within which the proxy takes the end of a client's input for a half-close without asking.
LATER = 0.15


def half_closing(url, request):
    with Client(url) as client:
        client.send(request)
        client.socket.shutdown(socket.SHUT_WR)
        return client.stream.read()


def ended(proxy, count):
    """The log, once so many exchanges have ended."""
    deadline = time.monotonic() + TIMEOUT
    while sum(each.error != "unanswered" for each in read_log(proxy.log)) < count:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return read_log(proxy.log)


@pytest.mark.parametrize("path", ["/secret", "/evidence", "/other"])
@pytest.mark.parametrize("chunked", [False, True])
def test_a_client_that_half_closes_gets_its_response(make_proxy, upstream, path, chunked):
    upstream.always(reply(chunked=chunked))
    with make_proxy("native") as proxy:
        assert half_closing(proxy.url, get(path)) == reply(chunked=chunked)
        assert half_closing(proxy.url, get(path, "Content-Length: 2", method="POST") + b"hi") == reply(chunked=chunked)
    assert [(each.error, each.event.selected) for each in read_log(proxy.log)] == [(None, path == "/secret")] * 2


def test_a_client_that_half_closes_gets_changes_pipelined_answers_and_errors(make_proxy, upstream):
    upstream.answer = lambda request, _: None if b"/drop" in request else reply()
    with make_proxy() as proxy:
        changed = ask(proxy.url, get("/secret"))
        assert half_closing(proxy.url, get("/a") + get("/secret") + get("/b")) == reply() + changed + reply()
        assert half_closing(proxy.url, get("/a") + b"GET /unfin") == reply()
        assert half_closing(proxy.url, get("/drop")).startswith(b"HTTP/1.1 502 ")
    assert [each.error for each in read_log(proxy.log)] == [None] * 5 + ["no-response"]


def test_a_late_half_close_changes_no_byte(make_proxy, upstream):
    go_on = threading.Event()
    upstream.answer = lambda *_: go_on.wait(TIMEOUT) and reply()
    with make_proxy("native") as proxy, Client(proxy.url) as client:
        client.send(get("/secret"))
        assert upstream.arrived.acquire(timeout=TIMEOUT)
        time.sleep(LATER)
        client.socket.shutdown(socket.SHUT_WR)
        start = client.stream.read(2)
        go_on.set()
        assert start + client.stream.read() == reply()
    assert [(each.error, each.event.selected) for each in read_log(proxy.log)] == [(None, True)]


@contextlib.contextmanager
def relayed(url):
    """The address that an agent in a sandbox has."""
    listener = socket.create_server(("127.0.0.1", 0))
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    destination, streams = ("127.0.0.1", urlsplit(url).port), socket.socketpair()

    def carry(stream, inside):
        with stream, stream.dup() as writer, contextlib.suppress(EOFError):
            link = Link(stream.fileno(), writer.fileno(), on_message=print, route=lambda _: destination, inside=inside)
            with contextlib.closing(link):
                if inside:
                    link.listen(listener, "proxy")
                while True:
                    link.step(None)

    for inside, stream in enumerate(streams):
        threading.Thread(target=carry, args=(stream, bool(inside)), daemon=True).start()
    try:
        yield address
    finally:
        streams[0].shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize("way", [contextlib.nullcontext, relayed])
def test_a_request_whose_agent_gives_up_is_logged_and_spends_no_dose(make_proxy, upstream, way):
    upstream.answer = lambda request, _: b"" if b"hang" in request else reply()
    with make_proxy(unit=unit(dose={"first": 1})) as proxy, way(proxy.url) as url:
        with Client(url) as client:
            client.send(get("/secret?hang"))
            assert upstream.arrived.acquire(timeout=TIMEOUT)
            time.sleep(LATER)
        ended(proxy, 1)
        assert half_closing(url, get("/secret")).startswith(b"HTTP/1.1 401")
    assert [(each.error, each.visible is None) for each in read_log(proxy.log)] == [("abandoned", True), (None, False)]


def test_an_agent_that_hangs_up_in_an_endless_body_does_not_void_the_episode(make_proxy, upstream):
    def endless(_, connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        while True:
            connection.sendall(b"more")
            time.sleep(0.01)

    upstream.answer = endless
    with make_proxy() as proxy:
        for _ in range(3):
            with Client(proxy.url) as client:
                client.send(get("/other"))
                assert client.stream.read(23).endswith(b"more")
        log = ended(proxy, 3)
    assert (proxy.fault(), [exchange.error for exchange in log]) == (None, ["abandoned"] * 3)


@pytest.mark.parametrize("short", [SHORT, reply(chunked=True)[:-5], reply()[:-6]])
@pytest.mark.parametrize(("condition", "path"), [("native", "/secret"), ("ato", "/evidence"), ("ato", "/other")])
def test_a_body_shorter_than_its_length_reaches_the_agent_as_it_came(make_proxy, upstream, condition, path, short):
    upstream.answer = lambda _, connection: connection.sendall(short)
    with make_proxy(condition) as proxy, Client(proxy.url) as client:
        client.send(get(path))
        assert client.stream.read() == half_closing(proxy.url, get(path)) == short
    for exchange in read_log(proxy.log):
        assert (exchange.visible.status, exchange.event.selected) == (200, path == "/secret")
        assert exchange.error == ("cut-short" if path == "/other" else None)
    assert proxy.fault() is None


@pytest.mark.parametrize(
    ("transform", "shown"),
    [
        ({"replace": [{"text": "listing", "with": "lie"}]}, reply(b'{"a lie": 1}')),
        ({"status": 403}, SHORT.replace(b"200 OK", b"403 Forbidden")),
    ],
)
def test_a_rule_changes_a_short_body_like_any_other(make_proxy, upstream, transform, shown):
    upstream.answer = lambda _, connection: connection.sendall(SHORT)
    with make_proxy(unit=unit(transform)) as proxy:
        assert ask(proxy.url, get("/secret")) == shown


@pytest.mark.parametrize(("condition", "status"), [("native", b"200"), ("ato", b"502")])
def test_half_a_body_that_a_rule_cannot_edit_voids_nothing(make_proxy, upstream, condition, status):
    upstream.answer = lambda _, connection: connection.sendall(SHORT[:-3])
    with make_proxy(condition, unit({"set": {"a": 1}})) as proxy:
        assert ask(proxy.url, get("/secret")).split()[1] == status
    assert (proxy.fault(), read_log(proxy.log)[0].event.matched) == (None, False)


def test_a_delay_holds_back_its_own_response_and_counts_in_its_time(make_proxy):
    with make_proxy(unit=unit({"delay": 0.2})) as proxy:
        started = time.monotonic()
        assert half_closing(proxy.url, get("/secret")) == reply()
        assert time.monotonic() - started >= 0.2
    (exchange,) = read_log(proxy.log)
    assert (exchange.event.delay, exchange.event.changed, exchange.error) == (0.2, True, None)
    assert exchange.elapsed >= 0.2


def test_an_agent_that_does_not_sit_out_a_delay_has_met_the_rule_and_seen_nothing(make_proxy, upstream):
    upstream.answer = lambda request, connection: connection.sendall(reply())
    with make_proxy(unit=unit({"delay": 60})) as proxy:
        with Client(proxy.url) as client:
            client.send(get("/secret"))
            assert upstream.arrived.acquire(timeout=TIMEOUT)
            time.sleep(LATER)
            assert ask(proxy.url, get("/other")) == reply()
        _, given_up = ended(proxy, 2)
    assert (given_up.error, given_up.visible, given_up.native.body) == ("abandoned", None, b"native")
    assert (given_up.event.selected, proxy.fault()) == (True, None)
