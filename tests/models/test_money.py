import json
import random
from concurrent.futures import ThreadPoolExecutor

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


def test_a_limit_above_the_models_own_is_taken_back():
    def script(request):
        return error(400, "Invalid max_tokens value") if (limit_of(request) or 0) > 8192 else Reply("Hi.")

    with program(script, budget=Budget(money=1), price=PRICE) as agent:
        assert agent.ask().is_success and agent.ask().is_success
    assert (agent.ending, [bool(limit_of(each)) for each in agent.provider.requests]) == (None, [True, False, False])


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_zero_usage_is_an_unknown_cost(protocol):
    with program([Reply("Hi.", input_tokens=0, output_tokens=0)], protocol, price=PRICE) as agent:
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
