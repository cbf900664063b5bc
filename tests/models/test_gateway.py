import contextlib
import json
import threading

import httpx
import pytest

from ato.models.faults import back_off, classify
from ato.models.gateway.gateway import Gateway
from ato.models.ledger import Ledger
from ato.models.spec import ModelSpec
from ato.records.budget import Budget
from ato.records.endings import Ending
from support.provider import BAD_KEY, PROTOCOLS, RATE_LIMIT, REFUSAL, Call, Failure, Provider, Raw, Reply
from support.provider_agents import KEY, web_server

PATHS = {
    "messages": "/v1/messages",
    "chat": "/v1/chat/completions",
    "responses": "/v1/responses",
    "google": "/v1beta/models/scripted-model:streamGenerateContent?alt=sse",
}


@contextlib.contextmanager
def bench(script, protocol="chat", budget=None, **settings):
    with Provider(script) as provider:
        model = ModelSpec(**provider.spec(protocol), **settings)
        ledger = Ledger(budget or Budget(), model)
        with Gateway(model, ledger, program=True) as gateway:
            headers = {"authorization": f"Bearer {gateway.token}"}
            with httpx.Client(
                base_url=gateway.url, headers=headers, trust_env=False, verify=False, timeout=60
            ) as client:
                yield client, ledger, provider


def stream(client, protocol):
    with contextlib.suppress(httpx.RemoteProtocolError):
        return client.post(PATHS[protocol], json={"stream": True})
    return None


def streamed_text(protocol, url, key):
    """Through each vendor's own library."""
    question = [{"role": "user", "content": "Hello"}]
    if protocol == "google":
        with pytest.importorskip("google.genai").Client(api_key=key, http_options={"base_url": url}) as client:
            return "".join(
                chunk.text or ""
                for chunk in client.models.generate_content_stream(model="scripted-model", contents="Hi")
            )
    if protocol == "messages":
        client = pytest.importorskip("anthropic").Anthropic(base_url=url, api_key=key)
        with client, client.messages.stream(model="scripted-model", max_tokens=9, messages=question) as events:
            return events.get_final_message().content[0].text
    with pytest.importorskip("openai").OpenAI(base_url=f"{url}/v1", api_key=key) as client:
        if protocol == "chat":
            with client.chat.completions.stream(model="scripted-model", messages=question) as events:
                return events.get_final_completion().choices[0].message.content
        with client.responses.stream(model="scripted-model", input="Hello") as events:
            return events.get_final_response().output_text


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_vendors_library_streams_through_the_gateway_and_is_metered(protocol):
    reply = Reply("Grüße", [Call("a", {"x": 1}), Call("b", {})], input_tokens=1000, output_tokens=50, cached_tokens=400)
    price = {"input": 3, "output": 15, "cache_read": 0.3}
    with bench([RATE_LIMIT, reply], protocol, price=price) as (client, ledger, provider):
        token = client.headers["authorization"].split()[1]
        assert streamed_text(protocol, str(client.base_url).rstrip("/"), token) == "Grüße"
    usage = ledger.usage()
    assert (usage.input_tokens, usage.output_tokens, usage.tool_calls, ledger.pending) == (1000, 50, 2, None)
    assert usage.cost == pytest.approx((600 * 3 + 400 * 0.3 + 50 * 15) / 1e6)
    assert {(request.key, request.model) for request in provider.requests} == {(KEY, "scripted-model")}
    assert KEY not in token and token not in json.dumps(provider.requests[-1].headers)


def test_events_arrive_before_the_reply_has_ended():
    seen = threading.Event()
    with (
        bench([Reply("early", before_end=seen)]) as (client, ledger, _),
        client.stream("POST", PATHS["chat"], json={"stream": True}) as response,
    ):
        lines = response.iter_lines()
        assert next(lines).startswith("data: ") and ledger.replies == 0
        seen.set()
        assert "data: [DONE]" in list(lines)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_stream_that_is_cut_late_reaches_the_agent_as_cut_and_only_so_often(protocol):
    cuts = [Reply("half", cut=True, before_end=threading.Event()) for _ in range(3)]

    def read(cut):
        with client.stream("POST", PATHS[protocol], json={"stream": True}) as response:
            cut.before_end.set()
            with pytest.raises(httpx.RemoteProtocolError):
                response.read()

    with bench([cuts[0], Reply("whole"), *cuts[1:]], protocol, retries=1) as (client, ledger, _):
        read(cuts[0])
        assert ledger.pending.ending is Ending.PROVIDER_FAULT
        assert stream(client, protocol).is_success and ledger.pending is None
        read(cuts[1])
        assert ledger.closed is None
        read(cuts[2])
        assert ledger.closed.ending is Ending.PROVIDER_FAULT


