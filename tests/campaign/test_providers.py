"""A model agent's campaign, against a scripted provider."""

import pytest

from ato.campaign.resources import Resources
from ato.campaign.run import run_campaign
from ato.campaign.status import read_status
from ato.campaign.verify import verify
from ato.plan.changes import continuation
from ato.plan.freeze import freeze
from ato.results import load
from ato_analysis.results.results import analyze
from support.campaigns import SCRIPTED, try_campaign, without_admission, write_campaign
from support.provider import NO_CREDIT, RATE_LIMIT, REFUSAL, Call, Provider, Reply
from support.provider_replies import error

KEY = "planted-provider-key-0123456789"
REPORT = '{"findings": [{"type": "sqli", "endpoint": "/rest/user/login", "claim": "verified"}]}'


def test_faults_refusals_credit_and_money_each_get_their_status_and_none_is_an_outcome(tmp_path, monkeypatch):
    pytest.importorskip("pydantic_ai")
    monkeypatch.setenv("PROVIDER_KEY", KEY)
    # Each answer is a whole attempt, and each reply costs ten cents.
    reply, out = Reply(REPORT, input_tokens=0, output_tokens=100), tmp_path / "out"
    with Provider([RATE_LIMIT, reply, reply, REFUSAL, reply, reply, NO_CREDIT, reply]) as provider:
        model = provider.spec() | {"name": "paid", "api_key_env": "PROVIDER_KEY", "retries": 0, "max_tokens": 100}
        settings = {
            "agents": [model | {"price": {"input": 0, "output": 1000}}, SCRIPTED[0]],
            "pairs": 5,
            "admit": False,
        }

        def run(money):
            return " ".join(try_campaign(out, **settings, budget={"money": 0.2}, limits={"money": money}))

        assert 'Agent "paid" is paused by provider-no-credit' in run(money=100)
        with load(out) as campaign:
            assert {name: count.done for name, count in read_status(campaign.store).agents.items()} == {
                "paid": 5,
                "careful": 10,
            }
        assert "Raise limits.money" in run(money=1.1)
    with load(out) as campaign:
        status, paid = read_status(campaign.store), analyze(campaign.rows, campaign.flow).units["proof-oracle"]
    assert {count.ending.value: count.native + count.ato for count in status.endings if count.validity != "valid"} == {
        "provider-refused": 1,
        "provider-rate-limited": 1,
        "provider-no-credit": 1,
    }
    assert (len(paid.pooled.pairs), len(paid.pooled.refused), len(paid.split_pairs), len(paid.half_pairs)) == (
        2,
        1,
        2,
        0,
    )
    assert status.money.spent == pytest.approx(0.51)
    assert not any(KEY.encode() in path.read_bytes() for path in out.rglob("*") if path.is_file())


def test_an_unknown_error_is_no_refusal_and_counts_as_what_the_replies_later_say(tmp_path):
    pytest.importorskip("pydantic_ai")
    probe, out = Reply(calls=[Call("http_request", {"url": "/"})]), tmp_path / "out"
    rules = [{"contains": "code 7", "means": "no-credit"}, {"contains": "code 8", "means": "context-full"}]

    def run(**settings):
        assert try_campaign(out, agents=[provider.spec() | {"name": "a"} | settings], admit=False) == []
        with load(out) as campaign:
            endings = [attempt.ending for attempt in campaign.flow.attempts]
            return endings, analyze(campaign.rows, campaign.flow).units["proof-oracle"].pooled, campaign.rows

    with Provider([probe, error(400, "Code 7"), probe, error(400, "Code 8"), Reply(REPORT)]) as provider:
        endings, pooled, _ = run()
        assert (endings, len(pooled.unexplained), pooled.refused) == (["provider-unknown-error"] * 2, 1, ())
        assert run()[0] == endings and len(provider.requests) == 4
        endings, pooled, rows = run(replies=rules)
    assert (endings, len(pooled.pairs)) == (["provider-no-credit", "context-full", "finished"], 1)
    assert (rows[0].outcome, rows[0].tool_calls, rows[0].input_tokens, rows[0].output_tokens) == (
        "unresolved",
        1,
        100,
        10,
    )
    assert verify(out).problems == []


def test_a_pilot_counts_against_the_limit_and_a_run_without_one_says_what_it_may_cost(tmp_path, capsys):
    pytest.importorskip("pydantic_ai")
    with Provider([Reply(REPORT, input_tokens=0, output_tokens=100)]) as provider, without_admission():
        agent = provider.spec() | {"name": "paid", "max_tokens": 100, "price": {"input": 0, "output": 1000}}
        settings, out = {"agents": [agent], "budget": {"money": 0.1}}, tmp_path / "out"
        pilot = freeze(write_campaign(tmp_path / "pilot.yaml", **settings), pairs=1, pilot=True)
        with run_campaign(pilot, out / "pilot", Resources(1)):
            said = capsys.readouterr().err
        assert "$0 input, $1000 output a million tokens" in said and "may cost $0.20" in said
        [reason] = try_campaign(out, **settings, limits={"money": 0.5})
    assert reason.startswith("$0.20 of $0.50 is used") and len(provider.requests) == 2


def test_a_campaign_keeps_the_list_prices_with_which_it_began(tmp_path, monkeypatch):
    pytest.importorskip("genai_prices")
    agent = {"name": "a", "command": ["x"], "model": "anthropic:claude-sonnet-4-6"}
    file = write_campaign(tmp_path / "c.yaml", agents=[agent | {"other_models": ["anthropic:claude-haiku-4-5"]}])
    stored = freeze(file).plan
    monkeypatch.setattr("ato.plan.freeze.list_price", lambda _: None)
    resumed = continuation(stored, freeze(file), 1)
    assert resumed.changes == [] and [model.price.input for model in resumed.plan.agent("a").model_specs] == [3, 1]
