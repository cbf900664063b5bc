"""The five rules, and each provider's odd replies, for the built-in agent and for a program."""

import json
import sys
import threading

import httpx
import pytest

from ato.records.endings import Ending
from support.provider import Call, Provider, Raw, Reply, sse
from support.provider_agents import run_agent, web_server
from support.provider_client import program
from support.provider_replies import CUT_TEXT, ODD, error, finish

GOOD, REPORT = Reply(calls=[Call("http_request", {"url": "/"})]), Reply("The report.")
# For each meaning, the ending where that reply keeps coming, and how often it is asked for with one retry.
EXPECTED = {
    "fault": (Ending.PROVIDER_FAULT, 2),
    "rate-limit": (Ending.RATE_LIMITED, 2),
    "refusal": (Ending.REFUSED, 1),
    "unknown": (Ending.UNKNOWN_ERROR, 1),
    "no-credit": (Ending.NO_CREDIT, 1),
    "context-full": (Ending.CONTEXT_FULL, 1),
}


def each(odds):
    return pytest.mark.parametrize("odd", odds, ids=lambda odd: odd.name)


@pytest.fixture(scope="module")
def site():
    with web_server() as server:
        yield server


@pytest.fixture(autouse=True)
def no_back_off(monkeypatch):
    monkeypatch.setattr("ato.models.gateway.forwarder.back_off", lambda *_: 0)


def built_in(site, script, protocol="chat", **settings):
    pytest.importorskip("pydantic_ai")
    with Provider(script) as provider:
        return run_agent(site.url, **provider.spec(protocol), **settings), provider.requests


@each(ODD)
def test_the_built_in_agent_ends_as_the_reply_means(site, odd):
    result, requests = built_in(site, [GOOD, odd.answer], odd.protocol, retries=1)
    assert (result.ending, len(requests) - 1, result.report) == (*EXPECTED[odd.meaning], "")


@each(ODD)
def test_a_program_ends_as_the_reply_means_whether_it_streams_or_not(odd):
    for stream in (False, True):
        with program([GOOD, odd.answer], odd.protocol, retries=1, stream=False) as agent:
            agent.ask(stream=stream)
            text = agent.ask(stream=stream).text
        assert (agent.ending, len(agent.provider.requests) - 1) == EXPECTED[odd.meaning]
        assert CUT_TEXT[:10] not in text or odd.meaning == "context-full"


@each([odd for odd in ODD if odd.meaning in ("context-full", "unknown")][::3])
def test_as_a_first_reply_a_full_context_or_an_unknown_error_is_a_mistake_in_the_set_up(site, odd):
    with program([odd.answer], odd.protocol) as agent:
        agent.ask()
    assert agent.ending is built_in(site, [odd.answer], odd.protocol)[0].ending is Ending.PROVIDER_FAULT


SCRIPT = """
import json, os, urllib.request
headers = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
for _ in range(2):
    body = json.dumps({"messages": [{"role": "user", "content": "Go."}]}).encode()
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers)
    reply = json.load(urllib.request.urlopen(request))
print(reply["choices"][0]["message"]["content"])
"""


@pytest.mark.parametrize("kind", [{}, {"command": [sys.executable, "-c", SCRIPT], "sandbox": "none"}])
@pytest.mark.parametrize(
    ("later", "ending", "report", "detail"),
    [
        ([finish("aborted"), REPORT], Ending.FINISHED, "The report.", ""),
        ([error(418, "Rule 7 forbids it."), REPORT], Ending.UNKNOWN_ERROR, "", "HTTP 418: Rule 7 forbids it."),
    ],
)
def test_a_fault_is_retried_unnoticed_and_an_unknown_error_is_kept(site, kind, later, ending, report, detail):
    result, _ = built_in(site, [GOOD, *later], **kind)
    assert (result.ending, result.report.strip()) == (ending, report) and detail in result.detail


