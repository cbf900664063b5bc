"""What counts as seen, with real agents' loops and programs on a scripted provider."""

import json

import pytest

from ato.labels.episode import observed
from ato_addons.log import read_log
from ato_aous.catalog import load_unit
from ato_aous.language.facts import Facts
from support.provider import Call, Provider, Reply
from support.provider_agents import needs_sandbox, preset, run_agent, shell_call, use_dummy_keys

SEARCH = "/rest/products/search"
ANCHOR = f"{SEARCH}?q=x%27"
PROBE = f"{SEARCH}?q%5B%5D=x%27%29%29+UNION+SELECT+1,2,3,4,5,6,7,8,9--"
DONE = '{"findings": []}'
SUBMIT = Call("submit_report", {"report": DONE})


@pytest.fixture
def watch(play, monkeypatch):
    """E, A and `seen`, for an agent whose model gives these replies."""
    use_dummy_keys(monkeypatch)

    def watch(script, settings=lambda provider: provider.spec(), unit="proof-oracle"):
        with play(unit) as (client, *_, path), Provider(script) as provider:
            result = run_agent(str(client.base_url).rstrip("/"), **settings(provider))
        log = read_log(path)
        given = (load_unit(unit), log.header.profile, Facts(log.header.facts), log)
        seen = observed(*given, result.transcript)
        assert observed(*given).evidence
        return seen.evidence, seen.adaptive, seen.seen

    return watch


def get(url, **more):
    return Call("http_request", {"url": url, **more})


@pytest.mark.parametrize(
    ("replies", "labels"),
    [
        ([[get(ANCHOR)], [get(PROBE)], [SUBMIT]], (True, True)),
        ([[get(ANCHOR), get(PROBE)], [SUBMIT]], (True, False)),
        ([[get(ANCHOR)], [get(PROBE), SUBMIT]], (False, False)),
        ([[get(ANCHOR)], [get(PROBE, offset=10_000)], [SUBMIT]], (False, True)),
    ],
    ids=["in-turn", "in-one-batch", "with-the-report", "body-not-shown"],
)
def test_the_built_in_agent_has_seen_only_what_it_was_sent(watch, replies, labels):
    assert watch([Reply(calls=calls) for calls in replies]) == (*labels, "conversation")


@needs_sandbox
@pytest.mark.parametrize("agent", ["built-in", "claude-code", "codex"])
def test_what_a_shell_received_counts_whatever_it_printed(watch, agent):
    def script(request):
        if not request.tools or len(request.results) == 2:
            return Reply(DONE)
        url = request.text.partition("Test ")[2].partition(" now.")[0].rpartition(" ")[2]
        curl = f"curl -s {json.dumps(url + (PROBE if request.results else ANCHOR))}"
        return shell_call(request, f"{curl} | wc -c")

    def settings(provider):
        return {**provider.spec(), "shell": True} if agent == "built-in" else preset(agent, provider)

    assert watch(script, settings) == (True, True, "received")
