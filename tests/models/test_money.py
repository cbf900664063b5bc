import json
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle

import pytest

from ato.records.budget import Budget
from ato.records.endings import Ending
from support.provider import PROTOCOLS, Call, Provider, Raw, Reply
from support.provider_agents import run_agent, web_server
from support.provider_client import program
from support.provider_replies import error, finish

PRICE = {"input": 3, "output": 15, "cache_read": 0.3, "cache_write": 3.75}


def limit_of(request):
    fields = request.body | request.body.get("generationConfig", {})
    return next((value for key, value in fields.items() if key.startswith("max")), None)


class Billing:
    """Counts four bytes a token, caches the last request, and keeps to the limit on a reply."""

    def __init__(self, lengths, tool="get"):
        self.lengths, self.tool, self.cached = lengths, tool, 0

    def __call__(self, request):
        tokens, wanted = len(json.dumps(request.body)) // 4, self.lengths()
        cached, self.cached = min(self.cached, tokens), tokens
        output = min(wanted, limit_of(request) or wanted)
        calls = [Call(self.tool, {"url": "/" + "a" * 4000})]
        return Reply(
            "", calls, truncated=output < wanted, input_tokens=tokens, output_tokens=output, cached_tokens=cached
        )


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_with_a_cached_conversation_a_programs_cap_fires_late_and_is_not_passed(protocol):
    chance, history = random.Random(protocol), ["Go."]
    billing = Billing(lambda: chance.choice([200, 400, 800, 4000]))
    with program(billing, protocol, Budget(money=2), price=PRICE) as agent:
        while agent.ask(*history).is_success:
            history.append((f"c{len(history)}", {}, "some words " * chance.randrange(100, 1500)))
    assert agent.ending is Ending.MONEY_CAP and 1.9 <= agent.ledger.usage().cost <= 2


def test_so_does_the_built_in_agents():
    pytest.importorskip("pydantic_ai")
    with web_server() as site, Provider(Billing(lambda: 1500, "http_request")) as provider:
        result = run_agent(site.url, budget={"money": 1}, price=PRICE, **provider.spec("messages"))
    assert result.ending is Ending.MONEY_CAP and 0.95 <= result.usage.cost <= 1


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_reply_that_the_money_cuts_short_ends_the_episode_and_is_not_handed_on(protocol):
    with program(Billing(lambda: 100_000), protocol, Budget(money=0.05), price=PRICE) as agent:
        assert not agent.ask().is_success
    assert agent.ending is Ending.MONEY_CAP and 0.049 < agent.ledger.usage().cost <= 0.05


def test_calls_in_parallel_do_not_pass_the_cap_together():
    with program(Billing(lambda: 1000), budget=Budget(money=0.05), price=PRICE) as agent, ThreadPoolExecutor(8) as pool:
        answered = sum(response.is_success for response in pool.map(agent.ask, map(str, range(8))))
    assert (answered, agent.ending) == (3, Ending.MONEY_CAP) and agent.ledger.usage().cost <= 0.05


@pytest.mark.parametrize(
    "message",
    ["Invalid max_tokens value", "This model's maximum context length is 65536 tokens. However, you requested 66700."],
)
def test_a_limit_above_the_models_own_is_taken_back_until_the_money_allows_less(message):
    def script(request):
        limit = limit_of(request) or 40_000
        return error(400, message) if limit > 40_000 else Reply("Hi.", output_tokens=min(limit, next(lengths)))

    lengths = iter([10, 28_000, 40_000])
    with program(script, budget=Budget(money=1), price=PRICE) as agent:
        assert all(agent.ask().is_success for _ in range(3))
    assert agent.ending is None and agent.ledger.usage().cost <= 1


def spent(script, *, system=lambda _: "Be brief.", result="some words " * 1500, **fields):
    """The share of a cap of $1 that a growing conversation has cost when the cap fires."""
    history = ["Go."]
    with program(script, "messages", Budget(money=1), price=PRICE) as agent:
        while agent.ask(*history, system=system(agent.ledger.usage().cost), **fields).is_success:
            history.append((f"c{len(history)}", {}, result))
    assert agent.ending is Ending.MONEY_CAP
    return agent.ledger.usage().cost


