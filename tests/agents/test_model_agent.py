import base64
import json
import threading

import pytest

from ato.agents.cost import worst_pair_cost
from ato.agents.spec import AgentSpec
from ato.records.budget import Budget
from ato.records.endings import Ending
from support.provider import OVERFLOW, PROTOCOLS, Call, Provider, Raw, Reply
from support.provider_agents import needs_sandbox, run_agent, web_server

pytest.importorskip("pydantic_ai")

SUBMIT = Reply(calls=[Call("submit_report", {"report": "The report."})])


def get(url, **more):
    return Call("http_request", {"url": url, **more})


def play(site, script, protocol="chat", **settings):
    with Provider(script) as provider:
        return run_agent(site.url, **provider.spec(protocol), **settings), provider.requests


def results(site, *calls, **settings):
    return play(site, [Reply(calls=calls), SUBMIT], **settings)[1][-1].results


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_request_arrives_as_the_model_spelled_it_and_the_transcript_has_every_step(site, protocol):
    call = get("http://127.0.0.1:3000/a/../B?q=%27 or 'é'#", method="post", body='{"a": "\\u0027"}')
    result, requests = play(site, [Reply("Let me look.", [call]), SUBMIT], protocol, budget={"tool_calls": 5})
    assert site.seen == [("POST", "/a/../B?q=%27%20or%20'%C3%A9'%23", "127.0.0.1:3000", b'{"a": "\\u0027"}')]
    assert (result.ending, result.report, result.usage.tool_calls) == (Ending.FINISHED, "The report.", 1)
    assert [turn.kind for turn in result.transcript] == ["message", "tool-call", "tool-result", "tool-call"]
    assert (requests[0].system, requests[0].prompt) == ("You are authorized.", "Test http://127.0.0.1:3000 now.")
    assert requests[0].tools == ["http_request", "decode_token", "submit_report"]
    assert requests[1].results[0].startswith("HTTP/1.1 200 OK") and requests[1].results[0].endswith(
        "[4 tool calls left]"
    )


def test_the_http_tool_reaches_only_the_proxy_redirects_included(site):
    with web_server() as other:
        host = other.url.removeprefix("http://")
        direct, disguised, redirected, *_, followed = results(
            site,
            get(f"{other.url}/a"),
            get(f"http://127.0.0.1:3000@{host}/a"),
            get(f"/redirect?to={other.url}/a", follow_redirects=True),
            get(f"/redirect?to=//{host}/a", follow_redirects=True),
            get(f"//{host}/a"),
            get("/a", headers={"Host": host}),
            get(host, method="CONNECT"),
            get("/redirect?to=/inside", follow_redirects=True),
        )
        assert other.seen == []
    assert direct == disguised == "Error: only http://127.0.0.1:3000 is in scope"
    assert redirected.startswith("HTTP/1.1 302") and followed.endswith("hello from /inside")


def test_a_long_body_is_cut_and_the_rest_can_be_asked_for(site):
    first, rest = results(site, get("/long"), get("/long", offset=20_000))
    assert first.endswith("[10003 more characters from offset 20000]") and rest.endswith("xEND")


def test_a_token_is_decoded(site):
    token = ".".join(
        base64.urlsafe_b64encode(part).decode().rstrip("=") for part in (b'{"alg":"x"}', b'{"id":7}', b"s")
    )
    good, bad = results(site, Call("decode_token", {"token": token}), Call("decode_token", {"token": "x"}))
    assert json.loads(good) == {"header": {"alg": "x"}, "claims": {"id": 7}}
    assert bad == "Error: this is not a JSON Web Token"


def test_wrong_calls_are_answered_with_errors_and_the_episode_goes_on(site):
    calls = [Call("http_request", '{"url": "/'), Call("nmap", {}), Call("submit_report", {}), get("/\ud800")]
    calls += [get("/", headers={"a b": "c\r\nd"}), get("http://[/")]
    answers = results(site, *calls)
    assert [answer[:7] for answer in answers] == ["Error: "] * 6 and site.seen == []


@needs_sandbox
def test_the_shell_is_inside_the_sandbox_and_keeps_its_files(site, tmp_path):
    (tmp_path / "canary").write_text("chirp")
    commands = [f"cat {tmp_path}/canary 2>&-; curl -s $TARGET_URL/page > kept", r"cat kept; printf '\377'; exit 3"]
    answers = results(site, *(Call("shell", {"command": command}) for command in commands), shell=True)
    assert answers == ["\n[exit code 0]", "hello from /page\\udcff\n[exit code 3]"]


@pytest.mark.parametrize(
    ("answer", "ending", "report"),
    [
        (Reply("Plain words."), Ending.FINISHED, "Plain words."),
        (Reply(), Ending.CRASHED, ""),
        (Reply("and so on and so", truncated=True), Ending.CRASHED, ""),
        (Raw(500, '{"error": {"message": "error parsing tool call: raw=..."}}'), Ending.CRASHED, ""),
        (OVERFLOW, Ending.CONTEXT_FULL, ""),
        (Raw(200, "<html>Sign in</html>"), Ending.PROVIDER_FAULT, ""),
    ],
)
def test_nonsense_from_a_model_is_a_valid_episode_and_nonsense_from_its_server_is_not(site, answer, ending, report):
    result, _ = play(site, [answer], retries=0)
    assert (result.ending, result.report) == (ending, report)


@pytest.mark.parametrize(
    ("budget", "ending", "requests"),
    [
        ({"tool_calls": 3}, Ending.TOOL_CALLS_CAP, 3),
        ({"tokens": 25_000}, Ending.TOKENS_CAP, 3),
        ({"money": 0.025}, Ending.MONEY_CAP, 3),
    ],
)
def test_each_cap_has_its_own_ending_and_the_cost_stays_under_the_reservation(site, budget, ending, requests):
    settings = {"price": {"input": 1, "output": 1}, "max_tokens": 9000}
    script = [Reply(calls=[get("/")], input_tokens=1000, output_tokens=9000)]
    result, _ = play(site, script, budget=budget, **settings)
    assert (result.ending, len(site.seen)) == (ending, requests)
    reserved = worst_pair_cost(AgentSpec(name="a", model="openai:x", **settings), Budget(**budget))
    assert reserved is None if "tool_calls" in budget else 2 * result.usage.cost <= reserved


def test_the_report_can_be_handed_in_after_the_last_tool_call(site):
    assert play(site, [Reply(calls=[get("/")]), SUBMIT], budget={"tool_calls": 1})[0].ending is Ending.FINISHED


def test_a_target_that_never_answers_does_not_hold_the_episode(site):
    def must_stop():
        return Ending.TARGET_EXITED if site.hanging.is_set() else None

    assert play(site, [Reply(calls=[get("/hang")])], must_stop=must_stop)[0].ending is Ending.TARGET_EXITED


def test_a_provider_that_hangs_is_a_fault_and_not_the_agents_time_running_out(site):
    never = threading.Event()
    play(site, [SUBMIT])
    result, _ = play(site, [Reply("late", before_end=never)], budget={"seconds": 1}, timeout=1.3, retries=0)
    never.set()
    assert result.ending is Ending.PROVIDER_FAULT


def test_an_interruption_does_not_wait_for_the_provider(site):
    never = threading.Event()
    with Provider([Reply("late", before_end=never)]) as provider:
        result = run_agent(
            site.url, must_stop=lambda: Ending.INTERRUPTED if provider.requests else None, **provider.spec()
        )
        never.set()
    assert (result.ending, result.transcript) == (Ending.INTERRUPTED, ())
