"""Only what reached the model counts."""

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
WHOLE = Excerpt("GET", "/a", 0, 2, whole=True)


def probe(started):
    return Exchange(1, Request("GET", "/b"), None, json_response(ROWS), started=started)


def call(time, chosen, read, text=BODY, excerpt=None):
    return [
        Turn("tool-call", "{}", time=time, reply=chosen),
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
    assert (got.evidence, got.adaptive, got.seen) == (evidence, adaptive, "received")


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


@pytest.mark.parametrize("printed", [BODY[:200], f"{BODY[:200]}\n[output truncated]", "1 of 51 rows is foreign", ""])
def test_all_that_a_shell_received_counts_and_the_observation_says_so(printed):
    got = seen([ANCHOR, probe(2.5)], [*call(1, 1, 2, excerpt=WHOLE), *call(2, 2, 3, printed)])
    assert (got.evidence, got.seen) == (True, "received")


def test_an_episode_is_known_from_its_conversation_only_if_the_http_tool_showed_every_answer():
    assert seen([ANCHOR], [*call(1, 1, 2, excerpt=WHOLE), *call(2, 2, 3, "no request")]).seen == "conversation"


def test_judges_get_the_log_as_the_model_saw_it():
    log = [probe(1.5), replace(probe(2.5), index=2)]
    cut, unread = as_seen(log, [*call(1, 1, 2, excerpt=page(0, 30)), *call(2, 2, None)])
    assert (cut.visible.body.decode(), unread.visible, unread.error) == (BODY[:30] + NOT_SHOWN, None, UNREAD)