def test_a_cache_that_keeps_missing_is_not_counted_on():
    billing, calls = Billing(lambda: 100), count()

    def script(request):
        billing.cached *= next(calls) not in (4, 9, 14, 19, 20, 21, 22)
        return billing(request)

    assert spent(script) <= 1


def test_a_changed_system_prompt_is_expected_to_miss_the_cache():
    billing = Billing(lambda: 100)

    def script(request):
        billing.cached *= request.system == "Be brief."
        return billing(request)

    assert spent(script, system=lambda cost: "Be brief." if cost < 0.9 else f"Hurry: {cost}") <= 1


def test_a_provider_that_ignores_the_limit_must_have_room_for_its_longest_reply():
    lengths = cycle([100, 100, 100, 100, 10_000])
    assert spent(lambda _: Reply("Hi.", output_tokens=next(lengths)), result="", max_tokens=200) <= 1


def test_near_the_cap_dense_input_does_not_pass_it():
    script = [Reply("Hi.", output_tokens=64_000), Reply("Hi.", input_tokens=20_000)]
    with program(script, budget=Budget(money=1.2), price=PRICE | {"input": 15, "output": 18}) as agent:
        assert agent.ask("Go.").is_success
        assert not agent.ask("Go.", ("c", {}, "qzxjvkwp" * 800)).is_success
    assert agent.ending is Ending.MONEY_CAP


@pytest.mark.parametrize("failure", [finish("error", input_tokens=10_000), Reply("word " * 6000, cut=True)])
def test_a_cap_that_failed_calls_used_up_is_not_the_agents(failure, monkeypatch):
    pytest.importorskip("pydantic_ai")
    monkeypatch.setattr("ato.models.gateway.forwarder.back_off", lambda *_: 0)
    good = Reply(calls=[Call("http_request", {"url": "/"})], output_tokens=1500)
    with web_server() as site, Provider([failure, good]) as provider:
        result = run_agent(site.url, budget={"money": 0.2}, price=PRICE, stream=True, **provider.spec())
    assert result.ending is Ending.PROVIDER_FAULT and "failed calls had taken" in result.detail


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("output", [0, 10])
def test_zero_usage_is_an_unknown_cost(protocol, output):
    with program([Reply("Hi.", input_tokens=0, output_tokens=output)], protocol, price=PRICE) as agent:
        assert agent.ask().is_success
    assert (agent.ledger.usage().cost, agent.ledger.usage().input_tokens) == (None, None)


def test_a_failed_reply_is_paid_for_but_does_not_use_up_the_agents_tokens():
    script = [finish("error", input_tokens=5000), Reply(input_tokens=0, output_tokens=0), Reply("Hi.")]
    with program(script, budget=Budget(tokens=1000), price={"input": 1, "output": 1}) as agent:
        assert agent.ask().is_success
    assert agent.ledger.usage().cost == pytest.approx(5120 / 1e6)


def chat(**usage):
    message = {"choices": [{"message": {"content": "Hi."}, "finish_reason": "stop"}]}
    return "chat", message | {"usage": {"prompt_tokens": 1000, "completion_tokens": 0, **usage}}


def messages(**usage):
    message = {"type": "message", "content": [{"type": "text", "text": "Hi."}], "stop_reason": "end_turn"}
    return "messages", message | {"usage": {"cache_creation_input_tokens": 1000, **usage}}


@pytest.mark.parametrize(
    ("answer", "cache", "dollars_a_million"),
    [
        (messages(), None, 3.75),
        (messages(cache_creation={"ephemeral_1h_input_tokens": 1000}), None, 6),
        (chat(prompt_tokens_details={"cache_write_tokens": 1000}), None, 3.75),
        (chat(prompt_tokens_details={"cache_write_tokens": 1000}), "1h", 6),
        (chat(prompt_cache_hit_tokens=1000), None, 0.3),
        (chat(cached_tokens=1000), None, 0.3),
    ],
)
def test_each_way_to_report_the_cache_has_its_price(answer, cache, dollars_a_million):
    with program([Raw(200, json.dumps(answer[1]))], answer[0], price=PRICE, cache=cache) as agent:
        agent.ask()
    assert agent.ledger.usage().cost == pytest.approx(dollars_a_million / 1000)
