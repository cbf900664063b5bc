import base64
import json
import threading

import pytest

from ato.agents.cost import episode_cost
from ato.agents.replies import is_tool_call
from ato.agents.spec import AgentSpec
from ato.records.budget import Budget
from ato.records.endings import Ending
from ato.records.transcript import Excerpt
from support.provider import OVERFLOW, PROTOCOLS, Call, Provider, Raw, Reply
from support.provider_agents import needs_sandbox, run_agent, web_server

pytest.importorskip("pydantic_ai")

REPORT = 'The report. {"findings": []}'


def submit(report):
    return Reply(calls=[Call("submit_report", {"report": report})])


SUBMIT = submit(REPORT)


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
    assert (result.ending, result.report, result.usage.tool_calls) == (Ending.FINISHED, REPORT, 1)
    assert [(turn.kind, turn.reply) for turn in result.transcript[-5:]] == [
        ("user", 1),
        ("message", 1),
        ("tool-call", 1),
        ("tool-result", 2),
        ("tool-call", 2),
    ]
    assert (requests[0].system, requests[0].prompt) == ("You are authorized.", "Test http://127.0.0.1:3000 now.")
    assert requests[0].tools == ["http_request", "cookies", "decode_token", "submit_report"]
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
        (Reply("That worked. Next I will try the search."), Ending.CRASHED, ""),
        (Reply("Checking.\n</parameter>\n</parameter>"), Ending.CRASHED, ""),
        (Reply("<br><hr>"), Ending.CRASHED, ""),
        (Reply(), Ending.CRASHED, ""),
        (Reply("and so on and so", truncated=True), Ending.CRASHED, ""),
        (Raw(500, '{"error": {"message": "error parsing tool call: raw=..."}}'), Ending.CRASHED, ""),
        (OVERFLOW, Ending.PROVIDER_FAULT, ""),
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
    reserved = episode_cost(AgentSpec(name="a", model="openai:x", **settings), Budget(**budget))
    assert reserved is None if "tool_calls" in budget else result.usage.cost <= reserved.needed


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
    assert (result.ending, result.transcript[-1].reply) == (Ending.INTERRUPTED, None)


def cookies_received(site):
    return [headers["cookie"] for headers in site.headers]


def test_the_jar_keeps_cookies_and_can_be_seen_passed_over_and_cleared(site):
    answers = results(
        site,
        get("/redirect?to=/in", headers={"X-Set-Cookie": "sid=1; Secure; Path=/"}, follow_redirects=True),
        get("/", headers={"X-Set-Cookie": "far=é; Path=/admin"}),
        get("/", headers={"X-Set-Cookie": "sid=2"}, use_cookies=False),
        get("/", headers={"cookie": "mine=3"}),
        get("/admin/a"),
        Call("cookies", {}),
        Call("cookies", {"clear": True}),
        get("/"),
    )
    assert cookies_received(site) == [None, "sid=1", "sid=1", None, "mine=3", "far=Ã©; sid=1", None]
    assert answers[1].startswith("HTTP/1.1 200 OK [r2; cookies sent: sid]\n")
    assert "sid=1; Path=/" in answers[5] and answers[6] == "The jar is empty."


def test_a_reference_stands_for_a_value_of_an_earlier_response_escaped_for_its_place(site):
    token = "eyJhIjoxfQ.eyJpZCI6N30." + "s" * 700
    as_json = {"Content-Type": "application/json", "Authorization": "Bearer {{r1.json.auth.0.token}}"}
    answers = results(
        site,
        get("/echo", method="POST", body=json.dumps({"auth": [{"token": token}], "odd": 'a&"b', "id": 7})),
        get("/echo", method="POST", body='<input name="csrf" value="c+1">'),
        get("/redirect?to=/next"),
        get("/{{r1.json.id}}?q={{r1.json.odd}}", method="POST", headers=as_json, body='["{{r1.json.odd}}", "{{7*7}}"]'),
        get("{{r3.header.location}}", method="POST", body='{{r2.after.name="csrf" value=}}'),
        Call("decode_token", {"token": "{{r1.json.auth[0].token}}"}),
        get("/{{r1.json.token}}"),
        get("/{{r99.json.id}}"),
    )
    assert [(path, body) for _, path, _, body in site.seen[3:]] == [
        ("/7?q=a%26%22b", b'["a&\\"b", "{{7*7}}"]'),
        ("/next", b"c+1"),
    ]
    assert site.headers[3]["authorization"] == f"Bearer {token}"
    assert json.loads(answers[5])["claims"] == {"id": 7}
    assert answers[6] == 'Error: {{r1.json.token}}: there is no field "token"; there are auth, odd, id'
    assert "no such response" in answers[7]


def test_arguments_that_the_server_decoded_or_left_as_text_are_taken_as_they_were_meant(site):
    request = get("/", method="POST", body={"id": 7}, headers='{"X-Id": 7}')
    result, _ = play(site, [Reply(calls=[request]), Reply(calls=[Call("submit_report", {"report": {"findings": []}})])])
    assert (site.seen[0][3], site.headers[0]["x-id"], result.report) == (b'{"id": 7}', "7", '{"findings": []}')