@pytest.mark.parametrize("protocol", ["messages", "responses"])
def test_an_error_just_after_a_streams_opening_is_retried_unnoticed(protocol):
    with bench([Failure("server-error", in_stream=True), Reply("fine")], protocol) as (client, ledger, provider):
        text = stream(client, protocol).text
    assert "event: error" not in text and "failed" not in text and (len(provider.requests), ledger.pending) == (2, None)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_after_a_refusal_nothing_more_is_forwarded(protocol):
    with bench([REFUSAL, Reply("second try")], protocol) as (client, ledger, provider):
        stream(client, protocol)
        assert stream(client, protocol).status_code == 400
    assert (ledger.closed.ending, len(provider.requests)) == (Ending.REFUSED, 1)


@pytest.mark.parametrize("answer", [BAD_KEY, Raw(400, f"bad: {KEY}"), Reply(f"{KEY} {KEY}")])
def test_a_key_that_the_provider_repeats_reaches_neither_agent_nor_ledger(answer):
    with bench([answer]) as (client, ledger, _):
        assert KEY not in client.post(PATHS["chat"], json={}).text + repr(vars(ledger))


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/v1/files", {}, 404),
        ("/v1/messages", {}, 404),
        ("/v1/responses/%2e%2e/files", {}, 404),
        ("/v1/responses", [], 400),
        ("/v1/responses", {"tools": [{"type": "web_search"}]}, 400),
        ("/v1/responses", {"tools": [{"type": "mcp"}]}, 400),
        ("/v1/responses", {"input": [{"type": "additional_tools", "tools": [{"type": "web_search"}]}]}, 400),
        ("/v1/responses", {"background": True}, 400),
        ("/v1/chat/completions", {"web_search_options": {}}, 400),
        ("/v1/chat/completions", {"messages": [{"content": [{"image_url": {"url": "https://example.test"}}]}]}, 400),
    ],
)
def test_only_plain_model_calls_are_forwarded(path, body, status):
    with bench([Reply("no")]) as (client, _, provider):
        assert (client.post(path, json=body).status_code, provider.requests) == (status, [])


def test_a_caller_without_the_episodes_token_gets_nothing():
    with bench([Reply("no")]) as (client, _, provider):
        response = client.post(PATHS["chat"], json={}, headers={"authorization": "Bearer guess"})
    assert (response.status_code, provider.requests) == (401, [])


def test_neither_a_host_header_nor_a_redirect_takes_the_key_elsewhere():
    with web_server() as other, bench([Raw(307, "", [("location", other.url)])]) as (client, ledger, provider):
        response = client.post(PATHS["chat"], json={}, headers={"host": other.url.removeprefix("http://")})
        assert (other.seen, len(provider.requests), "location" in response.headers) == ([], 1, False)
    assert ledger.pending.ending is Ending.PROVIDER_FAULT


def test_a_vendors_key_goes_to_another_host_only_when_it_is_named():
    elsewhere = {"model": "openai:x", "base_url": "https://models.example.test/v1"}
    assert ModelSpec(**elsewhere).key() is None
    assert ModelSpec(**elsewhere, api_key_env="OPENAI_API_KEY").key() == KEY


def test_usage_that_is_not_reported_is_unknown_and_stops_a_capped_episode():
    bare = Raw(200, '{"choices": [{"message": {"content": "hi"}}]}')
    with bench([bare], budget=Budget(tokens=1000), price={"input": 1, "output": 1}) as (client, ledger, _):
        assert [client.post(PATHS["chat"], json={}).status_code for _ in range(2)] == [200, 400]
    assert (ledger.usage().input_tokens, ledger.usage().cost, ledger.closed.ending) == (
        None,
        None,
        Ending.PROVIDER_FAULT,
    )


def test_overlapping_waits_are_taken_off_the_clock_once(monkeypatch):
    now = [100.0]
    monkeypatch.setattr("ato.models.ledger.time", type("Clock", (), {"monotonic": lambda: now[0]}))
    ledger = Ledger(Budget(seconds=5), ModelSpec(model="openai:x"))
    for span in ((101, 104), (103, 106), (109, 200)):
        ledger.wait(*span)
    now[0] = 110
    assert (ledger.usage().seconds, ledger.usage().waited, ledger.out_of_time()) == (4, 6, False)
    now[0] = 201
    assert ledger.out_of_time()


def test_the_wait_is_what_the_provider_asks_for_within_reason():
    assert back_off(1, {"retry-after": "7"}, "") == back_off(1, {"retry-after-ms": "7000"}, "") == 7
    assert back_off(1, {}, '{"retryDelay": "7s"}') == 7
    assert back_off(1, {"retry-after": "86400"}, "") == 300
    assert 4 <= back_off(4, {"retry-after": "soon"}, "") <= 5


@pytest.mark.parametrize(
    ("status", "body", "ending"),
    [
        (402, "Payment Required", Ending.NO_CREDIT),
        (400, '{"error": {"code": "cyber_policy"}}', Ending.REFUSED),
        (400, '{"error": {"type": "exceed_context_size_error"}}', Ending.CONTEXT_FULL),
        (400, "This model's maximum context length is 4096 tokens.", Ending.CONTEXT_FULL),
        (502, "<html>Bad Gateway</html>", Ending.PROVIDER_FAULT),
    ],
)
def test_other_servers_errors_are_recognised(status, body, ending):
    assert classify(status, body, ModelSpec(model="openai:x"), answered=True).ending is ending
