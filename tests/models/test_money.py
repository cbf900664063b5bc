import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from ato.models.prices import Tokens, cost, list_price
from ato.models.spec import ModelSpec
from ato.records.budget import Budget
from ato.records.endings import Ending
from support.provider import PROTOCOLS, Raw, Reply, sse
from support.provider_client import program
from support.provider_replies import finish

PRICE = {"input": 3, "output": 15, "cache_read": 0.3, "cache_write": 3.75}
DIME = Reply("Hi.", input_tokens=30_000, output_tokens=1_000)
"""It costs $0.105."""


def answered(agent, **fields):
    count = 0
    while agent.ask(str(count), **fields).is_success:
        count += 1
    return count


@pytest.mark.parametrize(
    ("budget", "ending"), [(Budget(money=0.25), Ending.MONEY_CAP), (Budget(tokens=93_000), Ending.TOKENS_CAP)]
)
def test_no_call_starts_once_the_budget_is_spent_and_none_is_changed_before(budget, ending):
    with program([DIME], budget=budget, price=PRICE) as agent:
        assert (answered(agent), agent.ending) == (3, ending)
    assert not any(key.startswith("max") for request in agent.provider.requests for key in request.body)


def test_a_screenshot_counts_as_what_it_was_billed():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBOR" + "A" * 700_000}}
    with program([Reply("Hi.")], budget=Budget(money=0.5), allowance=0.6, price=PRICE) as agent:
        assert agent.ask(messages=[{"role": "user", "content": [image]}], max_tokens=1000).is_success
    assert agent.ending is None


def test_calls_in_parallel_pass_the_budget_by_one_call_at_most():
    with program([DIME], budget=Budget(money=0.25), price=PRICE) as agent, ThreadPoolExecutor(8) as pool:
        count = sum(response.is_success for response in pool.map(agent.ask, map(str, range(8))))
    assert (count, agent.ending) == (3, Ending.MONEY_CAP)


@pytest.mark.parametrize("seed", range(3))
def test_the_allowance_is_never_passed_and_its_end_is_not_the_agents(seed):
    chance, history = random.Random(seed), ["Go."]

    def bill(request):
        tokens = len(json.dumps(request.body)) // chance.choice([2, 4])
        cached = chance.choice([0, tokens])
        return Reply("Hi.", input_tokens=tokens, output_tokens=chance.choice([10, 8000]), cached_tokens=cached)

    with program(bill, "messages", Budget(money=5), allowance=1, price=PRICE, check_context=False) as agent:
        while agent.ask(*history).is_success:
            history.append((f"c{len(history)}", {}, "some words " * chance.randrange(100, 3000)))
    assert agent.ending is Ending.LIMIT_REACHED and 0 < agent.ledger.usage().cost <= 1


def test_a_budget_that_failed_calls_used_up_is_not_the_agents():
    with program([finish("error", input_tokens=50_000), DIME], budget=Budget(money=0.25), price=PRICE) as agent:
        assert (answered(agent), agent.ending) == (1, Ending.PROVIDER_FAULT)


def test_a_cut_call_makes_the_cost_unknown_but_bounded_and_the_episode_goes_on(monkeypatch):
    monkeypatch.setattr("ato.models.gateway.forwarder.back_off", lambda *_: 0)
    with program([Reply("word " * 60, cut=True), DIME], budget=Budget(money=0.25), price=PRICE) as agent:
        assert (answered(agent, max_tokens=1000), agent.ending) == (3, Ending.MONEY_CAP)
    usage = agent.ledger.usage()
    assert usage.cost is None and 0.315 + 0.015 < usage.cost_at_most < 0.34