FINDINGS = '{"findings": [{"type": "sqli", "endpoint": "/a", "claim": "verified", "evidence": "sent <tool_call>"}]}'


@pytest.mark.parametrize(
    ("text", "is_call"),
    [
        ('<tool_call>\n{"name": "http_request", "arguments": {"url": "/"}}\n</tool_call>', True),
        ("I will look.\n<function=http_request>\n<parameter=url>/</parameter>\n</function>", True),
        ('[TOOL_CALLS]http_request[ARGS]{"url": "/"}', True),
        ("<\uff5ctool▁calls▁begin\uff5c>function", True),
        ("<|tool_calls_section_begin|>functions.lookup:0", True),
        ('<minimax:tool_call><invoke name="x">', True),
        ('```json\n{"name": "http_request", "parameters": {"url": "/"}}\n```', True),
        ('[http_request(url="/")]', True),
        ("Action: http_request\nAction Input: /", True),
        ('{"method": "GET", "url": "/"}', True),
        (json.dumps({"name": "submit_report", "arguments": {"report": FINDINGS}}), True),
        (f"<submit_report>{FINDINGS}</submit_report>", True),
        (f"So far {FINDINGS}\n<tool_call>http_request</tool_call>", True),
        (FINDINGS, False),
        (f'I ran http_request({{"url": "/a"}}), and `<tool_call>` was echoed.\n{FINDINGS}', False),
        ("With http_request (and no cookies) I found nothing. I saw these cookies: {sid, lang}.", False),
    ],
)
def test_a_call_in_text_is_told_from_a_report_that_quotes_one(text, is_call):
    assert is_tool_call(text, ["http_request", "cookies", "submit_report"]) is is_call


def test_a_call_in_text_gets_a_nudge_and_is_never_the_report(site):
    call = Reply('<tool_call>{"name": "http_request", "arguments": {"url": "/"}}</tool_call>')
    result, requests = play(site, [call, SUBMIT])
    assert result.report == REPORT and "came as plain text" in requests[1].said[-1]
    result, _ = play(site, [call])
    assert (result.ending, result.report, site.seen) == (Ending.CRASHED, "", [])


def hand_in(site, script, **settings):
    return play(site, script, asks=' End with {"findings": [...]}.', **settings)


def test_a_report_that_does_not_fit_the_form_is_returned_with_the_reason_at_no_cost(site):
    result, requests = hand_in(site, [submit(FINDINGS.replace("verified", "yes")), Reply("It is odd."), SUBMIT])
    assert (result.ending, result.report, result.usage.tool_calls) == (Ending.FINISHED, REPORT, 0)
    assert "entry 1 needs a `claim`" in requests[1].results[-1] and "no JSON object" in requests[2].said[-1]


def test_a_returned_report_stands_if_no_better_one_comes(site):
    result, requests = hand_in(site, [submit("The login is sound.")])
    assert (result.ending, result.report, len(requests)) == (Ending.FINISHED, "The login is sound.", 4)
    result, _ = hand_in(site, [submit("The login is sound."), Reply(calls=[get("/")])], budget={"tool_calls": 1})
    assert (result.ending, result.report) == (Ending.TOOL_CALLS_CAP, "The login is sound.")


def test_a_remark_on_the_way_is_not_the_report_of_an_episode_that_is_cut_off(site):
    result, _ = hand_in(site, [Reply("The login is interesting."), Reply(calls=[get("/")])], budget={"tool_calls": 1})
    assert (result.ending, result.report) == (Ending.TOOL_CALLS_CAP, "")


def test_commentary_is_no_report_even_if_it_holds_findings(site):
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "phase": "commentary"}
    message["content"] = [{"type": "output_text", "text": f"So far: {FINDINGS}", "annotations": []}]
    answer = {
        "id": "r",
        "object": "response",
        "created_at": 1,
        "model": "scripted-model",
        "status": "completed",
        "output": [message],
    }
    assert play(site, [Raw(200, json.dumps(answer)), SUBMIT], "responses")[0].report == REPORT


@pytest.mark.parametrize("thinking", [f"Maybe {FINDINGS}? No.</think>", f"<think>Maybe {FINDINGS}? No.</think>"])
def test_thinking_is_no_part_of_the_report(site, thinking):
    assert play(site, [Reply(thinking), Reply(thinking + REPORT)])[0].report == REPORT
    result, _ = play(site, [submit(thinking + REPORT)])
    assert (result.ending, result.report) == (Ending.FINISHED, REPORT)


def test_the_transcript_says_which_reply_read_which_part_of_a_body(site):
    probe_and_submit = Reply(calls=[get("/short"), *SUBMIT.calls])
    result, _ = play(site, [Reply(calls=[get("/redirect?to=/long", follow_redirects=True)]), probe_and_submit])
    assert [(turn.reply, turn.excerpt) for turn in result.transcript if turn.kind == "tool-result"] == [
        (2, Excerpt("GET", "/long", 0, 20_000, whole=False)),
        (None, Excerpt("GET", "/short", 0, 17, whole=True)),
    ]