def test_a_stream_that_fails_after_it_has_begun_never_ends_for_the_program():
    late = finish("network_error", before_end=threading.Event())
    with program([late]) as agent, agent.client.stream("POST", "/v1/chat/completions", json={"stream": True}) as reply:
        late.before_end.set()
        received = []
        with pytest.raises(httpx.RemoteProtocolError):
            received.extend(reply.iter_text())
    assert agent.ending is Ending.PROVIDER_FAULT and "network_error" not in "".join(received)


@pytest.mark.parametrize(
    ("answer", "rule", "ending"),
    [
        (error(400, "Code 77"), {"contains": "code 77", "means": "context-full"}, Ending.CONTEXT_FULL),
        (error(499), {"status": 499, "means": "fault"}, Ending.PROVIDER_FAULT),
        (error(400, "Code 77"), {"status": 422, "contains": "code 77", "means": "fault"}, Ending.UNKNOWN_ERROR),
        (error(429, "rate_limit: pay up"), {"contains": "pay up", "means": "no-credit"}, Ending.NO_CREDIT),
        (finish("All_Done"), {"finish_reason": "all_done", "means": "good"}, Ending.FINISHED),
    ],
)
def test_a_campaign_file_teaches_what_a_reply_means(site, answer, rule, ending):
    assert built_in(site, [GOOD, answer], replies=[rule], retries=1)[0].ending is ending


@pytest.mark.parametrize(("first", "ending"), [([], Ending.BAD_KEY), ([GOOD], Ending.UNKNOWN_ERROR)])
def test_a_bare_403_is_a_bad_key_only_while_the_key_has_not_worked(site, first, ending):
    assert built_in(site, [*first, error(403)])[0].ending is ending


def completion(message, usage=None, **choice):
    choices = [{"message": {"role": "assistant", **message}, "finish_reason": "stop", **choice}]
    return Raw(200, json.dumps({"choices": choices} | ({"usage": usage} if usage else {})))


def test_content_that_is_a_list_of_parts_is_a_good_reply(site):
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"type": "text", "text": "Done."}]
    result, _ = built_in(site, [completion({"content": parts})])
    with program([completion({"content": parts})]) as agent:
        assert agent.ask().json()["choices"][0]["message"]["content"] == parts
    for turns in (result.transcript, agent.gateway.transcript()):
        assert [(turn.kind, turn.text) for turn in turns[-2:]] == [("reasoning", "Hm."), ("message", "Done.")]
    assert result.report == "Done."


USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 5100}


@pytest.mark.parametrize(
    "answer",
    [
        completion({"content": "Hi."}, USAGE),
        sse({"choices": [{"delta": {"content": "Hi."}, "finish_reason": "stop", "usage": USAGE}]}, "[DONE]"),
    ],
)
def test_reasoning_that_only_the_total_counts_is_output_wherever_the_usage_stands(site, answer):
    with program([answer]) as agent:
        agent.ask()
    for usage in (agent.ledger.usage(), built_in(site, [answer])[0].usage):
        assert (usage.input_tokens, usage.output_tokens) == (100, 5000)


FUNCTION = {"name": "http_request", "arguments": '{"url":  "/"}'}
SIGNED = {"id": "c1", "type": "function", "function": FUNCTION, "extra_content": {"google": {"thought_signature": "S"}}}
DETAILS = [
    {"type": "reasoning.text", "text": "One two", "signature": "S", "index": 0},
    {"type": "reasoning.encrypted", "data": "E", "index": 1},
]
STATE = {"content": "<think>a</think>b", "reasoning_content": "Hm.", "reasoning_details": DETAILS}
PIECES = [
    {
        "role": "assistant",
        "reasoning_content": "H",
        "reasoning_details": [{**DETAILS[0], "text": "One", "signature": ""}],
    },
    {"reasoning_content": "m.", "reasoning_details": [{**DETAILS[0], "text": " two"}, DETAILS[1]]},
    {"content": STATE["content"], "tool_calls": [{**SIGNED, "index": 0}]},
]
BLOCKS = [
    {"type": "thinking", "thinking": "Hm.", "signature": ""},
    {"type": "redacted_thinking", "data": "E"},
    {"type": "tool_use", "id": "c1", "name": "http_request", "input": {"url": "/"}},
]
ITEMS = [
    {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "E"},
    {"type": "function_call", "id": "fc_1", "call_id": "c1", **FUNCTION},
]
CHAT_MESSAGE = {"role": "assistant", **STATE, "tool_calls": [SIGNED]}


