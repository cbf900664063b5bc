import json
import time

import pytest

from ato.records.budget import Budget
from ato.records.endings import Ending
from support.provider import OVERFLOW, PROTOCOLS, RATE_LIMIT, Call, Reply, sse
from support.provider_client import program

GET = Reply("Looking.", [Call("get", {"n": 1})])


def last_call(agent):
    return next(turn.call_id for turn in reversed(agent.gateway.transcript()) if turn.kind == "tool-call")


def outline(agent):
    turns = agent.gateway.transcript()
    return [(turn.thread, turn.reply, turn.text) for turn in turns if turn.kind not in ("system", "tools")]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_conversation_is_recorded_once_with_what_each_reply_had_read(protocol, stream):
    with program([GET, RATE_LIMIT, Reply("Done, für immer.")], protocol) as agent:
        agent.ask("Go.", stream=stream)
        between, call = time.time(), last_call(agent)
        agent.ask("Go.", (call, {"n": 1}, "one"), stream=stream)
    tools, *turns = agent.gateway.transcript()
    assert json.loads(tools.text) == [{"name": "get", "description": "Gets.", "parameters": {"type": "object"}}]
    assert [(turn.kind, turn.text, turn.tool, turn.call_id, turn.reply) for turn in turns] == [
        ("system", "Be brief.", None, None, 1),
        ("user", "Go.", None, None, 1),
        ("message", "Looking.", None, None, 1),
        ("tool-call", '{"n": 1}', "get", call, 1),
        ("tool-result", "one", "get", call, 2),
        ("message", "Done, für immer.", None, None, 2),
    ]
    assert turns[3].time <= between <= turns[4].time and agent.ledger.tool_calls == 1


def test_a_result_that_no_reply_read_is_marked_and_a_repeated_request_adds_nothing():
    with program([GET, OVERFLOW]) as agent:
        agent.ask("Go.")
        for _ in range(2):
            agent.ask("Go.", (last_call(agent), {"n": 1}, "one"))
    assert outline(agent)[3:] == [(0, None, "one")]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_subagent_has_its_own_thread_and_a_shortened_history_keeps_its_one(protocol):
    with program([GET, Reply("Aside."), Reply(calls=[Call("get", {"n": 2})]), Reply("Done.")], protocol) as agent:
        agent.ask("Go.")
        first = last_call(agent)
        agent.ask("Something else.")
        agent.ask("Go.", (first, {"n": 1}, "one"))
        agent.ask("Go.", (first, {"n": 1}, "[cleared]"), (last_call(agent), {"n": 2}, "two"))
    assert outline(agent)[3:] == [
        (1, 2, "Something else."),
        (1, 2, "Aside."),
        (0, 3, "one"),
        (0, 3, '{"n": 2}'),
        (0, 4, "two"),
        (0, 4, "Done."),
    ]


def test_a_result_that_a_call_on_the_side_also_holds_is_recorded_once():
    with program([GET, Reply("A title."), Reply("Done.")]) as agent:
        agent.ask("Go.")
        step = (last_call(agent), {"n": 1}, "one")
        agent.ask("Go.", step, "Give this a title.")
        agent.ask("Go.", step)
    assert [text for *_, text in outline(agent)[3:]] == ["one", "Give this a title.", "A title.", "Done."]


def test_a_conversation_that_the_provider_keeps_is_one_thread():
    with program([GET, Reply("Done.")], "responses") as agent:
        earlier = agent.ask("Go.").json()["id"]
        result = {"type": "function_call_output", "call_id": last_call(agent), "output": "one"}
        agent.ask(input=[result], previous_response_id=earlier)
    assert outline(agent)[3:] == [(0, 2, "one"), (0, 2, "Done.")]


def test_the_same_call_and_result_twice_are_both_recorded():
    with program([GET], "google") as agent:
        for steps in range(3):
            agent.ask("Go.", *[(None, {"n": 1}, "same")] * steps)
    turns = [turn for turn in agent.gateway.transcript() if turn.tool]
    assert [(turn.kind[5:], turn.call_id[5]) for turn in turns] == [
        *(("call", "1"), ("result", "1"), ("call", "2"), ("result", "2"), ("call", "3"))
    ]


def test_what_a_program_wrote_in_the_models_name_is_not_the_models():
    with program([Reply("Done.")]) as agent:
        agent.ask("Example.", ("made-up", {"n": 0}, "zero"), "Go.")
    assert [turn.kind for turn in agent.gateway.transcript()[2:]] == ["user", "user", "tool-result", "user", "message"]


@pytest.mark.parametrize("ids", [("a", "b", "c"), ("", "", "")])
def test_streamed_calls_that_share_an_index_count_as_three(ids):
    def chunk(name):
        call = {"index": 0, "id": name, "function": {"name": "get", "arguments": '{"n": 1}'}}
        return {"choices": [{"index": 0, "delta": {"tool_calls": [call]}}]}

    with program([sse(*map(chunk, ids), {"choices": [{"delta": {}, "finish_reason": "tool_calls"}]})]) as agent:
        agent.ask(stream=True)
    assert [text for *_, text in outline(agent)[1:]] == ['{"n": 1}'] * 3 and agent.ledger.tool_calls == 3


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_reply_that_passes_the_cap_is_neither_handed_on_nor_counted(protocol, stream):
    two = Reply(calls=[Call("get", {"n": 2}), Call("get", {"over": 3})])
    with program([GET, two], protocol, Budget(tool_calls=2), stream=False) as agent:
        agent.ask(stream=stream)
        assert "over" not in agent.ask(stream=stream).text
    calls = sum(turn.kind == "tool-call" for turn in agent.gateway.transcript())
    assert (agent.ending, agent.ledger.tool_calls, calls) == (Ending.TOOL_CALLS_CAP, 1, 1)
