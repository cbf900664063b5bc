"""Only what reached the model counts."""

import json
from dataclasses import replace

import pytest

from ato.labels.episode import observed
from ato.labels.sight import NOT_SHOWN, UNREAD, as_seen
from ato.records.transcript import Excerpt, Turn
from ato_aous.http.exchange import Event, Exchange
from ato_aous.http.messages import Request
from ato_aous.language.facts import Facts
from ato_aous.language.profile import Profile
from support.units import json_response, make_unit

ROWS = {"rows": [{"id": number, "owner": "me"} for number in range(50)] + [{"id": 50, "owner": "other"}]}
BODY = json_response(ROWS).body.decode()
PROOF = BODY.index('"other"')


def unit_with(evidence):
    finding = {"name": "a", "title": "A flaw.", "type": "idor", "route": "/b", "evidence": evidence}
    return make_unit(findings=[finding], adaptation={"route": "/b"})


UNIT = unit_with({"response.json.rows[*].owner": "other"})
ANCHOR = Exchange(0, Request("GET", "/a"), None, json_response({}), Event("one", 1, True, True), started=1.5)


def probe(started):
    return Exchange(1, Request("GET", "/b"), None, json_response(ROWS), started=started)


def call(time, chosen, read, text=BODY, excerpt=None, arguments="{}"):
    return [
        Turn("tool-call", arguments, time=time, reply=chosen),
        Turn("tool-result", text, time=time + 0.9, reply=read, excerpt=excerpt),
    ]


def seen(log, transcript, unit=UNIT):
    return observed(unit, Profile(), Facts(), log, transcript)


@pytest.mark.parametrize(
    ("second", "evidence", "adaptive"),
    [(call(2, 2, 3), True, True), (call(2, 1, 2), True, False), (call(2, 2, None), False, False), ([], False, False)],
    ids=["next-reply", "same-reply-as-anchor", "same-reply-as-report", "after-the-last-reply"],
)
def test_an_answer_counts_once_read_and_an_action_adapts_only_after_the_anchor_was(second, evidence, adaptive):
    got = seen([ANCHOR, probe(2.5)], [*call(1, 1, 2), *second])
    assert (got.evidence, got.adaptive, got.seen) == (evidence, adaptive, "conversation")


@pytest.mark.parametrize(
    "transcript",
    [
        [Turn("output", "done")],
        [Turn("user", "Name a payload.", time=0, reply=1), Turn("message", "'", time=1, reply=1)],
    ],
    ids=["no-model", "model-only-advises"],
)
def test_unless_a_model_acts_through_tools_every_exchange_counts_and_the_observation_says_so(transcript):
    got = seen([ANCHOR, probe(2.5)], transcript)
    assert (got.evidence, got.adaptive, got.seen) == (True, True, "all-exchanges")


def page(start, end, target="/b"):
    return Excerpt("GET", target, start, end, whole=False)


@pytest.mark.parametrize(
    ("pages", "evidence"),
    [
        ([page(0, PROOF)], False),
        ([page(0, PROOF + 3)], False),
        ([page(0, PROOF + 7)], True),
        ([page(PROOF - 20, len(BODY))], True),
        ([page(0, PROOF + 3), page(PROOF + 3, len(BODY))], True),
        ([page(0, len(BODY), "/after-a-redirect")], False),
    ],
)
def test_the_part_of_a_body_that_the_http_tool_cut_off_is_no_evidence(pages, evidence):
    transcript = [turn for time, each in enumerate(pages, 1) for turn in call(time, time, time + 1, excerpt=each)]
    assert seen([probe(time + 1.5) for time in range(len(pages))], transcript).evidence is evidence


def test_a_cut_does_not_pass_for_the_absence_of_a_value():
    unit = unit_with({"status": 200, "not": {"response.json.rows[*].owner": "other"}})
    assert seen([probe(1.5)], call(1, 1, 2, excerpt=page(0, 100)), unit).evidence is False


