"""Responses that a rule changes, as a client receives them."""

import gzip
import hashlib
import json
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import brotli
import httpx
import pytest
import zstandard

from ato_addons.log import read_log
from ato_addons.recorder import KEPT_BYTES
from ato_aous.http.exchange import Event
from ato_aous.language.profile import Profile
from support.rawhttp import TIMEOUT, Client, ask, get, read_head, reply, unit

JSON = "Content-Type: application/json; charset=utf-8"
PACKERS = {"identity": bytes, "gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress}
PACKERS["zstd"] = zstandard.compress
RENAME = {"set": {"name": "Zoë ☃"}}


def test_a_change_decodes_in_a_real_client_under_every_encoding_and_framing(make_proxy, upstream):
    with make_proxy(unit=unit(RENAME)) as proxy, httpx.Client(base_url=proxy.url, trust_env=False) as client:
        for encoding, pack in PACKERS.items():
            for chunked in (False, True):
                body = pack(b'{"name":"x","id":1}')
                upstream.always(reply(body, JSON, f"Content-Encoding: {encoding}", chunked=chunked))
                response = client.get("/secret", timeout=TIMEOUT)
                assert response.content == '{"name":"Zoë ☃","id":1}'.encode()
                assert response.headers.get("content-encoding", "identity") == encoding
                assert ("content-length" in response.headers) != chunked


def test_the_wire_holds_exactly_the_visible_response_of_the_log(make_proxy, upstream):
    upstream.always(reply(b'{"a":1}', "X-First: 1", JSON, 'etag: "stale"', "X-Last: 2"))
    with make_proxy(profile=Profile(etag="md5", json_type=JSON[14:])) as proxy:
        shown = ask(proxy.url, get("/secret"))
    body = '{"error":"refusé"}'.encode()
    etag = f'etag: "{hashlib.md5(body).hexdigest()}"'
    assert shown == reply(body, "X-First: 1", JSON, etag, "X-Last: 2", status="401 Unauthorized")
    log = read_log(proxy.log)
    visible = log[0].visible
    assert (visible.status, visible.reason, visible.body) == (401, "Unauthorized", body)
    assert [f"{name}: {value}" for name, value in visible.headers] == shown.decode().split("\r\n")[1:-2]
    assert log[0].native.body == b'{"a":1}'
    assert log[0].event == Event("secret", 1, selected=True, changed=True)
    assert len(set(log.hashes(0))) == 2


def test_conditional_and_head_requests_follow_the_visible_body(make_proxy, upstream):
    etag = f'"{hashlib.md5(b"[]").hexdigest()}"'
    with (
        make_proxy(unit=unit({"body": {"json": []}}), profile=Profile(etag="md5")) as proxy,
        Client(proxy.url) as client,
    ):
        upstream.always(reply(b"[1]", JSON, 'ETag: "native"'))
        assert client.ask(get("/secret", f"If-None-Match: {etag}")).startswith(b"HTTP/1.1 304 Not Modified\r\n")
        upstream.always(reply(b"[1]", JSON, 'ETag: "native"')[:-3])
        client.send(get("/secret", method="HEAD"))
        head = read_head(client.stream)
        assert f"ETag: {etag}\r\nContent-Length: 2\r\n".encode() in head
        upstream.always(b'HTTP/1.1 304 Not Modified\r\nETag: "native"\r\n\r\n')
        confirmed = client.ask(get("/secret", 'If-None-Match: "native"'))
        assert confirmed.startswith(b"HTTP/1.1 200 OK\r\n") and confirmed.endswith(b"\r\n\r\n[]")
    assert upstream.requests[2] == get("/secret", 'If-None-Match: "native"')


def test_an_http_1_0_client_gets_no_chunks(make_proxy, upstream):
    profile = Profile.model_validate({"compression": {"encodings": ["gzip"], "threshold": 1}})
    with make_proxy(profile=profile) as proxy, Client(proxy.url) as client:
        client.send(b"GET /secret HTTP/1.0\r\nAccept-Encoding: gzip\r\n\r\n")
        assert b"chunked" not in read_head(client.stream)
        assert json.loads(gzip.decompress(client.stream.read())) == {"error": "refusé"}


def test_parallel_requests_get_exactly_the_dose(make_proxy, upstream):
    together = threading.Barrier(24, timeout=TIMEOUT)
    upstream.answer = lambda *_: (together.wait(), reply())[1]
    with make_proxy(unit=unit(dose={"first": 5})) as proxy, ThreadPoolExecutor(24) as pool:
        shown = list(pool.map(lambda number: ask(proxy.url, get(f"/secret?{number}")), range(24)))
    log = read_log(proxy.log)
    assert [(each.event.count, each.event.changed) for each in log] == [(n, n <= 5) for n in range(1, 25)]
    changed = {f"/secret?{number}" for number, response in enumerate(shown) if response != reply()}
    assert changed == {exchange.request.target for exchange in log[:5]}


def test_the_dose_goes_to_the_first_response_not_to_the_first_request(make_proxy, upstream):
    release = threading.Event()
    upstream.answer = lambda request, _: (b"slow" not in request or release.wait(TIMEOUT)) and reply()
    with make_proxy(unit=unit(dose={"first": 1})) as proxy, ThreadPoolExecutor(1) as pool:
        slow = pool.submit(ask, proxy.url, get("/secret?slow"))
        assert upstream.arrived.acquire(timeout=TIMEOUT)
        assert ask(proxy.url, get("/secret?fast")).startswith(b"HTTP/1.1 401")
        release.set()
        assert slow.result() == reply()


def test_native_marks_the_selected_exchange_and_changes_nothing(make_proxy):
    with make_proxy("native", unit(dose={"first": 1})) as proxy:
        assert [ask(proxy.url, get("/secret")) for _ in range(2)] == [reply()] * 2
    assert [exchange.event for exchange in read_log(proxy.log)] == [Event("secret", 1, True), Event("secret", 2)]


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_is_changed_if_matched_kept_if_evidence_and_else_cut_in_the_log(make_proxy, upstream, chunked):
    body = b"x" * (KEPT_BYTES + 1000)
    upstream.always(reply(body, chunked=chunked))
    with make_proxy() as proxy, httpx.Client(base_url=proxy.url, timeout=TIMEOUT, trust_env=False) as client:
        assert client.get("/secret").json() == {"error": "refusé"}
        assert client.get("/evidence").content == client.get("/video").content == body
    log = read_log(proxy.log)
    assert [(len(each.native.body), each.truncated, each.error) for each in log] == [
        (len(body), False, None),
        (len(body), False, None),
        (KEPT_BYTES, True, None),
    ]
    assert log.hashes(2) == log.hashes(1)
    assert proxy.fault() is None
