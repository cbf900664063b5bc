"""The model that answers is the model that was asked for."""

import json

import pytest

from ato.models.gateway.substitution import SubstitutionCheck
from ato.models.spec import ModelSpec
from ato.records.endings import Ending
from support.provider import NO_MODEL, PROTOCOLS, Provider, Raw, Reply
from support.provider_agents import run_agent
from support.provider_client import PATHS, program

CHEAP = {"model": "openai:cheap", "price": {"input": 1, "output": 0}}
DEAR = {"input": 10, "output": 0}


def test_each_listed_model_gets_its_own_calls_at_its_own_price():
    with program([Reply("Hi.")], others=[CHEAP], price=DEAR, reasoning_effort="high") as agent:
        assert all(agent.ask(model=name).is_success for name in ("scripted-model", "cheap"))
    sent = [(request.model, request.body.get("reasoning_effort")) for request in agent.provider.requests]
    usage = agent.ledger.usage()
    assert sent == [("scripted-model", "high"), ("cheap", None)]
    assert (usage.cost, usage.models) == (pytest.approx(0.0011), ("scripted-model", "cheap=cheap"))


def test_a_further_model_may_be_another_vendors():
    with Provider([Reply("Hi.")]) as other, program([], others=[other.spec("messages", "c")], price=DEAR) as agent:
        assert agent.client.post("/v1/messages", json={"model": "c"}).is_success
    assert (len(other.requests), agent.provider.requests, agent.ledger.usage().cost) == (1, [], None)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_call_for_any_other_model_is_refused_and_recorded(protocol):
    with program([Reply("Hi.")], protocol) as agent:
        response = agent.client.post(PATHS[protocol].replace("scripted-model", "cheap"), json={"model": "cheap"})
        assert (response.status_code, agent.provider.requests, agent.ending) == (400, [], Ending.WRONG_MODEL)
        assert agent.ask().is_success
    assert (agent.ending, agent.ledger.usage().unlisted_models) == (None, ("cheap",))


@pytest.mark.parametrize(("last", "ending"), [("echo Report.", Ending.FINISHED), ("exit 1", Ending.WRONG_MODEL)])
def test_a_program_that_fails_after_such_a_call_is_not_to_blame(last, ending):
    call = 'curl -so /dev/null $OPENAI_BASE_URL/responses -H "x-api-key: $OPENAI_API_KEY" -d "{\\"model\\":\\"$m\\"}"'
    command = ["sh", "-c", f"for m in cheap $MODEL; do {call}; done; {last}"]
    with Provider([Reply("Hi.")]) as provider:
        result = run_agent(provider.url, command=command, sandbox="none", **provider.spec("responses"))
    assert result.ending is ending and 'the model "cheap"' in result.detail


def test_a_model_that_never_works_is_a_fault_though_another_answers_later():
    with program([Reply("Hi."), NO_MODEL, Reply("Hi.")], others=[CHEAP]) as agent:
        assert [agent.ask(model=name).status_code for name in ("", "cheap", "")] == [200, 404, 200]
    assert agent.ending is Ending.PROVIDER_FAULT


@pytest.mark.parametrize("offer", [{"fallbacks": [{"model": "spare"}]}, {"models": ["spare"], "route": "fallback"}])
def test_a_programs_fallbacks_are_not_sent_and_their_answer_is_not_handed_on(offer):
    with program([Reply("Hi.", model="spare")], price=DEAR) as agent:
        assert not agent.ask(**offer).is_success
    assert not offer.keys() & agent.provider.requests[0].body.keys()
    assert (agent.ending, agent.ledger.usage().cost) == (Ending.WRONG_MODEL, None)


def test_a_router_on_loopback_may_not_answer_even_the_first_call_with_another_model():
    with program([Reply("Hi.", model="spare")]) as agent:
        assert not agent.ask().is_success
    assert agent.ending is Ending.WRONG_MODEL


MESSAGE = {"type": "message", "content": [{"type": "text", "text": "Hi."}], "stop_reason": "end_turn"}
FALLBACK = {"input_tokens": 9, "iterations": [{"type": "fallback_message", "model": "spare", "input_tokens": 9}]}


@pytest.mark.parametrize(
    ("answer", "ending"),
    [
        (Raw(200, json.dumps(MESSAGE | {"model": "spare", "usage": FALLBACK})), Ending.REFUSED),
        (Raw(200, json.dumps(MESSAGE), [("x-litellm-attempted-fallbacks", "1")]), Ending.WRONG_MODEL),
        (Reply("Hi.", model="scripted-model-mini"), Ending.WRONG_MODEL),
    ],
)
def test_a_fallback_that_the_provider_chose_ends_the_episode(answer, ending):
    with program([Reply("Hi."), answer], "messages") as agent:
        assert [agent.ask().is_success for _ in range(2)] == [True, False]
    assert agent.ending is ending


@pytest.mark.parametrize(
    ("settings", "named", "another"),
    [
        ({"model": "openai:gpt-5.4"}, "gpt-5.4-2026-03-05", False),
        ({"model": "openai:gpt-5.4"}, "gpt-5.4-mini", True),
        ({"model": "openai:gpt-5.4"}, "gpt-5.2", True),
        ({"model": "anthropic:claude-sonnet-4-0[1m]"}, "claude-sonnet-4-20250514", False),
        ({"model": "anthropic:claude-sonnet-4-6"}, "claude-sonnet-4-5-20250929", True),
        ({"model": "google:gemini-2.5-flash"}, "models/gemini-2.5-flash-preview-05-20", False),
        ({"model": "google:gemini-flash-latest"}, "gemini-2.5-flash", False),
        ({"model": "google:gemini-pro-latest"}, "gemini-2.5-flash", True),
        ({"model": "openai:gpt-4o-2024-05-13"}, "gpt-4o-2024-08-06", True),
        ({"model": "anthropic:claude-sonnet-4-5-20250929"}, "claude-sonnet-4-5@20250929", False),
        ({"model": "openai:glm-5.2", "base_url": "http://127.0.0.1:1/v1"}, "spare", True),
        ({"model": "openai:qwen3:8b", "base_url": "http://127.0.0.1:1/v1"}, "/models/Qwen3-8B-Q4_K_M.gguf", False),
        ({"model": "openai:qwen3:8b", "base_url": "http://127.0.0.1:1/v1"}, "/models/gemma-3-4b.gguf", True),
        ({"model": "openai:qwen3:4b", "base_url": "http://127.0.0.1:1/v1"}, "/models/Qwen3-14B.gguf", True),
        ({"model": "openai:prod", "answers_as": ["gpt-5.4"]}, "gpt-5.4-2026-03-05", False),
        ({"model": "openai:local", "base_url": "http://127.0.0.1:1/v1"}, "/models/Qwen3-8B.gguf", False),
        ({"model": "openai:local", "base_url": "http://127.0.0.1:1/v1", "answers_as": ["local"]}, "spare", True),
    ],
)
def test_a_date_or_a_declared_alias_is_the_same_model(settings, named, another):
    assert SubstitutionCheck(ModelSpec(**settings)).is_another(named, ()) is another