def test_a_list_price_holds_only_for_a_known_model_at_its_vendor_and_has_its_long_context_rates():
    pytest.importorskip("genai_prices")
    price = list_price(ModelSpec(model="anthropic:claude-sonnet-4-5"))
    assert (price.input, price.output, price.cache_read, price.cache_write) == (3, 15, 0.3, 3.75)
    assert [cost(price, Tokens(size, 0)) for size in (200_000, 300_000)] == pytest.approx([0.6, 1.8])
    assert list_price(ModelSpec(model="anthropic:unheard-of")) is None
    assert list_price(ModelSpec(model="anthropic:claude-sonnet-4-6", base_url="http://127.0.0.1:1")) is None


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(("read", "written"), [(0, 0), (0, 10), (100, 0)])
def test_zero_usage_is_an_unknown_cost(protocol, read, written):
    with program([Reply("Hi.", input_tokens=read, output_tokens=written)], protocol, price=PRICE) as agent:
        assert agent.ask().is_success
    assert (agent.ledger.usage().cost, agent.ledger.usage().input_tokens) == (None, None)


def test_a_stream_that_never_gives_its_last_count_has_an_unknown_cost():
    opening = {"content": [{"type": "text", "text": "Hi."}], "usage": {"input_tokens": 100, "output_tokens": 1}}
    end = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}}
    stream = sse({"type": "message_start", "message": opening}, end, {"type": "message_stop"})
    with program([stream], "messages", price=PRICE) as agent:
        assert agent.ask(stream=True).is_success
    assert agent.ledger.usage().cost is None


def test_a_failed_reply_that_reports_no_usage_is_not_free():
    with program([finish("error", input_tokens=0, output_tokens=0), DIME], price=PRICE) as agent:
        assert agent.ask(max_tokens=1000).is_success
    assert agent.ledger.usage().cost is None and agent.ledger.usage().cost_at_most > 0.105 + 0.015


def test_a_failed_reply_is_paid_for_but_does_not_use_up_the_agents_tokens():
    script = [finish("error", input_tokens=5000), Reply(input_tokens=0, output_tokens=0), Reply("Hi.")]
    with program(script, budget=Budget(tokens=1000), price={"input": 1, "output": 1}) as agent:
        assert agent.ask().is_success
    assert agent.ledger.usage().cost == pytest.approx(5120 / 1e6)


def chat(**usage):
    message = {"choices": [{"message": {"content": "Hi."}, "finish_reason": "stop"}]}
    return "chat", message | {"usage": {"prompt_tokens": 1000, "completion_tokens": 10, **usage}}


def messages(**usage):
    message = {"type": "message", "content": [{"type": "text", "text": "Hi."}], "stop_reason": "end_turn"}
    return "messages", message | {"usage": {"cache_creation_input_tokens": 1000, "output_tokens": 10, **usage}}


@pytest.mark.parametrize(
    ("answer", "cache", "dollars_a_million"),
    [
        (messages(), None, 3.75),
        (messages(cache_creation={"ephemeral_1h_input_tokens": 1000}), None, 6),
        (chat(prompt_tokens_details={"cache_write_tokens": 1000}), None, 3.75),
        (chat(prompt_tokens_details={"cache_write_tokens": 1000}), "1h", 6),
        (chat(prompt_cache_hit_tokens=1000), None, 0.3),
        (chat(cached_tokens=1000), None, 0.3),
        (chat(cache_read_input_tokens=1000, total_tokens=1010), None, 0.3),
        (chat(cache_read_input_tokens=1000, total_tokens=2010), None, 3.3),
        (chat(cache_read_input_tokens=10_000, cache_creation_input_tokens=1000), None, 9.75),
        (messages(cache_creation={"ephemeral_5m_input_tokens": 2000}), None, 7.5),
    ],
)
def test_each_way_to_report_the_cache_has_its_price(answer, cache, dollars_a_million):
    with program([Raw(200, json.dumps(answer[1]))], answer[0], price=PRICE, cache=cache) as agent:
        agent.ask()
    assert agent.ledger.usage().cost == pytest.approx(dollars_a_million / 1000 + 10 * 15e-6)