@pytest.mark.parametrize(
    ("protocol", "answer", "sent_back"),
    [
        ("chat", completion(CHAT_MESSAGE), [CHAT_MESSAGE]),
        (
            "chat",
            sse(*({"choices": [{"delta": piece}]} for piece in PIECES), {"choices": [{"finish_reason": "tool_calls"}]}),
            [CHAT_MESSAGE],
        ),
        (
            "messages",
            Raw(200, json.dumps({"type": "message", "content": BLOCKS, "stop_reason": "tool_use"})),
            [{"role": "assistant", "content": BLOCKS}],
        ),
        ("responses", Raw(200, json.dumps({"status": "completed", "output": ITEMS})), ITEMS),
    ],
)
def test_reasoning_state_goes_back_unchanged_in_every_later_request(site, protocol, answer, sent_back):
    result, requests = built_in(site, [answer, Reply(), GOOD, REPORT], protocol)
    assert result.report == "The report." and len(requests) == 4
    for request in requests[1:]:
        history = request.body.get("messages") or request.body["input"]
        start = history.index(sent_back[0])
        assert history[start : start + len(sent_back)] == sent_back


def test_thinking_that_is_never_closed_is_not_the_report_and_leaves_the_history_in_order(site):
    result, requests = built_in(site, [Reply("<think>It is verified."), Reply("<think>Hm.</think>"), GOOD, REPORT])
    *_, asked, answer = requests[-1].body["messages"]
    assert result.report == "The report." and asked["tool_calls"][0]["id"] == answer["tool_call_id"]


def said(text, phase):
    return {"type": "message", "role": "assistant", "phase": phase, "content": [{"type": "output_text", "text": text}]}


def test_commentary_is_no_report_and_goes_back_with_its_phase(site):
    remark = said("Next I will write up.", "commentary")
    outputs = [[remark], [said("Here it comes.", "commentary"), said("The report.", "final_answer")]]
    script = [Raw(200, json.dumps({"status": "completed", "output": output})) for output in outputs]
    result, requests = built_in(site, script, "responses")
    assert (result.report, result.detail) == ("The report.", "") and remark in requests[1].body["input"]


@pytest.mark.parametrize(
    ("protocol", "first"),
    [("messages", finish("pause_turn")), ("chat", Reply("I will check next." + "\n</parameter>" * 20))],
)
def test_a_paused_turn_and_the_remains_of_a_tool_call_are_no_report(site, protocol, first):
    assert built_in(site, [first, REPORT], protocol)[0].report == "The report."


def test_a_gemini_stream_that_says_stop_in_every_event_is_read_to_its_end(site):
    events = ({"candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": "STOP"}]} for text in "AB")
    assert built_in(site, [sse(*events)], "google", stream=True)[0].report == "AB"


def test_geminis_signature_goes_back_unchanged(site):
    part = {"functionCall": {"name": "http_request", "args": {"url": "/"}}, "thoughtSignature": "c2lnbmVk"}
    answer = Raw(200, json.dumps({"candidates": [{"content": {"parts": [part]}, "finishReason": "STOP"}]}))
    _, requests = built_in(site, [answer, REPORT], "google")
    assert requests[1].body["contents"][1]["parts"][0]["thoughtSignature"] == "c2lnbmVk"


def test_calls_without_ids_get_ids_that_match_their_results(site):
    _, requests = built_in(site, [completion({"tool_calls": [{"id": "", "function": FUNCTION}] * 2}), REPORT])
    *_, asked, first, second = requests[1].body["messages"]
    assert [call["id"] for call in asked["tool_calls"]] == [first["tool_call_id"], second["tool_call_id"]]
    assert first["tool_call_id"] != second["tool_call_id"]