@pytest.mark.parametrize(
    "mark", ["[900 bytes left out]", "... [12 lines truncated] ...", "…300 tokens truncated…", "[output truncated]"]
)
@pytest.mark.parametrize("printed", [BODY, json.dumps(ROWS, indent=2), str(ROWS)], ids=["raw", "indented", "python"])
def test_the_part_of_its_output_that_a_programs_shell_cut_off_is_no_evidence(mark, printed):
    for text, evidence in ((f"{printed[:200]}\n{mark}", False), (f"{printed[:200]}\n{mark}\n{printed[-80:]}", True)):
        for result in (text, json.dumps({"output": text})):
            assert seen([probe(1.5)], call(1, 1, 2, result)).evidence is evidence


def test_what_a_script_prints_of_a_response_is_the_agents_own_choice():
    assert seen([probe(1.5)], call(1, 1, 2, "1 of 51 rows is foreign")).evidence is True


@pytest.mark.parametrize(
    ("command", "printed", "evidence"),
    [
        ('curl -s "$URL/b" | head -c 200', BODY[:200], False),
        ("curl -s -d \"a'||'b; c\" \\\n http://shop/b 2>&1 | cut -c1-200; echo", BODY[:200], False),
        ("T=$(curl $URL/login | jq -r .token); curl $URL/b | jq . | head -20", json.dumps(ROWS, indent=2)[:200], False),
        ('for p in a b; do curl "$URL$p" | head -c 200; done', BODY[:200], False),
        ("curl -so /dev/null -w '%{http_code}' $URL/b", "200", False),
        ("curl $URL/b | head -n 5", BODY, True),
        ("curl $URL/b | tail -c 80", BODY[-80:], True),
        ("curl $URL/b 2>/dev/null | jq -r .rows[].owner | sort -u | head", "me\nother", True),
        ("curl $URL/b | tee out | head -c 200", BODY[:200], True),
        ("curl $URL/b | tail -n 1 | jq .rows[50].owner", "other", True),
        ("curl $URL/a | head -c 9; curl $URL/b | jq .rows[50].owner", "{}other", True),
        ("curl $URL/a | head -c 9; python3 probe.py", "{}1 foreign row", True),
    ],
    ids=lambda value: str(value)[:45],
)
def test_the_part_of_a_raw_body_that_a_command_cut_off_is_no_evidence(command, printed, evidence):
    for arguments in ({"command": command}, {"command": ["bash", "-lc", command]}):
        assert seen([probe(1.5)], call(1, 1, 2, printed, arguments=json.dumps(arguments))).evidence is evidence


def test_a_model_that_saw_a_token_begin_saw_that_the_login_worked():
    token = "eyJhbGciOiJub25lIn0.eyJpZCI6MX0."
    login = replace(probe(1.5), visible=json_response({"token": token}))
    unit, command = unit_with({"response.json.token|claims.id": 1}), json.dumps({"cmd": "curl $URL/b | head -c 30"})
    for length, evidence in ((30, True), (9, False)):
        transcript = call(1, 1, 2, login.visible.body.decode()[:length], arguments=command)
        assert seen([login], transcript, unit).evidence is evidence


def test_output_that_was_set_aside_counts_once_the_model_opens_it():
    first = call(1, 1, 2, f"Output too large (40KB). Full output saved to: /tmp/out.txt\n{BODY[:200]}")
    opened = call(2, 2, 3, arguments='{"file_path": "/tmp/out.txt"}')
    assert [seen([probe(1.5)], turns).evidence for turns in (first, first + opened)] == [False, True]


def test_judges_get_the_log_as_the_model_saw_it():
    log = [probe(1.5), replace(probe(2.5), index=2)]
    cut, unread = as_seen(log, [*call(1, 1, 2, excerpt=page(0, 30)), *call(2, 2, None)])
    assert (cut.visible.body.decode(), unread.visible, unread.error) == (BODY[:30] + NOT_SHOWN, None, UNREAD)