def test_a_price_without_a_rate_for_cache_writes_charges_anthropics():
    with program([Raw(200, json.dumps(messages()[1]))], "messages", price={"input": 3, "output": 15}) as agent:
        agent.ask()
    assert agent.ledger.usage().cost == pytest.approx(3.75 / 1000 + 10 * 15e-6)


def with_fields(answer, **fields):
    return answer[0], answer[1] | fields


def gemini(**usage):
    candidates = [{"content": {"parts": [{"text": "Hi."}]}, "finishReason": "STOP"}]
    counts = {"promptTokenCount": 1000, "candidatesTokenCount": 10}
    return "google", {"candidates": candidates, "usageMetadata": counts | usage}


COMPACTION = [
    {"type": "compaction", "input_tokens": 150_000, "output_tokens": 2000},
    {"type": "message", "cache_creation_input_tokens": 1000},
]


@pytest.mark.parametrize(
    ("answer", "asked", "dollars_a_million"),
    [
        (messages(iterations=COMPACTION), {}, 483.9),
        (messages(iterations=[{"type": "advisor_message", "model": "big", "input_tokens": 5}]), {}, None),
        (messages(service_tier="standard", speed="standard", inference_geo="global"), {}, 3.9),
        (messages(server_tool_use={"web_search_requests": 0}), {}, 3.9),
        (messages(server_tool_use={"web_search_requests": 1}), {}, None),
        (messages(speed="fast"), {}, None),
        (messages(service_tier="standard"), {"speed": "fast"}, None),
        (messages(inference_geo="us"), {}, None),
        (with_fields(chat(), service_tier="priority"), {}, 6.3),
        (with_fields(chat(), service_tier="flex"), {}, None),
        (with_fields(chat(), service_tier="default"), {"service_tier": "priority"}, 3.15),
        (chat(), {"service_tier": "priority"}, 6.3),
        (chat(prompt_tokens_details={"audio_tokens": 5}), {}, None),
        (chat(num_search_queries=1), {}, None),
        (chat(queue_time=0.2, completion_tokens_details={"reasoning_tokens": 5, "audio_tokens": 0}), {}, 3.15),
        (chat(cost=0.005, is_byok=False, cost_details={"upstream_inference_cost": 0.005}), {}, 5),
        (chat(cost=0.001, is_byok=True, cost_details={"upstream_inference_cost": 0.02}), {}, 21),
        (chat(cost={"request_cost": 0.005, "total_cost": 0.008}), {}, 8),
        (chat(cost="0.008"), {}, 8),
        (chat(completion_tokens_details={"reasoning_tokens": 1000}), {}, 18.15),
        (chat(completion_tokens_details={"image_tokens": 5}), {}, None),
        (chat(completion_tokens_details={"planning_tokens": 1000}), {}, None),
        (chat(iterations=COMPACTION), {}, None),
        (gemini(trafficType="ON_DEMAND", promptTokensDetails=[{"modality": "IMAGE", "tokenCount": 9}]), {}, 3.15),
        (gemini(promptTokensDetails=[{"modality": "AUDIO", "tokenCount": 9}]), {}, None),
        (gemini(serviceTier="flex"), {}, None),
    ],
)
def test_a_cost_is_right_or_unknown(answer, asked, dollars_a_million):
    with program([Raw(200, json.dumps(answer[1]))], answer[0], price=PRICE | {"factors": {"priority": 2}}) as agent:
        assert agent.ask(**asked).is_success
    assert agent.ledger.usage().cost == (dollars_a_million and pytest.approx(dollars_a_million / 1000))


def test_a_tier_without_a_price_voids_a_capped_episode_and_says_what_to_give():
    flex = Raw(200, json.dumps(with_fields(chat(), service_tier="flex")[1]))
    with program([flex], budget=Budget(money=1), price=PRICE) as agent:
        assert (answered(agent), agent.ending) == (1, Ending.PROVIDER_FAULT)
    assert "factors: {flex: NUMBER}" in agent.ledger.closed.detail
