import asyncio
import sys

import pytest
from pydantic import BaseModel

from ato.models.client.call import Tool, ask
from ato.models.faults import ProviderFault
from ato.models.spec import ModelSpec
from ato.records.endings import Ending
from ato_aous.files.errors import InputError
from support.provider import (
    BAD_KEY,
    NO_CREDIT,
    NO_MODEL,
    OVERFLOW,
    PROTOCOLS,
    RATE_LIMIT,
    REFUSAL,
    SERVER_ERROR,
    Call,
    Provider,
    Reply,
)

pytest.importorskip("pydantic_ai")


class Number(BaseModel):
    n: int


def answer(n):
    return Reply(calls=[Call("answer", {"n": n})])


def question(provider, protocol="chat", **options):
    model = ModelSpec(**provider.spec(protocol), retries=2, price={"input": 2, "output": 10, "cache_read": 1})
    return ask(model, system="Be exact.", prompt="Which number?", output=Number, **options)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_model_uses_a_tool_then_answers_and_both_calls_are_paid_for(protocol):
    def script(request):
        return (
            answer(int(request.results[0]))
            if request.results
            else Reply(calls=[Call("double", {"n": 21})], cached_tokens=50)
        )

    with Provider(script) as provider:
        got = question(provider, protocol, tools=[Tool("double", "Doubles.", Number, lambda given: str(2 * given.n))])
    assert got.value == Number(n=42)
    assert (got.usage.input_tokens, got.usage.output_tokens, got.usage.tool_calls) == (200, 20, 1)
    assert got.usage.cost == pytest.approx((150 * 2 + 50 * 1 + 20 * 10) / 1e6)
    first = provider.requests[0]
    assert (first.protocol, first.model, first.tools) == (protocol, "scripted-model", ["double", "answer"])
    assert (first.system, first.prompt) == ("Be exact.", "Which number?")


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(
    ("failure", "ending", "calls"),
    [
        (RATE_LIMIT, Ending.RATE_LIMITED, 3),
        (SERVER_ERROR, Ending.PROVIDER_FAULT, 3),
        (NO_CREDIT, Ending.NO_CREDIT, 1),
        (BAD_KEY, Ending.BAD_KEY, 1),
        (REFUSAL, Ending.REFUSED, 1),
        (OVERFLOW, Ending.CONTEXT_FULL, 1),
        (NO_MODEL, Ending.PROVIDER_FAULT, 1),
    ],
)
def test_each_fault_has_its_ending_and_only_passing_ones_are_retried(protocol, failure, ending, calls):
    with Provider([failure]) as provider, pytest.raises(ProviderFault) as caught:
        question(provider, protocol)
    assert (caught.value.ending, len(provider.requests)) == (ending, calls)


def test_a_rate_limit_and_a_cut_reply_pass_unnoticed():
    with Provider([Reply("never whole", cut=True), RATE_LIMIT, answer(7)]) as provider:
        got = question(provider)
    assert got.value == Number(n=7)
    assert got.usage.waited >= 0.5


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_malformed_tool_call_is_the_models_slip_and_it_may_try_again(protocol):
    with Provider([Reply(calls=[Call("answer", '{"n": 1')]), answer(7)]) as provider:
        assert question(provider, protocol).value == Number(n=7)


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (Reply('```json\n{"n": 1}\n```'), "not one JSON object"),
        (Reply('{"n": 1} {"n": 2}'), "not one JSON object"),
        (Reply('{"n": 1, "n": 2}'), "twice"),
        (Reply('{"n": 1}', truncated=True), "cut short"),
        (Reply(calls=[Call("answer", {"n": 1}), Call("answer", {"n": 2})]), "more than once"),
        (answer("many"), "n: Input should be a valid integer"),
        (Reply('<think>{"n": 1}'), "not one JSON object"),
        (Reply("lone \ud800"), "not one JSON object"),
        (Reply(), "not one JSON object"),
    ],
)
def test_a_broken_answer_is_unavailable_after_the_last_attempt(reply, problem):
    with Provider([reply]) as provider:
        got = question(provider, attempts=2)
    assert (got.value, len(provider.requests)) == (None, 2)
    assert problem in got.problem
    assert problem in provider.requests[1].text


@pytest.mark.parametrize("thinking", ['<think>{"n": 1}</think>', '{"n": 1}</think>'])
def test_thinking_before_an_answer_is_not_the_answer(thinking):
    with Provider([Reply(thinking + '{"n": 2}')]) as provider:
        assert question(provider).value == Number(n=2)


def test_the_model_is_told_why_its_answer_was_refused():
    def even(value):
        if value.n % 2:
            raise ValueError("it must be even")

    with Provider([answer(1), Reply('{"n": 2}')]) as provider:
        assert question(provider, check=even).value == Number(n=2)
    assert "it must be even" in provider.requests[1].results[0]


def test_a_model_that_only_calls_tools_is_stopped():
    with Provider([Reply(calls=[Call("other", {})])]) as provider:
        assert question(provider, max_tool_calls=2, attempts=1).value is None
    assert len(provider.requests) == 3


def test_a_question_can_be_asked_inside_a_running_event_loop():
    async def notebook_cell():
        return question(provider)

    with Provider([answer(7)]) as provider:
        assert asyncio.run(notebook_cell()).value == Number(n=7)


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_ai", None)
    with Provider([]) as provider, pytest.raises(InputError, match=r"\.\[models\]"):
        question(provider)
