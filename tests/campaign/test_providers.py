"""A model agent's campaign, against a scripted provider."""

import pytest

from ato.campaign.status import read_status
from ato.results import load
from ato_analysis.results.results import analyze
from support.campaigns import SCRIPTED, try_campaign
from support.provider import NO_CREDIT, RATE_LIMIT, REFUSAL, Provider, Reply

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
