import json

import pytest
from pydantic import BaseModel, ValidationError

from ato.models.access import require_access
from ato.models.client.call import ask
from ato.models.spec import ModelSpec
from ato_aous.files.errors import InputError
from support.provider import PROTOCOLS, Call, Provider, Raw, Reply
from support.provider_client import program
from support.provider_replies import error

ANSWER = Reply("Grüße", [Call("answer", {"n": 7})])


class Number(BaseModel):
    n: int


def own_call(script, protocol="chat", name="scripted-model", prefix=(), **settings):
    pytest.importorskip("pydantic_ai")
    with Provider(script) as provider:
        model = ModelSpec(**provider.spec(protocol, name), **settings)
        assert ask(model, system="Be exact.", prefix=prefix, prompt="Which?", output=Number).value == Number(n=7)
    return provider.requests[-1]


def programs_call(script, protocol="chat", fields=None, **settings):
    with program(script, protocol, **settings) as agent:
        assert agent.ask(**fields or {}).is_success
    return agent.provider.requests[-1]


@pytest.mark.parametrize("call", [own_call, programs_call])
@pytest.mark.parametrize(
    ("protocol", "setting", "path", "value"),
    [
        ("chat", {"reasoning_effort": "low"}, "reasoning_effort", "low"),
        ("responses", {"reasoning_effort": "low"}, "reasoning.effort", "low"),
        ("messages", {"reasoning_effort": "low"}, "output_config.effort", "low"),
        ("google", {"reasoning_effort": "low"}, "generationConfig.thinkingConfig", {"thinkingLevel": "LOW"}),
        ("google", {"thinking_budget": 0}, "generationConfig.thinkingConfig", {"thinkingBudget": 0}),
        ("messages", {"thinking_budget": 30_000}, "thinking", {"type": "enabled", "budget_tokens": 30_000}),
        ("messages", {"thinking_budget": 0}, "thinking", {"type": "disabled"}),
        ("chat", {"extra_body": {"provider": {"only": ["a"], "gone": None}}}, "provider", {"only": ["a"]}),
    ],
)
def test_a_setting_reaches_the_provider_in_its_protocols_words(call, protocol, setting, path, value):
    found = body = call([ANSWER], protocol, **setting).body
    for key in path.split("."):
        found = found[key]
    assert found == value and body.get("max_tokens", 1) > body.get("thinking", {}).get("budget_tokens", 0)


def test_headers_are_added_and_a_secret_one_never_comes_back(monkeypatch):
    monkeypatch.setenv("TEAM", "Token planted-team-secret")
    settings = {"extra_headers": {"X-Title": "study"}, "header_env": {"X-Team": "TEAM"}}
    with program([Raw(400, "planted-team-secret is wrong")], **settings) as agent:
        assert agent.ask().text == "[secret] is wrong"
    headers = agent.provider.requests[0].headers
    assert (headers["x-title"], headers["x-team"]) == ("study", "Token planted-team-secret")


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_stream_is_put_together_for_a_caller_that_wants_the_reply_whole(protocol):
    assert own_call([ANSWER], protocol, stream=True).stream
    replies = []
    for stream in (None, True):
        with program([ANSWER], protocol, stream=stream) as agent:
            whole = agent.ask().json()
        replies.append(json.dumps(whole, sort_keys=True).translate(dict.fromkeys(b"0123456789")))
        assert agent.provider.requests[0].stream is bool(stream) and agent.ledger.usage().output_tokens == 10
    assert replies[0].replace(', "refusal": null', "").replace('"logprobs": null, ', "") == replies[1].replace(
        '"index": , "type": "function"', '"type": "function"'
    )


@pytest.mark.parametrize("call", [own_call, programs_call])
def test_a_model_that_answers_only_in_streams_is_asked_for_one(call):
    refusal = error(400, "parameter.enable_thinking must be set to false for non-streaming calls")
    assert call(lambda request: ANSWER if request.stream else refusal).stream


def test_the_limit_on_a_reply_is_in_the_field_that_the_endpoint_reads():
    def limits(request):
        return {key: value for key, value in request.body.items() if key.startswith("max_")}

    newer = {"max_completion_tokens": 9}
    assert limits(own_call([ANSWER], max_tokens=9)) == {"max_tokens": 9}
    assert limits(own_call([ANSWER], max_tokens=9, max_tokens_field="max_completion_tokens")) == newer
    assert limits(programs_call([ANSWER], fields=newer)) == newer
    assert limits(programs_call([ANSWER], fields=newer, max_tokens_field="max_tokens")) == {"max_tokens": 9}
    assert ModelSpec(model="openai:x").chat_limit_field == "max_completion_tokens"


@pytest.mark.parametrize(
    ("protocol", "name", "cache", "mark"),
    [
        ("messages", "claude-sonnet-4-6", None, {"type": "ephemeral"}),
        ("chat", "anthropic/claude-sonnet-4.6", None, {"type": "ephemeral"}),
        ("chat", "qwen/qwen3-max", "1h", {"type": "ephemeral", "ttl": "1h"}),
        ("messages", "claude-sonnet-4-6", "none", None),
        ("chat", "deepseek-chat", None, None),
    ],
)
def test_the_cache_is_asked_for_where_it_must_be_after_each_prefix_and_at_the_end(protocol, name, cache, mark):
    request = own_call([ANSWER], protocol, name, prefix=("One. ", "Two. "), cache=cache)
    if mark:
        assert [part["cache_control"] for part in request.body["messages"][-1]["content"]] == [mark] * 3
    else:
        assert request.prompt == "One. Two. Which?" and "cache_control" not in json.dumps(request.body)


def test_a_programs_own_cache_marks_are_left_alone():
    system = [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}]
    request = programs_call([ANSWER], "messages", {"system": system}, cache="1h")
    assert json.dumps(request.body).count("cache_control") == 1


def test_claude_codes_suffix_for_a_long_context_is_not_sent():
    assert programs_call([ANSWER], "messages", name="claude-sonnet-4-6[1m]").model == "claude-sonnet-4-6"


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "SSL_CERT_DIR"])
def test_a_wrong_path_to_certificates_is_named(monkeypatch, tmp_path, variable):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv(variable, str(tmp_path / "absent"))
    with pytest.raises(InputError, match=f"{variable} names .*absent"):
        require_access(ModelSpec(model="openai:x"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"extra_headers": {"X-Api-Key": "abc"}}, "header_env"),
        ({"extra_body": {"model": "other"}}, "cannot set"),
        ({"thinking_budget": 1024}, "reasoning_effort"),
        ({"replies": [{"status": 400, "means": "good"}]}, "cannot mean"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_with_advice(settings, message):
    with pytest.raises(ValidationError, match=message):
        ModelSpec(model="openai:x", **settings)