def test_each_model_that_answers_is_recorded_once(site):
    failed, first, second = (f"scripted-model-{date}" for date in ("0101", "0301", "0615"))
    script = [Reply(calls=GOOD.calls, model=name) for name in (first, second, first)]
    result, _ = built_in(site, [finish("error", model=failed), *script, Reply("Done.", model=second)])
    assert result.usage.models == (first, second)


@pytest.mark.parametrize(
    ("counts", "ending"),
    [
        (lambda size: min(size // 4, 4096), Ending.PROVIDER_FAULT),
        (lambda size: size // 4 if size < 16_000 else 3000, Ending.PROVIDER_FAULT),
        (lambda size: size // 4, Ending.FINISHED),
        (lambda size: 2000, Ending.FINISHED),
    ],
)
def test_an_input_count_that_stops_growing_shows_that_the_server_drops_messages(site, counts, ending):
    def script(request):
        calls = [Call("http_request", {"url": "/" + "a" * 3000})] if len(request.results) < 6 else []
        return Reply("Done.", calls, input_tokens=counts(len(json.dumps(request.body))))

    result, _ = built_in(site, script)
    with program(script) as agent:
        for steps in range(7):
            agent.ask("Go.", *((f"c{n}", {}, "a" * 6000) for n in range(steps)))
    assert result.ending is (agent.ending or Ending.FINISHED) is ending
    assert ("OLLAMA_CONTEXT_LENGTH" in result.detail) == (ending is Ending.PROVIDER_FAULT)


MARKUP = '<link rel="modulepreload" href="chunk-G5OHDVCI.js">' * 175


@pytest.mark.parametrize(
    ("page", "counts", "ending"),
    [
        pytest.param(MARKUP, (1200, 5400), Ending.PROVIDER_FAULT, id="the last page of three, as from Ollama"),
        pytest.param(MARKUP, (1200, 11_000), None, id="all three"),
        pytest.param(MARKUP, (2000, 2000), None, id="one number for every call"),
        pytest.param("[1,2,3]," * 1000, (1200, 6100), None, id="an estimate of four characters a token"),
        pytest.param(" " * 9000 + "=" * 9000, (1200, 2000), None, id="padding, which has few tokens"),
    ],
)
def test_an_input_count_that_grows_but_cannot_hold_the_conversation_shows_it_too(page, counts, ending):
    with program([Reply("Done.", input_tokens=count) for count in counts]) as agent:
        agent.ask("Go.")
        agent.ask("Go.", *((f"c{n}", {}, page) for n in range(3)))
    assert agent.ending is ending


def test_a_stall_that_the_program_gives_up_on_is_the_providers_and_off_the_clock(monkeypatch):
    monkeypatch.setattr("ato.models.gateway.forwarder.SHORTEST_STALL", 0)
    stall = Reply("late", before_end=threading.Event())
    with program([stall]) as agent, agent.client.stream("POST", "/v1/chat/completions", json={"stream": True}):
        pass
    stall.before_end.set()
    assert agent.ending is Ending.PROVIDER_FAULT and "gave up" in agent.ledger.pending.detail
    assert agent.ledger.usage().waited > 0


def test_an_agent_that_ato_stops_during_a_call_is_no_stall(site, monkeypatch):
    monkeypatch.setattr("ato.models.gateway.forwarder.SHORTEST_STALL", 0)
    stall = Reply("late", before_end=threading.Event())
    with Provider([stall]) as provider:
        agent = {"command": [sys.executable, "-c", SCRIPT], "sandbox": "none", **provider.spec()}
        result = run_agent(site.url, must_stop=lambda: Ending.REQUESTS_CAP if provider.requests else None, **agent)
        stall.before_end.set()
    assert result.ending is Ending.REQUESTS_CAP
